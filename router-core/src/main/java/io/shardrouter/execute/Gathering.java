package io.shardrouter.execute;

import io.shardrouter.backend.Link;
import io.shardrouter.backend.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.read.Fetch;
import io.shardrouter.plan.read.QueryPlan;
import io.shardrouter.plan.read.TempTable;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** One run of a {@link QueryPlan.Gather}: fills the temporary tables in the plan's order, then starts the query. */
final class Gathering {
    private final QueryPlan.Gather plan;
    private final Scope scope;
    /** For each fetch, the values of the columns that later fetches look up. */
    private final List<Map<Integer, LookupKeys>> keys = new ArrayList<>();

    private long movedBytes;

    Gathering(QueryPlan.Gather plan, Scope scope) {
        this.plan = plan;
        this.scope = scope;
        for (Fetch fetch : plan.fetches()) {
            keys.add(new HashMap<>());
            for (Fetch.Lookup lookup : fetch.lookups()) {
                TempTable source = plan.fetches().get(lookup.fetch()).table();
                keys.get(lookup.fetch())
                        .computeIfAbsent(
                                lookup.column(),
                                column -> new LookupKeys(source.columns().get(column), column));
            }
        }
    }

    Rows run() throws SQLException {
        Link workbench = scope.workbench();
        List<String> names = new ArrayList<>();
        for (Fetch fetch : plan.fetches()) {
            names.add(fetch.table().name());
            names.addAll(fetch.table().copies());
        }
        if (!names.isEmpty()) {
            scope.cleanUpWorkbench(names.stream()
                    .map(Quote::name)
                    .collect(Collectors.joining(", ", "DROP TEMPORARY TABLE IF EXISTS ", "")));
        }
        workbench.apply(Transfer.settings(scope.settings()));
        for (int i = 0; i < plan.fetches().size(); i++) {
            fill(workbench, plan.fetches().get(i), List.copyOf(keys.get(i).values()));
        }
        workbench.apply(scope.settings().with("sql_mode", Quote.text(plan.sqlMode())));
        return new GatheredRows(workbench, plan, scope);
    }

    private void fill(Link workbench, Fetch fetch, List<LookupKeys> wanted) throws SQLException {
        Iterator<List<Leg>> rounds = rounds(fetch).iterator();
        // The shards work while the table is made.
        List<Rows> legs = rounds.hasNext() ? scope.read(rounds.next()) : List.of();
        TableLoader loader = new TableLoader(workbench, fetch.table());
        long bytesBefore = movedBytes;
        while (!legs.isEmpty()) {
            Rows rows = new ConcatRows(legs);
            for (byte[][] row = rows.next(); row != null; row = rows.next()) {
                count(size(row));
                loader.add(row);
                for (LookupKeys values : wanted) {
                    values.add(row);
                }
            }
            scope.checkCancelled();
            legs = rounds.hasNext() ? scope.read(rounds.next()) : List.of();
        }
        count((movedBytes - bytesBefore) * fetch.table().copies().size());
        loader.finish();
    }

    /** The legs to run, in rounds: by the lookup with the fewest keys, or else one round that asks for everything. */
    private List<List<Leg>> rounds(Fetch fetch) throws SQLException {
        Fetch.Lookup best = null;
        for (Fetch.Lookup lookup : fetch.lookups()) {
            if (keysOf(lookup).serve(lookup)
                    && (best == null || keysOf(lookup).size() < keysOf(best).size())) {
                best = lookup;
            }
        }
        return best == null
                ? List.of(fetch.locations().stream().map(fetch::leg).toList())
                : keysOf(best).rounds(fetch, best);
    }

    private LookupKeys keysOf(Fetch.Lookup lookup) {
        return Objects.requireNonNull(keys.get(lookup.fetch()).get(lookup.column()));
    }

    private static long size(byte[][] row) {
        long size = row.length;
        for (byte[] value : row) {
            size += value == null ? 0 : value.length;
        }
        return size;
    }

    private void count(long bytes) {
        movedBytes += bytes;
        long limit = scope.limits().maxGather();
        if (movedBytes > limit) {
            throw Refusal.of(("This statement must bring more than %d bytes of rows together from several shards. "
                            + "Narrow it with a filter or a shard key, or raise limits.max-gather.")
                    .formatted(limit));
        }
    }
}
