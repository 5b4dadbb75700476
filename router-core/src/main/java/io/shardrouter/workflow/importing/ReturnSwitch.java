package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.SequenceStore;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobStore;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The end of an import's undo: it stops the routers' writes, decides, and only then opens the source. */
record ReturnSwitch(FormerSource source, JobClaim claim, ImportListener listener) implements Switch {
    static final String OPEN_TRANSACTION = "a transaction stayed open for more than a second";

    private static final String NOTES = "notes";
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(2);
    private static final Duration LAST_CHANGES = Duration.ofSeconds(5);

    @Override
    public Persistence persistence() {
        return new Persistence(
                Duration.ofSeconds(1),
                Duration.ofSeconds(15),
                Duration.ofMinutes(10),
                "going back was put off: %s",
                "It could not finish for ten minutes: %s. The routers take writes.");
    }

    @Override
    public boolean recover() throws SQLException {
        if (target().storePatiently(store -> store.isDecided(job()))) {
            claim.enter(Job.Phase.CUTTING_OVER);
            try (CatalogLock lock = source.lockCatalog();
                    SourceFence right = source.acquire()) {
                claim.confirm();
                handBack(lock, right);
            }
            return true;
        }
        JobErrors.stopOn("The undo cannot go on unasked", settle(source, job(), claim::confirm));
        return false;
    }

    /** Sentences about the tables that a finished job has not carried. */
    static List<String> notes(JobDatabase target, long job) throws SQLException {
        return target.storePatiently(store -> store.values(job))
                .getOrDefault(NOTES, "")
                .lines()
                .toList();
    }

    /** Throws unless the job is undecided, and nobody else's to work on. */
    interface Check {
        void run() throws SQLException;
    }

    /** Closes the source if a runner left it open, and then gives the routers their writes back. Returns what to warn of. */
    static List<String> settle(FormerSource source, long job, Check check) throws SQLException {
        JobDatabase target = source.target();
        List<String> warnings = List.of();
        if (ImportValues.read(target, source.job()).unguardedSince() != null) {
            try (SourceFence right = source.acquire()) {
                check.run();
                warnings = source.guards(right).closeIfLeftOpen();
            }
        }
        if (RouterFence.mayStand(target, job)) {
            try (CatalogLock unused = source.lockCatalog();
                    RouterFence ours = RouterFence.acquire(target, job)) {
                check.run();
                ours.lift();
            }
        }
        return warnings;
    }

    @Override
    public Switch checked() throws SQLException {
        try (Connection connection = source.connections().connect(source.origin())) {
            JobErrors.stopOn("The undo cannot finish", source.plan().orphans(connection));
        }
        return this;
    }

    @Override
    public @Nullable String attempt(RowTransfer transfer, int failures) throws SQLException {
        ReturnCopy copy = (ReturnCopy) transfer;
        try (CatalogLock lock = source.lockCatalog();
                SourceFence right = source.acquire();
                RouterFence ours = RouterFence.acquire(target(), job())) {
            claim.confirm();
            String obstacle = copy.isCurrent() ? otherWork(target(), lock, job()) : "the tables or shards have changed";
            if (obstacle == null) {
                obstacle = awaitReplica(lock);
            }
            if (obstacle == null) {
                obstacle = fenceAndDecide(copy, lock, right, ours);
            }
            if (obstacle == null) {
                copy.close();
                listener.reached(ImportListener.Step.COMMITTED);
                handBack(lock, right);
            }
            return obstacle;
        }
    }

    /** What could make a writable shard or table behind the fence, or fail on it; null if nothing. */
    static @Nullable String otherWork(JobDatabase target, CatalogLock lock, long job) throws SQLException {
        JobStore store = new JobStore(lock.connection(), target.catalog().names());
        return store.open().stream()
                .filter(other -> other.id() != job)
                .map(other -> other.title() + " is unfinished")
                .findFirst()
                .orElse(store.hasSchemaChange() ? "a change of tables is unfinished" : null);
    }

    private @Nullable String fenceAndDecide(ReturnCopy copy, CatalogLock lock, SourceFence right, RouterFence ours)
            throws SQLException {
        boolean mayHaveDecided = false;
        try {
            if (!ours.raise()) {
                return OPEN_TRANSACTION;
            }
            listener.reached(ImportListener.Step.FENCED);
            if (!copy.applyLastChanges(LAST_CHANGES)) {
                return "the last changes took too long to apply";
            }
            raiseCounters(copy.plan(), lock, right.on(source.origin()));
            Map<String, String> notes =
                    Map.of(NOTES, String.join("\n", copy.plan().notes()));
            mayHaveDecided = true;
            mayHaveDecided = Sql.transaction(lock.connection(), () -> claim.decide(lock.connection(), notes));
            return mayHaveDecided ? null : "it was cancelled, or taken over";
        } finally {
            if (!mayHaveDecided) {
                ours.lift();
            }
        }
    }

    /** Above the ids of rows that are gone, too. */
    private void raiseCounters(ReturnPlan plan, CatalogLock lock, Connection connection) throws SQLException {
        Map<String, BigInteger> next = new HashMap<>();
        for (Location location : plan.layout().locations()) {
            try (Connection primary = target().connect(location)) {
                for (ReturnPlan.Carried table : plan.tables()) {
                    if (table.theirs().autoIncrement() != null
                            && plan.holding(table.ours()).contains(location)) {
                        String name = table.ours().name();
                        next.merge(name, counter(primary, location.schema(), name), BigInteger::max);
                    }
                }
            }
        }
        Map<String, SequenceStore.Row> sequences =
                SequenceStore.all(lock.connection(), target().catalog().names());
        for (ReturnPlan.Carried table : plan.tables()) {
            TableColumn id = table.theirs().autoIncrement();
            if (id != null) {
                String name = table.ours().name();
                BigInteger wanted = next.getOrDefault(name, BigInteger.ONE);
                SequenceStore.Row sequence =
                        sequences.get(plan.layout().schema().defaults().fold(name));
                // New shards know nothing of deleted rows. But the routers' unused blocks must not use up a small type.
                if (sequence != null && unsigned(sequence.reserved()).bitLength() < id.integerBits() - 1) {
                    wanted = wanted.max(unsigned(sequence.reserved()).add(BigInteger.ONE));
                }
                if (sequence != null) {
                    wanted = wanted.max(unsigned(sequence.highestExplicit()).add(BigInteger.ONE));
                }
                String theirs = table.theirs().name();
                if (wanted.compareTo(counter(connection, source.origin().schema(), theirs)) > 0) {
                    Sql.execute(
                            connection,
                            "ALTER TABLE " + Quote.name(theirs) + " AUTO_INCREMENT = " + wanted.min(unsigned(-1)));
                }
            }
        }
    }

    private static BigInteger counter(Connection server, String schema, String table) throws SQLException {
        return unsigned(
                TableReader.counterOf(Objects.requireNonNull(new TableReader(server, schema).createStatement(table))));
    }

    private static BigInteger unsigned(long value) {
        return new BigInteger(Long.toUnsignedString(value));
    }

    /** Every step can be repeated. */
    private void handBack(CatalogLock lock, SourceFence right) throws SQLException {
        // It is decided, so a replica that has fallen behind since can only delay it.
        var unused = awaitReplica(lock);
        source.dropState(right);
        source.triggers(right).restore();
        source.guards(right).remove();
        listener.reached(ImportListener.Step.MOVED);
        claim.finish(lock.connection());
    }

    private @Nullable String awaitReplica(CatalogLock lock) throws SQLException {
        return target().catalog().replicas().awaitIfShared(lock.connection(), REPLICA_WAIT, () -> {});
    }

    private JobDatabase target() {
        return source.target();
    }

    private long job() {
        return claim.job().id();
    }
}
