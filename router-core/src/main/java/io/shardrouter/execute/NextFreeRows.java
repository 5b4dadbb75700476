package io.shardrouter.execute;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.Planner;
import io.shardrouter.plan.lock.LockingBlock;
import io.shardrouter.plan.lock.RowKeys;
import io.shardrouter.plan.lock.TakeNextRows;
import io.shardrouter.plan.write.SelectList;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Write;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a query with LIMIT, and SKIP LOCKED or NOWAIT, from locking the first rows of every shard, which would hide them
 * from the next worker of a queue. It peeks at the first rows of the whole, locks just those, and narrows the statement
 * to them.
 */
public final class NextFreeRows {
    /** Past this, the statement runs as it is, and locks up to its limit on each shard. */
    private static final int MOST_SKIPPED = 32_768;

    private static final int ROWS_AT_ONCE = 64;

    private final Analysis analysis;
    private final Bindings bindings;
    private final Scope scope;
    private final Splicer statement;
    private boolean peeks;

    /**
     * The statement to run instead, with the parameters as literals.
     *
     * @param peeks whether it has no locking clause left, and must {@linkplain Scope#peeking peek} at its rows
     */
    public record Narrowed(Analysis analysis, Bindings bindings, boolean peeks) {}

    NextFreeRows(Analysis analysis, Bindings bindings, Scope scope) {
        this.analysis = analysis;
        this.bindings = bindings;
        this.scope = scope;
        this.statement = bindings.tokens().splicer().inline(bindings.parameters());
    }

    /** Null if the statement is to run as it is. */
    @Nullable
    Narrowed narrow(List<TakeNextRows> queues) throws SQLException {
        if (analysis.statement() instanceof Write) {
            // The narrowed statement may lack a fault of this one, such as a subquery on its own target.
            var unused = scope.describeOnHome(Planner.describable(analysis, bindings));
        }
        List<LockingBlock> narrowed = new ArrayList<>();
        for (TakeNextRows queue : queues) {
            Field bound = queue.bound();
            if (bound == null ? takeFree(queue) : takeRange(queue, bound)) {
                narrowed.add(queue.block());
            }
        }
        if (narrowed.isEmpty()) {
            return null;
        }
        for (QueryBody.SelectItem item : Nodes.all(analysis.statement(), QueryBody.SelectItem.class)) {
            String label = analysis.rewrites().label(item, bindings.tokens());
            if (label != null) {
                statement.insertAfter(item.last(), " AS " + Quote.name(label));
            }
        }
        for (Expr.Comparison comparison : Nodes.all(analysis.statement(), Expr.Comparison.class)) {
            evaluate(comparison.left(), comparison.right(), narrowed);
            evaluate(comparison.right(), comparison.left(), narrowed);
        }
        Tokens tokens = Lexer.lex(statement.render(), bindings.tokens().mode());
        return new Narrowed(
                NotLoaded.loading(() ->
                        AnalysisCache.analyzeOnce(tokens, bindings.layout().schema(), analysis.checks())),
                new Bindings(tokens, Parameters.NONE, bindings.facts(), bindings.layout()),
                peeks);
    }

    private boolean takeFree(TakeNextRows queue) throws SQLException {
        LockingBlock block = queue.block();
        RowKeys keys = new RowKeys(queue.tables());
        int needed = queue.needed();
        // For each address that was tried, how many rows of the join it has locked and that are not counted yet.
        Map<String, Integer> uncounted = new HashMap<>();
        Set<String> taken = new LinkedHashSet<>();
        // Below REPEATABLE READ, MySQL frees the rows that an offset passes over.
        int passed = !scope.locksGaps() && block.readsOneTable() ? (int) block.offset() : 0;
        int toPass = passed;
        int missing = needed - passed;
        for (int margin = TakeNextRows.FIRST_MARGIN; margin <= MOST_SKIPPED; margin *= 4) {
            List<byte[][]> peeked = peek(queue.peek(margin));
            List<byte[][]> candidates = peeked.stream()
                    .filter(row -> !uncounted.containsKey(keys.address(row)))
                    .toList();
            for (int at = 0; at < candidates.size() && missing > 0; ) {
                List<byte[][]> batch =
                        candidates.subList(at, Math.min(candidates.size(), at + (toPass > 0 ? toPass : missing)));
                at += batch.size();
                if (toPass > 0) {
                    batch.forEach(row -> uncounted.put(keys.address(row), 0));
                    toPass -= countFree(block, keys, batch);
                    continue;
                }
                lock(block, keys, batch, uncounted);
                for (byte[][] row : batch) {
                    if (uncounted.merge(keys.address(row), -1, Integer::sum) >= 0) {
                        taken.add(keys.address(row));
                        missing--;
                    }
                }
            }
            if (missing == 0 || peeked.size() < needed + margin) {
                if (missing > 0 && block.readsSnapshot()) {
                    // The snapshot may admit rows that the peek did not.
                    return false;
                }
                block.narrow(statement, taken.isEmpty() ? "FALSE" : String.join(" OR ", taken), keys.sources());
                if (passed > 0) {
                    block.dropOffset(statement);
                }
                if (block.isOutermost() && block.readsOneTable()) {
                    // Nobody else can change these rows now, and asking each shard for all of them would lock more.
                    block.unlock(statement);
                    peeks = true;
                }
                return true;
            }
        }
        return false;
    }

    /**
     * Shard by shard, since looking for a row where it is not would lock a gap; and with a query for each row, since for a
     * list of keys MySQL may scan the index, and lock all that it passes.
     */
    private void lock(LockingBlock block, RowKeys keys, List<byte[][]> rows, Map<String, Integer> locked)
            throws SQLException {
        Map<Shard, List<String>> byShard = new HashMap<>();
        for (byte[][] row : rows) {
            if (locked.putIfAbsent(keys.address(row), 0) == null) {
                byShard.computeIfAbsent(keys.shardOf(row, bindings.layout()), shard -> new ArrayList<>())
                        .add(keys.address(row));
            }
        }
        int most = block.readsOneTable() ? ROWS_AT_ONCE : 1;
        for (Shard shard : LockOrder.of(byShard.keySet())) {
            List<String> addresses = Objects.requireNonNull(byShard.get(shard));
            for (int from = 0; from < addresses.size(); from += most) {
                List<String> queries = IntStream.range(from, Math.min(addresses.size(), from + most))
                        .mapToObj(i -> block.locking(Integer.toString(i), addresses.get(i), keys.sources()))
                        .toList();
                String sql = queries.size() == 1 ? queries.get(0) : "(" + String.join(") UNION ALL (", queries) + ")";
                try (Rows found = query(sql)) {
                    for (byte[][] row = found.next(); row != null; row = found.next()) {
                        int place = Integer.parseInt(new String(row[0], StandardCharsets.US_ASCII));
                        locked.merge(addresses.get(place), 1, Integer::sum);
                    }
                }
            }
        }
    }

    /** Keeps no lock: each shard passes over its rows by an offset too, and counts them. */
    private int countFree(LockingBlock block, RowKeys keys, List<byte[][]> rows) throws SQLException {
        Source source = keys.sources().get(0);
        Map<Shard, List<byte[][]>> byShard =
                rows.stream().collect(Collectors.groupingBy(row -> keys.shardOf(row, bindings.layout())));
        long free = 0;
        for (Map.Entry<Shard, List<byte[][]>> some : byShard.entrySet()) {
            String sql = "SELECT 1 FROM %s WHERE %s LIMIT %s, 1%s"
                    .formatted(
                            keys.tableAt(some.getKey()),
                            some.getValue().stream().map(keys::range).collect(Collectors.joining(" OR ")),
                            some.getValue().size(),
                            Objects.requireNonNull(block.modeOf(source)).sql());
            free += scope.quietly(() -> Executor.count(
                    scope.read(List.of(new Leg(some.getKey(), sql), new Leg(some.getKey(), "SELECT FOUND_ROWS()")))
                            .get(1)));
        }
        return (int) free;
    }

    /** NOWAIT must meet every lock before its last row, on deleted rows too; so every shard is asked, but only that far. */
    private boolean takeRange(TakeNextRows queue, Field field) throws SQLException {
        LockingBlock block = queue.block();
        int needed = queue.needed();
        TableColumn column = Objects.requireNonNull(field.column());
        List<byte[][]> peeked = peek(queue.peek(0));
        if (peeked.size() < needed) {
            return false;
        }
        byte[][] last = peeked.get(needed - 1);
        String bound = field.sql()
                + (block.order().get(0).descending() ? " >= " : " <= ")
                + StoredRows.literal(column, last[last.length - 1]);
        if (Executor.count(query(block.locking("COUNT(*)", bound, List.of()))) < needed) {
            return false;
        }
        block.narrow(statement, bound, List.of());
        return true;
    }

    /** In {@code id = (SELECT …)}, the value keeps the outer table from being read, and locked, as a whole. */
    private void evaluate(Expr column, Expr operand, List<LockingBlock> narrowed) throws SQLException {
        Resolution resolution = analysis.resolution();
        if (resolution.field(column) == null
                || !(operand.unwrapped() instanceof Expr.Subquery subquery)
                || narrowed.stream().noneMatch(block -> block.isWithin(subquery))) {
            return;
        }
        Resolution.Reach reach = resolution.reach(subquery);
        if (!reach.movable() || !reach.outer().isEmpty() || Traits.varies(subquery)) {
            return;
        }
        SelectList items = new SelectList();
        int place = items.addValue(statement.render(subquery), null);
        items.setTypes(scope.describeOnHome(items.sql()));
        try (Rows rows = scope.spool(Executor.query(items.sql(), bindings, scope))) {
            statement.replace(
                    subquery, "(" + items.literal(place, rows.columns(), Objects.requireNonNull(rows.next())) + ")");
        }
    }

    private List<byte[][]> peek(String sql) throws SQLException {
        return scope.peeking(() -> query(sql)).toList();
    }

    /** The statement itself will raise the warnings. */
    private Rows query(String sql) throws SQLException {
        return scope.quietly(() -> scope.spool(Executor.query(sql, bindings, scope)));
    }
}
