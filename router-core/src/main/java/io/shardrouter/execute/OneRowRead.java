package io.shardrouter.execute;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.OneRowQuery;
import io.shardrouter.analyze.Source;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.lookup.IndexLookup;
import io.shardrouter.plan.lookup.Locks;
import io.shardrouter.plan.lookup.Sought;
import io.shardrouter.plan.lookup.WholeStatement;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.plan.tree.Descriptions;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link OneRowQuery} without marks. It asks the shard where the row was last seen, or else the one that its entry
 * names, and the row's presence proves the answer. So does the absence of an entry. Where neither does, as for a row that is
 * moving, the statement starts again and reads entry and row in snapshots that agree.
 *
 * <p>It waits for nothing but its legs, so that an event loop can run it.
 */
public final class OneRowRead implements Rounds {
    private final Analysis analysis;
    private final Bindings bindings;
    private final OneRowQuery query;
    private final IndexLookup lookup;
    private final Sought value;
    private final Scope scope;
    private final IndexAccess indexes;

    private Rounds awaited = () -> null;

    /** Until then, the legs that end are not the answer, and their warnings are not the client's. */
    private boolean accepted;

    private OneRowRead(Plan.Spread plan, OneRowQuery query, IndexLookup lookup, Scope scope) {
        this.analysis = plan.analysis();
        this.bindings = plan.bindings();
        this.query = query;
        this.lookup = lookup;
        this.value = lookup.values().get(0);
        this.scope = scope;
        this.indexes = scope.indexes();
    }

    /** Sends its first legs. Null, with nothing sent, for a client's query that cannot be run in this way. */
    public static @Nullable OneRowRead start(Plan.Spread plan, Scope scope) throws SQLException {
        Analysis analysis = plan.analysis();
        OneRowQuery query = analysis.oneRow();
        IndexAccess indexes = scope.indexes();
        if (query == null
                || !indexes.mayGuess()
                || !WholeStatement.canBeLeg(analysis, plan.bindings(), ReadPlanner.Use.CLIENT)) {
            return null;
        }
        IndexLookup lookup = new IndexLookups(analysis, plan.bindings(), scope).lookupFor(query.search());
        if (lookup == null) {
            return null;
        }
        scope.report().byIndex();
        indexes.expectFurtherLegs();
        OneRowRead read = new OneRowRead(plan, query, lookup, scope);
        OptionalLong owner = indexes.lastOwner(read.value);
        if (owner.isPresent()) {
            read.tryLastOwner(read.shardOf(owner.getAsLong()));
        } else {
            read.askIndex();
        }
        return read;
    }

    @Override
    public @Nullable Rows proceed() throws SQLException {
        return awaited.proceed();
    }

    private Shard shardOf(long owner) {
        return bindings.layout().shards().shardOf(owner);
    }

    private void tryLastOwner(Shard shard) throws SQLException {
        if (query.showsRow() && !query.showsJustRow()) {
            // Its other conditions seldom leave the row out.
            ask(shard, Proof.RESULT, () -> ask(shard, Proof.COUNT, this::askIndex));
        } else {
            ask(shard, usualProof(), this::askIndex);
        }
    }

    private Proof usualProof() {
        return query.showsJustRow() ? Proof.RESULT : Proof.COUNT;
    }

    private void askIndex() throws SQLException {
        Rows answer = scope.quietly(
                        () -> indexes.guess(lookup.entries(bindings.layout().shards(), Locks.NONE)))
                .get(0);
        awaited = () -> {
            List<byte[][]> entries = answer.toList();
            OptionalLong owner =
                    entries.size() == 1 ? OptionalLong.of(IndexLookups.ownerOf(entries.get(0))) : OptionalLong.empty();
            indexes.remember(value, owner);
            if (entries.isEmpty()) {
                return withoutRow();
            }
            ask(shardOf(owner.orElseThrow(indexes::guessFailed)), usualProof(), () -> {
                throw indexes.guessFailed();
            });
            return null;
        };
    }

    private @Nullable Rows withoutRow() throws SQLException {
        // A broadcast table would be read at another moment than the index.
        boolean dependsOnNothing =
                query.showsRow() || analysis.resolution().sources().stream().noneMatch(Source::isBroadcast);
        if (!dependsOnNothing || indexes.plainEntries() != IndexAccess.PlainEntries.EXACT || !indexes.isOpen()) {
            throw indexes.guessFailed();
        }
        if (query.showsJustRow() && hasFaultlessValues()) {
            Descriptions home = new HomeDescriptions(scope, bindings.layout().home());
            return Rows.of(
                    indexes.loading(() -> scope.caches().trees().noRows(analysis, bindings, home))
                            .columns(),
                    List.of());
        }
        ask(value.shard(bindings.layout().shards()), Proof.NONE, () -> {});
        return null;
    }

    /** MySQL may object to a date, to characters that the column cannot hold, and to a hint. */
    private boolean hasFaultlessValues() {
        return bindings.tokens().optimizerHints().isEmpty()
                && value.rows().chars().allMatch(c -> c < 0x80)
                && value.key().parts().stream()
                        .map(KeyPart::column)
                        .allMatch(column -> column != null && !column.dataType().startsWith("date"));
    }

    /** What shows that a shard has the row. */
    private enum Proof {
        NONE,
        /** Any row of the query's result. */
        RESULT,
        /** A query of its own, in the same snapshot. */
        COUNT
    }

    private interface Step {
        void run() throws SQLException;
    }

    private void ask(Shard shard, Proof proof, Step otherwise) throws SQLException {
        List<Leg> legs = new ArrayList<>(proof == Proof.COUNT ? lookup.rows(List.of(shard)) : List.of());
        legs.add(new Leg(shard, analysis.sql(bindings, shard, true)));
        StatementReport report = scope.report();
        List<Rows> answers = report.diverting(
                warnings -> {
                    if (accepted) {
                        report.collect(warnings);
                    }
                },
                () -> indexes.guess(legs));
        awaited = () -> {
            Rows rows = answers.get(answers.size() - 1);
            Rows proven = switch (proof) {
                case NONE -> rows;
                case RESULT -> StartedRows.unlessEmpty(rows);
                case COUNT -> Executor.count(answers.get(0)) > 0 ? rows : null;
            };
            if (proven == null) {
                otherwise.run();
            } else {
                accepted = true;
            }
            return proven;
        };
    }
}
