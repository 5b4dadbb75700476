package io.shardrouter.plan.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Ties;
import io.shardrouter.plan.tree.NestedQuery;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.LimitClause;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.With;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** The locking read that chooses the rows of an UPDATE or DELETE, and selects what writing them by key will need. */
public final class LockRows implements Operator {
    private final Analysis analysis;
    private final List<WriteTarget> targets = new ArrayList<>();
    private final NestedQuery read;

    /** For a valid statement. {@code sharedLocks} is as in {@link SharedLocks#splicer}. */
    LockRows(Planning planning, boolean sharedLocks) {
        this.analysis = planning.analysis();
        SelectList items = new SelectList();
        Write write = (Write) analysis.statement();
        Splicer query = SharedLocks.splicer(write, planning, sharedLocks);
        for (Source source : analysis.resolution().written()) {
            requireWritable(source);
            boolean needsStage = analysis.writeShape().checkOf(source) != null
                    || analysis.writeShape().assignsKeyOrId(source)
                    || VariableAssignments.isIn(analysis);
            Ties ties = analysis.writeShape().touchesTies(source) ? new Ties(source.table(), analysis.schema()) : null;
            targets.add(new WriteTarget(
                    source,
                    valuesOf(source, planning, items, query),
                    needsStage,
                    ties,
                    analysis.programs().triggersUseRows(),
                    items));
        }
        for (WriteTarget target : targets) {
            if (analysis.writeShape().assignsKeyOrId(target.source())
                    && targets.stream()
                                    .filter(other -> other.table() == target.table())
                                    .count()
                            > 1) {
                throw Refusal.of(
                        "This statement changes %s under two names, and its shard key or id under one. Use two statements."
                                .formatted(target.table()));
            }
        }
        // Children go before the rows that they refer to.
        List<WriteTarget> all = List.copyOf(targets);
        targets.sort(Comparator.comparing(
                target -> all.stream().filter(other -> refers(other, target)).count()));
        With with;
        List<TableRef> tables;
        Expr where;
        if (write instanceof Write.Update update) {
            with = update.with();
            tables = update.tables();
            where = update.where();
        } else {
            Write.Delete delete = (Write.Delete) write;
            with = delete.with();
            tables = delete.tables();
            where = delete.where();
        }
        LimitClause limit = analysis.resolution().writeBlock().limit();
        String head = with == null ? "" : query.render(with) + " ";
        String tail = " FROM " + from(tables, query)
                + (where == null ? "" : " WHERE " + query.render(where))
                + order(query)
                + (limit == null ? "" : " " + query.render(limit))
                + locks();
        read = items.query(head, tail, planning);
    }

    private static boolean refers(WriteTarget child, WriteTarget parent) {
        return parent.table().referencedBy().stream()
                .anyMatch(key -> key.table().equals(child.table().name()));
    }

    private static void requireWritable(Source source) {
        if (source.kind() != Source.Kind.TABLE) {
            throw Refusal.of(("%s is a temporary table, and cannot be changed by a statement that involves sharded "
                            + "or broadcast tables. Read the values first.")
                    .formatted(source.alias()));
        }
        if (source.nullable() && !RowLocator.of(source.table()).unique()) {
            throw Refusal.of(
                    "%s has no primary key, so its rows cannot be told from those that an outer join makes up. Give it one."
                            .formatted(source.table()));
        }
    }

    private List<NewValue> valuesOf(Source source, Planning planning, SelectList items, Splicer query) {
        List<NewValue> values = new ArrayList<>();
        Set<Field> assigned = new HashSet<>();
        if (analysis.statement() instanceof Write.Update update) {
            for (Write.Assignment assignment : update.set()) {
                Field field = analysis.resolution().field(assignment.column());
                if (field == null) {
                    throw Refusal.of("It is not clear which table %s belongs to. Put the table's name before it."
                            .formatted(assignment.column().name().text()));
                }
                if (field.source() == source) {
                    values.add(new NewValue(assignment, assigned, planning, items, query));
                    assigned.add(field);
                }
            }
        }
        return values;
    }

    /** DELETE has a table's alias before its partitions, and SELECT after them. */
    public static String from(List<TableRef> tables, Splicer query) {
        if (tables.size() == 1
                && tables.get(0) instanceof TableRef.Table table
                && table.alias() != null
                && !table.partitions().isEmpty()
                && table.alias().token() < table.partitions().get(0).token()) {
            return "%s %s AS %s"
                    .formatted(
                            query.render(table.name()),
                            query.render(table.alias().token() + 1, table.last()),
                            Quote.name(table.alias().text()));
        }
        return query.render(tables.get(0).first(), tables.get(tables.size() - 1).last());
    }

    /** Where the order can matter and none is given, it is that of a plain scan. */
    private String order(Splicer query) {
        Block block = analysis.resolution().writeBlock();
        if (block.orderBy() != null) {
            return " " + query.render(block.orderBy());
        }
        WriteTarget target = targets.get(0);
        if (joins()
                || block.limit() != null
                || !target.locator().unique()
                || !(target.oneAtATime() || VariableAssignments.isIn(analysis))) {
            return "";
        }
        return " ORDER BY " + StoredRows.names(target.locator().columns());
    }

    private String locks() {
        if (!joins()) {
            return " FOR UPDATE";
        }
        Map<Boolean, List<String>> byTarget = analysis.resolution().writeBlock().sources().stream()
                .filter(source -> source.kind() == Source.Kind.TABLE)
                .collect(Collectors.partitioningBy(
                        analysis.resolution().written()::contains,
                        Collectors.mapping(source -> Quote.name(source.alias()), Collectors.toList())));
        List<String> read = Objects.requireNonNull(byTarget.get(false));
        return " FOR UPDATE OF " + String.join(", ", Objects.requireNonNull(byTarget.get(true)))
                + (read.isEmpty() ? "" : " FOR SHARE OF " + String.join(", ", read));
    }

    /** Whether MySQL would allow it under {@code sql_safe_updates}, as far as that is certain. */
    public boolean isSafe() {
        return analysis.resolution().writeBlock().limit() != null
                || (!joins() && UniqueRow.of(targets.get(0).source(), analysis) != null);
    }

    /** Whether a row of a target can come more than once. */
    public boolean joins() {
        return analysis.resolution().writeBlock().sources().size() > 1;
    }

    /** In the order in which to write them. */
    public List<WriteTarget> targets() {
        return Collections.unmodifiableList(targets);
    }

    public NestedQuery read() {
        return read;
    }

    @Override
    public List<Operator> inputs() {
        return List.of(read);
    }

    @Override
    public Step step(Bindings bindings) {
        String names = targets.stream()
                .map(target -> Quote.name(target.source().alias()))
                .collect(Collectors.joining(", "));
        return Step.inRouter("lock rows", names + (joins() ? ", each row once" : ""));
    }

    @Override
    public int tier() {
        return GATHER;
    }
}
