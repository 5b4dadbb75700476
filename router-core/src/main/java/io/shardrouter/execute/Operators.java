package io.shardrouter.execute;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.FoundShards;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.tree.CountFoundRows;
import io.shardrouter.plan.tree.HashJoin;
import io.shardrouter.plan.tree.InKeyOrder;
import io.shardrouter.plan.tree.InMemory;
import io.shardrouter.plan.tree.Limit;
import io.shardrouter.plan.tree.Lookup;
import io.shardrouter.plan.tree.MergeAggregate;
import io.shardrouter.plan.tree.MergeSort;
import io.shardrouter.plan.tree.OnMysql;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Page;
import io.shardrouter.plan.tree.Project;
import io.shardrouter.plan.tree.Refused;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.plan.tree.TopN;
import io.shardrouter.plan.tree.TryFirstRows;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Opens the operators of one execution of a query. Blocks. */
final class Operators {

    private final Bindings bindings;
    private final Scope scope;

    /** Present below an {@link InMemory}. */
    private final @Nullable HeldRows held;

    Operators(Bindings bindings, Scope scope) {
        this(bindings, scope, null);
    }

    private Operators(Bindings bindings, Scope scope, @Nullable HeldRows held) {
        this.bindings = bindings;
        this.scope = scope;
        this.held = held;
    }

    Rows open(Operator operator) throws SQLException {
        if (operator instanceof Remote remote) {
            return concat(remote);
        } else if (operator instanceof MergeSort merge) {
            Rows merged = merge.mode() == MergeSort.Mode.BY_PRIMARY_KEY
                    ? MergeRows.ofAnyOrder(read(merge.input(), List.of()), merge.shape(), merge.keys(), scope)
                    : new MergeRows(
                            read(merge.input(), merge.keys()), merge.shape(), merge.keys(), merge.distinct(), scope);
            return new FirstColumns(merged, merge.shape().visible());
        } else if (operator instanceof InKeyOrder ordered) {
            return new FirstColumns(inKeyOrder(ordered), ordered.shape().visible());
        } else if (operator instanceof MergeAggregate groups) {
            Rows parts =
                    new MergeRows(read(groups.input(), groups.keys()), groups.shape(), groups.keys(), false, scope);
            return new FirstColumns(
                    new GroupRows(parts, groups, bindings, scope.memory().work()), groups.width());
        } else if (operator instanceof Limit limit) {
            return limit(limit);
        } else if (operator instanceof CountFoundRows count) {
            return countFoundRows(count);
        } else if (operator instanceof InMemory inMemory) {
            return inMemory(inMemory);
        } else if (operator instanceof Refused refused) {
            throw Refusal.of(refused.reason());
        } else if (operator instanceof OnMysql onMysql) {
            return new Gathering(onMysql, bindings, scope).run();
        }
        return openHolding(operator, Objects.requireNonNull(held));
    }

    private Rows openHolding(Operator operator, HeldRows memory) throws SQLException {
        if (operator instanceof HashJoin join) {
            return join(join, memory);
        } else if (operator instanceof TopN sort) {
            Rows sorted =
                    TopRows.of(open(sort.input()), sort.keys(), sort.limit().end(bindings), memory);
            return new FirstColumns(sorted, sort.width());
        } else if (operator instanceof TryFirstRows trial) {
            Rows rows = open(trial.input());
            List<byte[][]> all = memory.all(rows);
            int tried = (int) Page.firstTry(trial.page().end(bindings));
            if (all.size() >= tried) {
                memory.expectRows(trial.page().count(bindings));
            }
            return Rows.of(rows.columns(), all.subList(0, Math.min(tried, all.size())));
        }
        Project project = (Project) operator;
        return new ProjectedRows(open(project.input()), project);
    }

    private Rows inKeyOrder(InKeyOrder ordered) throws SQLException {
        Rows rows = new ConcatRows(read(ordered.input(), List.of()), ordered.shape());
        return new ShortSortedRows(rows, ordered.keys(), scope.memory().work());
    }

    private Rows concat(Remote remote) throws SQLException {
        Scope.SoleRow check =
                remote.byServer() != null && remote.byServer().findsOneRow() ? scope.expectSoleRow() : null;
        Rows rows = new ConcatRows(read(remote, List.of()));
        return check == null ? rows : new SoleRowCheck(rows, check);
    }

    private List<Rows> read(Remote remote, List<SortKey> order) throws SQLException {
        return UnitedRead.start(remote, remote.bind(bindings).legs(""), order, bindings, scope);
    }

    private Rows limit(Limit limit) throws SQLException {
        long offset = limit.rows().offset(bindings);
        long end = limit.rows().end(bindings);
        return new LimitRows(open(limit.input()), offset, end, rows -> {
            // MySQL counts the rows that it skips.
            if (offset > 0) {
                scope.report().foundRows(Math.min(rows, end));
            }
        });
    }

    private Rows countFoundRows(CountFoundRows count) throws SQLException {
        scope.report()
                .warn(new Warning(
                        "Warning",
                        ErrorCode.WARN_DEPRECATED_SYNTAX.number(),
                        "SQL_CALC_FOUND_ROWS is deprecated and will be removed in a future release. "
                                + "Consider using two separate queries instead."));
        RowLimit limit = count.input().rows();
        Remote counts = count.counts();
        return new LimitRows(
                open(count.input().input()),
                limit.offset(bindings),
                limit.end(bindings),
                rows -> scope.report()
                        .foundRows(
                                counts == null
                                        ? rows
                                        : Executor.sum(counts.bind(bindings).legs(""), scope)));
    }

    private Rows join(HashJoin join, HeldRows memory) throws SQLException {
        Rows first = open(join.first());
        // Without a lookup, the shards work on both at once.
        Rows whole = join.second() instanceof Lookup ? null : open(join.second());
        List<byte[][]> firstRows = memory.all(first);
        JoinTable table = new JoinTable(join);
        if (whole != null) {
            table.add(whole.columns(), memory.all(whole));
        } else {
            Lookup lookup = (Lookup) join.second();
            LookupKeys keys = new LookupKeys(lookup.keys(), scope.memory().work());
            for (byte[][] row : firstRows) {
                keys.add(row);
            }
            for (List<Leg> round : keys.rounds(lookup.remote(), lookup.keys(), "", bindings, scope)) {
                Rows found = new ConcatRows(UnitedRead.start(lookup.remote(), round, List.of(), bindings, scope));
                table.add(found.columns(), memory.all(found));
            }
            keys.clear();
        }
        return table.join(first.columns(), firstRows, memory);
    }

    private Rows inMemory(InMemory plan) throws SQLException {
        List<Warning> warnings = new ArrayList<>(0);
        HeldRows memory = new HeldRows(scope);
        try {
            Rows rows = scope.report()
                    .capturing(
                            warnings, () -> memory.result(new Operators(bindings, scope, memory).open(plan.attempt())));
            if (warnings.isEmpty()) {
                return rows;
            }
        } catch (HeldRows.GivenUp tooMany) {
            // The fallback answers.
        } catch (SQLException e) {
            if (!ErrorKind.ABOUT_VALUES.covers(e)) {
                throw e;
            }
        }
        memory.release();
        scope.dropReads();
        scope.report().tier(plan.fallback().tier());
        // It has snapshots of its own, in which rows may lie elsewhere than an index has said.
        return new Operators(bindings.with(FoundShards.NONE), scope).open(plan.fallback());
    }
}
