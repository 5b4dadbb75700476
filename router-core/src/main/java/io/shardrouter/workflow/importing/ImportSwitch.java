package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The end of an import: it stops the origins' writes, commits, and hands the tables to the routers. */
record ImportSwitch(
        JobDatabase target,
        OriginConnections origins,
        ImportRequest request,
        ImportSurvey survey,
        JobClaim claim,
        boolean keepSource,
        ImportListener listener)
        implements Switch {
    private static final Duration SILENCE = Duration.ofSeconds(2 * SourceFence.SILENCE_SECONDS);
    /** Less than the silence after which MySQL would close the connections that wait meanwhile. */
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(2);

    private static final Duration LAST_CHANGES = Duration.ofSeconds(5);

    @Override
    public Persistence persistence() {
        return new Persistence(
                Duration.ofSeconds(2),
                Duration.ofSeconds(15),
                Duration.ofMinutes(10),
                "finishing was put off: %s",
                "It could not finish for ten minutes: %s. The source takes writes.");
    }

    @Override
    public boolean recover() throws SQLException {
        if (target.storePatiently(store -> store.isDecided(job()))) {
            claim.enter(Job.Phase.CUTTING_OVER);
            try (CatalogLock lock = lock()) {
                if (ImportValues.read(target, job()).unguardedSince() != null) {
                    try (SourceFence fence = SourceFence.acquire(target, job(), origins, request.origins())) {
                        claim.confirm();
                        guards(fence).closeIfLeftOpen().forEach(listener::note);
                    }
                }
                publish(lock, staging());
            }
            return true;
        }
        // The application gets its database back while we verify again.
        if (!ImportValues.read(target, job()).fenced().isEmpty()) {
            try (SourceFence fence = SourceFence.acquire(target, job(), origins, request.origins())) {
                claim.confirm();
                fence.lift();
            }
        }
        return false;
    }

    /** Views and stored programs may have changed while we followed. */
    @Override
    public Switch checked() throws SQLException {
        ImportSurvey latest = new ImportSurveyor(target, origins, request).surveyDefinitions();
        JobErrors.stopOn("The import cannot finish", latest.problems());
        ImportValues.read(target, job()).requireAsStaged(latest, job());
        return new ImportSwitch(target, origins, request, latest, claim, keepSource, listener);
    }

    @Override
    public @Nullable String attempt(RowTransfer copy, int failures) throws SQLException {
        StagingSchemas staging = staging();
        try (CatalogLock lock = lock();
                SourceFence fence = SourceFence.acquire(target, job(), origins, request.origins())) {
            claim.confirm();
            checkHome();
            String obstacle = awaitReplica(lock);
            if (obstacle == null) {
                obstacle = fenceAndCommit(copy, lock, fence, staging);
            }
            if (obstacle == null) {
                copy.close();
                listener.reached(ImportListener.Step.COMMITTED);
                if (keepSource) {
                    guardSource(fence);
                }
                publish(lock, staging);
                Topology topology = target.topology();
                topology.replicaSets().forEach(set -> topology.set(set).losses().coverAllSoFar());
            }
            return obstacle;
        }
    }

    /** Now, since neither side takes writes. Later, the routers would have to stop theirs for it. */
    private void guardSource(SourceFence fence) throws SQLException {
        SourceGuards guards = guards(fence);
        try {
            guards.install(origins);
        } catch (SQLException e) {
            listener.note("The source could not be guarded yet: " + e.getMessage());
            guards.closeIfLeftOpen().forEach(listener::note);
        }
        SourceFence.set(guards.source(), guards.origin().schema(), true);
    }

    private SourceGuards guards(SourceFence fence) {
        Origin origin = request.origins().get(0);
        return new SourceGuards(target, job(), origin, fence.on(origin));
    }

    private StagingSchemas staging() throws SQLException {
        return new StagingSchemas(
                target, job(), ImportValues.read(target, job()).stagedEpoch());
    }

    private @Nullable String awaitReplica(CatalogLock lock) throws SQLException {
        return target.catalog().replicas().awaitIfShared(lock.connection(), REPLICA_WAIT, () -> {});
    }

    private CatalogLock lock() throws SQLException {
        return target.lock(SILENCE.plusSeconds(10), SILENCE);
    }

    /** Tables can be created in home while a job is open, but not while the lock is held. */
    private void checkHome() throws SQLException {
        SurveyFindings findings = new SurveyFindings();
        try (Connection home = target.connect(target.catalog().layout().home())) {
            new NameClashes(home, target.catalog().layout().schema().defaults(), findings)
                    .check(survey.tables, survey.programs);
        }
        JobErrors.stopOn("The import cannot finish", List.copyOf(findings.problems));
    }

    private @Nullable String fenceAndCommit(
            RowTransfer copy, CatalogLock lock, SourceFence fence, StagingSchemas staging) throws SQLException {
        boolean mayHaveCommitted = false;
        try {
            if (!raise(fence)) {
                return "a transaction on the source stayed open for more than a second";
            }
            listener.reached(ImportListener.Step.FENCED);
            if (!copy.applyLastChanges(LAST_CHANGES)) {
                return "the source's last changes took too long to apply";
            }
            Map<String, BigInteger> lastIds = lastIds(fence);
            advanceCounters(staging, lastIds);
            mayHaveCommitted = true;
            mayHaveCommitted = commit(lock, lastIds);
            return mayHaveCommitted ? null : "it was cancelled, or taken over";
        } finally {
            if (!mayHaveCommitted) {
                fence.lift();
            }
        }
    }

    private boolean raise(SourceFence fence) throws SQLException {
        try {
            fence.raise(request.origins());
            return true;
        } catch (SQLException e) {
            if (ErrorCode.LOCK_WAIT_TIMEOUT.is(e) || ErrorCode.DEADLOCK.is(e)) {
                return false;
            }
            throw e;
        }
    }

    /** The highest id that each table has handed out, also to rows that are gone. */
    private Map<String, BigInteger> lastIds(SourceFence fence) throws SQLException {
        Map<String, BigInteger> lastIds = new HashMap<>();
        for (ImportedTable table : survey.tables) {
            String column = table.idColumn();
            if (column != null) {
                for (DataNode node : table.nodes()) {
                    lastIds.merge(table.name(), lastId(fence.on(node.origin()), node, column), BigInteger::max);
                }
            }
        }
        return lastIds;
    }

    private static BigInteger lastId(Connection source, DataNode node, String column) throws SQLException {
        String schema = node.origin().schema();
        String create = Objects.requireNonNull(new TableReader(source, schema).createStatement(node.table()));
        // A column that a key generator filled has no counter.
        String highest = Sql.string(
                source,
                "SELECT CAST(GREATEST(IFNULL(MAX(%s), 0), 0) AS UNSIGNED) FROM %s"
                        .formatted(Quote.name(column), Quote.name(schema, node.table())));
        return new BigInteger(Long.toUnsignedString(TableReader.counterOf(create) - 1))
                .max(new BigInteger(Objects.requireNonNull(highest)));
    }

    /** Home's own counters number the rows of the tables that are not sharded. */
    private void advanceCounters(StagingSchemas staging, Map<String, BigInteger> lastIds) throws SQLException {
        BigInteger highestCounter = BigInteger.TWO.pow(Long.SIZE).subtract(BigInteger.ONE);
        try (Connection home = target.connect(staging.home())) {
            for (ImportedTable table : survey.tables) {
                BigInteger last = lastIds.get(table.name());
                if (last != null && !table.isSharded()) {
                    Sql.execute(
                            home,
                            "ALTER TABLE " + Quote.name(table.name()) + " AUTO_INCREMENT = "
                                    + last.add(BigInteger.ONE).min(highestCounter));
                }
            }
        }
    }

    private boolean commit(CatalogLock lock, Map<String, BigInteger> lastIds) throws SQLException {
        Catalog catalog = target.catalog();
        return Sql.transaction(lock.connection(), () -> {
            if (!claim.decide(lock.connection(), ImportValues.ofDecision(survey, request))) {
                return false;
            }
            for (ImportedTable table : survey.tables) {
                TableRule rule = table.rule();
                if (rule != null) {
                    ImportSupport.putRule(catalog, lock, table.name(), rule);
                }
                BigInteger last = lastIds.get(table.name());
                if (last != null && table.isSharded()) {
                    catalog.ids()
                            .restart(lock, catalog.layout().schema().defaults().fold(table.name()), last.longValue());
                }
            }
            return true;
        });
    }

    /** Every step can be repeated. */
    private void publish(CatalogLock lock, StagingSchemas staging) throws SQLException {
        // The import has committed, so a replica that has fallen behind since can only delay it.
        var unused = awaitReplica(lock);
        // Routers learn the rules first, so that none takes a table for home's.
        target.catalog().peers().publishSchema(lock);
        staging.moveIntoPlace();
        listener.reached(ImportListener.Step.MOVED);
        try (Connection home = target.connect(target.catalog().layout().home())) {
            StoredProgram.createAll(home, survey.programs);
        }
        if (!survey.programs.isEmpty()) {
            target.catalog().peers().publishSchema(lock);
            Layout layout = target.catalog().layout();
            ShardPrograms programs = ShardPrograms.of(layout.schema());
            for (Shard shard : layout.shards().shards()) {
                try (Connection primary = target.connect(shard)) {
                    programs.putOn(primary, shard.schema());
                }
            }
        }
        target.catalog().peers().publishSchema(lock);
        StagingSchemas.remove(target, job());
        claim.finish(lock.connection());
    }

    private long job() {
        return claim.job().id();
    }
}
