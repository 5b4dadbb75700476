package io.shardrouter.plan.lock;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.plan.write.LockRows;
import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.plan.write.StageTable;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.LimitClause;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.With;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT with a locking clause, an UPDATE or a DELETE, whose rows can be looked for apart from the rest of its
 * statement. The queries that it makes are as a client would write them.
 */
public final class LockingBlock {
    private final Analysis analysis;
    private final Bindings bindings;
    private final Block block;
    /** The block with its clauses. */
    private final Node whole;

    private final @Nullable With with;
    private final List<TableRef> from;
    private final @Nullable Expr where;

    /** How the rows of a table are locked. */
    public record Mode(boolean exclusive, boolean nowait, boolean skipLocked) {
        /** Null for a table that the statement only reads. */
        public static @Nullable Mode of(Source source, Analysis analysis) {
            if (analysis.resolution().written().contains(source)) {
                return new Mode(true, false, false);
            }
            return source.block().locks().stream()
                    .filter(lock -> lock.of().isEmpty()
                            || lock.of().stream()
                                    .anyMatch(alias -> analysis.resolution().source(alias) == source))
                    .map(lock -> new Mode(lock.exclusive(), lock.nowait(), lock.skipLocked()))
                    .findFirst()
                    .orElse(null);
        }

        public String sql() {
            return (exclusive ? " FOR UPDATE" : " FOR SHARE") + (nowait ? " NOWAIT" : skipLocked ? " SKIP LOCKED" : "");
        }
    }

    private LockingBlock(
            Analysis analysis,
            Bindings bindings,
            Block block,
            Node whole,
            @Nullable With with,
            List<TableRef> from,
            @Nullable Expr where) {
        this.analysis = analysis;
        this.bindings = bindings;
        this.block = block;
        this.whole = whole;
        this.with = with;
        this.from = from;
        this.where = where;
    }

    public static List<LockingBlock> in(Analysis analysis, Bindings bindings) {
        List<LockingBlock> found = new ArrayList<>();
        for (Block block : analysis.resolution().blocks()) {
            if (block.node() instanceof Write.Update it) {
                found.add(new LockingBlock(analysis, bindings, block, it, it.with(), it.tables(), it.where()));
            } else if (block.node() instanceof Write.Delete it) {
                found.add(new LockingBlock(analysis, bindings, block, it, it.with(), it.tables(), it.where()));
            } else if (block.node() instanceof QueryBody.Select it
                    && !block.locks().isEmpty()) {
                Query query = Nodes.all(analysis.statement(), Query.class).stream()
                        .filter(each -> each.body().equals(it))
                        .findAny()
                        .orElse(null);
                With with = query == null ? null : query.with();
                found.add(new LockingBlock(
                        analysis, bindings, block, query == null ? it : query, with, it.from(), it.where()));
            }
        }
        found.removeIf(each -> !each.standsAlone());
        return found;
    }

    private boolean standsAlone() {
        Resolution.Reach reach = analysis.resolution().reach(whole);
        return reach.movable()
                && reach.outer().isEmpty()
                && !analysis.resolution().hasOuterAggregates()
                && reach.sources().stream().noneMatch(source -> source.kind() == Source.Kind.UNKNOWN)
                && (with == null || isStable(with))
                && from.stream().allMatch(this::isStable)
                && (where == null || isStable(where));
    }

    private boolean isStable(Node part) {
        return !Traits.varies(part)
                && Nodes.all(part, Expr.UserVariable.class).stream()
                        .noneMatch(variable -> analysis.traits().assignedVariables().stream()
                                .anyMatch(variable.name()::equalsIgnoreCase));
    }

    public boolean isWithin(Node node) {
        return Resolution.encloses(node, block.node());
    }

    /** Whether its rows are the statement's result. */
    public boolean isOutermost() {
        return whole instanceof Query && whole.equals(analysis.statement());
    }

    public boolean readsOneTable() {
        return analysis.resolution().reach(whole).sources().size() == 1;
    }

    /** The tables that it locks, and whose rows have a key. */
    public List<Source> lockedTables() {
        return block.sources().stream()
                .filter(source -> RowKeys.identifies(source) && modeOf(source) != null)
                .toList();
    }

    /** None for a table that is not sharded. */
    List<Shard> shardsOf(Source source) {
        return source.isSharded() ? analysis.shards(source, bindings) : List.of();
    }

    /** Whether a global index has told where a table's rows are, which then were locked there. */
    boolean hasFound(Source source) {
        return bindings.found().has(source);
    }

    /** Null for a table that it only reads. */
    public @Nullable Mode modeOf(Source source) {
        return Mode.of(source, analysis);
    }

    /** Whether it, or a query within it, leaves out rows that others have locked. */
    public boolean skipsLocked() {
        return Nodes.all(whole, Query.Lock.class).stream().anyMatch(Query.Lock::skipLocked)
                || block.locks().stream().anyMatch(Query.Lock::skipLocked);
    }

    /** Whether it also reads rows without locks, which its transaction may know in another state than the newest. */
    public boolean readsSnapshot() {
        return analysis.resolution().reach(whole).sources().stream()
                .anyMatch(source ->
                        source.block() != block || source.kind() != Source.Kind.TABLE || modeOf(source) == null);
    }

    /** How many of the first rows of its join make its result; {@link Long#MAX_VALUE} if it needs them all. */
    public long rowsNeeded() {
        QueryBody.Select select = block.select();
        boolean needsAll = (select != null && select.calcFoundRows() >= 0)
                || block.distinct()
                || block.grouped()
                || block.having() != null
                || !block.windowCalls().isEmpty()
                || block.orderItems().stream()
                        .anyMatch(item -> !Nodes.all(item, Expr.Assign.class).isEmpty()
                                || !Nodes.all(item, Expr.StoredCall.class).isEmpty())
                || (ordersBySelectList()
                        && (select == null || !select.items().stream().allMatch(this::isStable)));
        LimitClause limit = block.limit();
        if (needsAll || limit == null) {
            return !needsAll && isOutermost() ? bindings.facts().selectLimit() : Long.MAX_VALUE;
        }
        long offset = offset();
        long count = bindings.count(limit.count());
        return offset < 0 || count < 0 || offset + count < 0 ? Long.MAX_VALUE : offset + count;
    }

    public long offset() {
        LimitClause limit = block.limit();
        return limit == null || limit.offset() == null ? 0 : bindings.count(limit.offset());
    }

    public void dropOffset(Splicer statement) {
        LimitClause limit = block.limit();
        if (limit != null && limit.offset() != null) {
            statement.replace(limit.offset(), "0");
        }
    }

    public List<OrderBy.Item> order() {
        return block.orderItems();
    }

    /** The column of one of its tables that an item of the order is, or null. */
    public @Nullable Field columnOf(OrderBy.Item item) {
        Field field = analysis.resolution().field(item.expr());
        return field != null && field.source().block() == block ? field : null;
    }

    private boolean ordersBySelectList() {
        return order().stream().filter(item -> columnOf(item) == null).anyMatch(item -> {
            List<Expr.ColumnRef> columns = Nodes.all(item, Expr.ColumnRef.class);
            boolean mayBePosition = columns.isEmpty() && isStable(item);
            return mayBePosition
                    || columns.stream().anyMatch(column -> analysis.resolution().referent(column) instanceof Output);
        });
    }

    /** A query without locks for all its rows. They end with these items. */
    public String all(List<String> items) {
        return select(List.of(), items, withoutLocks(), null);
    }

    /** A query without locks for its first rows, in its own order or else in that of a table's key. */
    public String first(long rows, List<String> items, @Nullable Source otherwiseBy) {
        Splicer splicer = withoutLocks();
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (OrderBy.Item item : order()) {
            Field field = columnOf(item);
            order.add(field == null ? splicer.render(item) : field.sql() + (item.descending() ? " DESC" : ""));
        }
        if (order().isEmpty() && otherwiseBy != null) {
            RowLocator.of(otherwiseBy.table())
                    .columns()
                    .forEach(column -> order.add(Quote.name(otherwiseBy.alias(), column.name())));
        }
        QueryBody.Select select = block.select();
        return select(select != null && ordersBySelectList() ? select.items() : List.of(), items, splicer, null) + order
                + " LIMIT " + rows;
    }

    /** A query with its locks, for the rows that meet a condition. That names the keys of the tables {@code byKey}. */
    public String locking(String item, String condition, List<Source> byKey) {
        Splicer splicer = inlining();
        forceKeys(splicer, byKey);
        return select(List.of(), List.of(item), splicer, condition)
                + block.locks().stream().map(lock -> " " + splicer.render(lock)).collect(Collectors.joining());
    }

    /** Edits the statement so that the block has only the rows that meet such a condition. */
    public void narrow(Splicer statement, String condition, List<Source> byKey) {
        forceKeys(statement, byKey);
        if (where == null) {
            statement.insertAfter(from.get(from.size() - 1).last(), " WHERE (" + condition + ")");
        } else {
            statement.insertBefore(where.first(), "(").insertAfter(where.last(), ") AND (" + condition + ")");
        }
    }

    public void unlock(Splicer statement) {
        block.locks().forEach(lock -> statement.replace(lock, ""));
    }

    /** InnoDB locks what it scans, so the optimizer must not prefer another index, or none. */
    private void forceKeys(Splicer splicer, List<Source> sources) {
        Tokens tokens = bindings.tokens();
        if (IntStream.rangeClosed(whole.first(), whole.last()).anyMatch(token -> tokens.is(token, "MATCH"))) {
            return;
        }
        for (Source source : sources) {
            if (RowKeys.hasPrimaryKey(source)) {
                int last = source.ref().last();
                IntStream.range(source.ref().first(), last)
                        .filter(token -> tokens.is(token + 1, "INDEX") || tokens.is(token + 1, "KEY"))
                        .filter(token -> !tokens.is(token, "."))
                        .findFirst()
                        .ifPresentOrElse(
                                hints -> splicer.replace(hints, last, RowKeys.BY_PRIMARY_KEY),
                                () -> splicer.insertAfter(last, " " + RowKeys.BY_PRIMARY_KEY));
            }
        }
    }

    private String select(
            List<QueryBody.SelectItem> own, List<String> items, Splicer splicer, @Nullable String condition) {
        StringJoiner list = new StringJoiner(", ", "SELECT ", "");
        own.forEach(item -> list.add(splicer.render(item)));
        for (int i = 0; i < items.size(); i++) {
            list.add(items.get(i) + " AS " + StageTable.operand(i));
        }
        StringJoiner conditions = new StringJoiner(") AND (", " WHERE (", ")").setEmptyValue("");
        if (where != null) {
            conditions.add(splicer.render(where));
        }
        if (condition != null) {
            conditions.add(condition);
        }
        return (with == null ? "" : splicer.render(with) + " ") + list + " FROM " + LockRows.from(from, splicer)
                + conditions;
    }

    private Splicer withoutLocks() {
        Splicer splicer = inlining();
        Nodes.all(whole, Query.Lock.class).forEach(lock -> splicer.replace(lock, ""));
        return splicer;
    }

    private Splicer inlining() {
        return bindings.tokens().splicer().inline(bindings.parameters());
    }
}
