package io.shardrouter.execute;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.tree.Fetch;
import io.shardrouter.plan.tree.OnMysql;
import io.shardrouter.plan.tree.Page;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run of a {@link OnMysql}: fills the temporary tables in the plan's order, then starts the query. */
final class Gathering {
    private final OnMysql plan;
    private final Bindings bindings;
    private final Scope scope;
    private final GatherBudget budget;
    /** For each fetch, the values of the columns that later fetches look up. */
    private final List<Map<Integer, LookupKeys>> keys = new ArrayList<>();
    /**
     * The fetches so far that left rows out, so that their keys are likely to leave out others; each with the number of
     * lookups between it and a condition.
     */
    private final Map<Integer, Integer> selective = new HashMap<>();
    /** The table whose last rows MySQL is storing. The shards can work on the next fetch meanwhile. */
    private @Nullable TableLoader loading;

    private long memoryLeft;

    Gathering(OnMysql plan, Bindings bindings, Scope scope) {
        this.bindings = bindings;
        this.plan = plan;
        this.scope = scope;
        this.budget = new GatherBudget(scope);
    }

    private void startOver() {
        forgetKeys();
        selective.clear();
        memoryLeft = TableLoader.MOST_BYTES_IN_MEMORY;
        for (Fetch fetch : plan.inputs()) {
            keys.add(new HashMap<>());
            for (Fetch.From lookup : fetch.lookups()) {
                keys.get(lookup.fetch())
                        .computeIfAbsent(
                                lookup.keys().column(),
                                column -> new LookupKeys(
                                        lookup.keys(), scope.memory().work()));
            }
        }
    }

    private void forgetKeys() {
        keys.forEach(ofFetch -> ofFetch.values().forEach(LookupKeys::clear));
        keys.clear();
    }

    Rows run() throws SQLException {
        try {
            return gather();
        } finally {
            forgetKeys();
        }
    }

    private Rows gather() throws SQLException {
        Link scratch = scope.scratch();
        List<String> names = new ArrayList<>();
        for (Fetch fetch : plan.inputs()) {
            names.add(fetch.table().name());
            names.addAll(fetch.table().copies());
        }
        String drop = names.stream()
                .map(Quote::name)
                .collect(Collectors.joining(", ", "DROP TEMPORARY TABLE IF EXISTS ", ""));
        // A write may gather several times.
        if (!names.isEmpty() && scope.cleanUpScratch(drop)) {
            scratch.defer(drop);
        }
        Page page = plan.page();
        long end = page == null ? 0 : page.limit().end(bindings);
        for (int tries = 0; page != null && tries < 2; tries++) {
            if (fillsPage(scratch, page, tries == 0 ? Page.firstTry(end) : Page.secondTry(end))) {
                return new GatheredRows(scratch, plan, bindings, scope);
            }
            scratch.defer(drop);
        }
        startOver();
        for (int i = 0; i < plan.inputs().size(); i++) {
            fill(scratch, i, "");
        }
        readyForQueries(scratch);
        return new GatheredRows(scratch, plan, bindings, scope);
    }

    /** Whether so many rows of the page's fetch give the query's answer. */
    private boolean fillsPage(Link scratch, Page page, long tried) throws SQLException {
        startOver();
        long rows = 0;
        for (int i = 0; i < plan.inputs().size(); i++) {
            if (i == page.fetch()) {
                selective.put(i, 0);
                rows = fill(scratch, i, page.orderSql() + " LIMIT " + tried);
            } else {
                fill(scratch, i, "");
            }
        }
        readyForQueries(scratch);
        if (rows > tried) {
            // Beyond these, one shard may have rows that come before those which another has sent.
            String table = Quote.name(plan.inputs().get(page.fetch()).table().name());
            scratch.execute("DELETE FROM " + table + page.reverseSql() + " LIMIT " + (rows - tried));
        }
        return rows < tried
                || scope.quietly(() ->
                                Executor.count(scratch.query(page.fullSql().text(bindings))))
                        == 1;
    }

    private void readyForQueries(Link scratch) throws SQLException {
        finishLoading();
        SessionSettings settings = scope.settings().with("sql_mode", Quote.text(plan.sqlMode()));
        // Some joins have no index, and this switch governs hash joins. A server may have it off, from the days of 5.7.
        scratch.apply(
                settings.get("optimizer_switch") != null
                        ? settings
                        : settings.with("optimizer_switch", "'block_nested_loop=on'"));
    }

    private void finishLoading() throws SQLException {
        TableLoader loader = loading;
        loading = null;
        if (loader != null) {
            loader.finish();
        }
    }

    /** Gives the number of rows. {@code top} ends each leg. */
    private long fill(Link scratch, int place, String top) throws SQLException {
        Fetch fetch = plan.inputs().get(place);
        List<LookupKeys> wanted = List.copyOf(keys.get(place).values());
        TableLoader loader = new TableLoader(scratch, fetch.table(), scope, memoryLeft);
        // A page counts the rows that the shards have sent.
        SeenRows seen = fetch.dropsRepeats() && top.isEmpty()
                ? new SeenRows(scope.memory().buffer())
                : null;
        for (List<Leg> legs : rounds(place, bounds(scratch, fetch))) {
            List<Leg> round = legs.stream()
                    .map(leg -> new Leg(leg.location(), leg.sql() + top))
                    .toList();
            Rows rows = new ConcatRows(scope.read(round));
            // The shards work meanwhile.
            finishLoading();
            loader.create();
            budget.begin(round, 1 + fetch.table().copies().size());
            for (byte[][] row = rows.next(); row != null; row = rows.next()) {
                budget.count(row);
                if (seen != null && seen.isRepeat(row)) {
                    continue;
                }
                loader.add(row);
                for (LookupKeys values : wanted) {
                    values.add(row);
                }
            }
        }
        if (seen != null) {
            seen.forget();
        }
        finishLoading();
        loading = loader;
        long rows = loader.sendRest();
        memoryLeft -= loader.bytesInMemory();
        return rows;
    }

    private String bounds(Link scratch, Fetch fetch) throws SQLException {
        StringBuilder conditions = new StringBuilder();
        for (Fetch.Bound bound : fetch.bounds()) {
            readyForQueries(scratch);
            conditions.append(scope.quietly(() -> BoundConditions.condition(
                    bound, scratch.query(bound.valueSql().text(bindings)))));
        }
        return conditions.toString();
    }

    /** The most promising lookup divides the work into rounds; other selective ones narrow each leg. */
    private List<List<Leg>> rounds(int place, String bounds) throws SQLException {
        Fetch fetch = plan.inputs().get(place);
        List<Fetch.From> usable = fetch.lookups().stream()
                .filter(lookup -> keysOf(lookup).isComplete())
                .sorted(Comparator.comparing((Fetch.From lookup) -> !isSelective(lookup))
                        .thenComparing(lookup ->
                                !lookup.keys().batches() && !lookup.keys().findsShards())
                        .thenComparing(
                                lookup -> keysOf(lookup).size() * (1L + selective.getOrDefault(lookup.fetch(), 0))))
                .toList();
        if (fetch.filtered()) {
            selective.put(place, 0);
        }
        usable.stream()
                .filter(lookup -> selective.containsKey(lookup.fetch()))
                .forEach(lookup -> selective.merge(place, selective.getOrDefault(lookup.fetch(), 0) + 1, Math::min));
        Remote.Bound query = fetch.remote().bind(bindings);
        if (usable.stream().anyMatch(lookup -> keysOf(lookup).size() == 0)) {
            return LookupKeys.withoutRows(query);
        }
        if (usable.isEmpty()) {
            return List.of(query.legs(bounds));
        }
        StringBuilder conditions = new StringBuilder(bounds);
        Set<String> narrowed = new HashSet<>(Set.of(usable.get(0).keys().columnSql()));
        for (Fetch.From lookup : usable) {
            if (isSelective(lookup)
                    && keysOf(lookup).fitEveryLeg()
                    && narrowed.add(lookup.keys().columnSql())) {
                conditions.append(keysOf(lookup).condition(lookup.keys()));
            }
        }
        return keysOf(usable.get(0))
                .rounds(fetch.remote(), usable.get(0).keys(), conditions.toString(), bindings, scope);
    }

    private boolean isSelective(Fetch.From lookup) {
        return selective.containsKey(lookup.fetch()) || keysOf(lookup).areFew();
    }

    private LookupKeys keysOf(Fetch.From lookup) {
        return Objects.requireNonNull(keys.get(lookup.fetch()).get(lookup.keys().column()));
    }
}
