package io.shardrouter.execute.legs;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.execute.IndexAccess;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.lookup.Locks;
import io.shardrouter.plan.lookup.Sought;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The {@link IndexAccess} of a {@link LegScope}. */
final class LegIndexAccess implements IndexAccess {
    private final LegScope scope;
    private final ClientHoldings client;
    private final Requirements needs;
    private final Schema schema;
    private final ReadStyle style;
    private final Destinations destinations;

    LegIndexAccess(
            LegScope scope,
            ClientHoldings client,
            Requirements needs,
            Schema schema,
            ReadStyle style,
            Destinations destinations) {
        this.destinations = destinations;
        this.scope = scope;
        this.client = client;
        this.needs = needs;
        this.schema = schema;
        this.style = style;
    }

    /** Writers give an index up only after this router has seen that it is no longer public. */
    @Override
    public boolean isOpen() {
        Catalog catalog = client.cluster().catalog();
        return !scope.isPeeking()
                && !needs.writeLock().isHeld()
                && catalog.layout().schema().version() == schema.version()
                && !catalog.isStale();
    }

    @Override
    public PlainEntries plainEntries() {
        StatementTransaction statement = scope.transaction();
        if (!statement.exists()) {
            return PlainEntries.EXACT;
        }
        if (!needs.readsSnapshot()) {
            return statement.marksAround() != null || needs.use() == Requirements.Use.READ
                    ? PlainEntries.EXACT
                    : PlainEntries.NOTHING;
        }
        Transaction open = needs.transaction();
        if (needs.use() != Requirements.Use.READ || open == null || client.beganBefore(schema)) {
            return PlainEntries.NOTHING;
        }
        return open.writtenGroups().overlaps(needs.footprint().read()) ? PlainEntries.HINTS : PlainEntries.EXACT;
    }

    @Override
    public Locks.Isolation isolation() {
        return new Locks.Isolation(
                scope.locksGaps(),
                scope.transaction().exists() && scope.isolation().contains("SERIALIZABLE"));
    }

    @Override
    public void expectFurtherLegs() {
        scope.transaction().expectFurtherSets();
    }

    @Override
    public boolean mayGuess() {
        return needs.use() == Requirements.Use.READ
                && !style.caution().needsMarks()
                && isOpen()
                && (!scope.transaction().exists() || (needs.readsSnapshot() && plainEntries() != PlainEntries.NOTHING));
    }

    @Override
    public List<Rows> guess(List<Leg> legs) throws SQLException {
        scope.dropReads();
        style.guessOnOneShard(legs.size());
        // One row is no report, and not worth waiting for a replica.
        destinations.patience(Duration.ZERO);
        return scope.read(legs);
    }

    @Override
    public SQLException guessFailed() {
        return style.caution().lackedMarks();
    }

    @Override
    public Trial beginTrial() {
        return scope.transaction().beginTrial();
    }

    @Override
    public boolean mayWriteAlone() {
        return scope.transaction().mayAutocommit();
    }

    @Override
    public @Nullable Outcome writeAlone(Leg leg) throws SQLException {
        scope.checkCancelled();
        return new WriteWhereFound(client, scope.transaction(), scope.settings()).run(leg, scope.report()::collect);
    }

    @Override
    public OptionalLong lastOwner(Sought value) {
        return client.cluster().owners().get(value.index().name(), value.hash());
    }

    @Override
    public void remember(Sought value, OptionalLong owner) {
        client.cluster().owners().put(value.index().name(), value.hash(), owner);
    }

    @Override
    public <T> T loading(NotLoaded.Work<T> work) throws SQLException {
        return client.loading(work);
    }
}
