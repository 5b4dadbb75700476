package io.shardrouter.workflow.importing;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.engine.Router;
import io.shardrouter.job.DiskSpace;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobAdmission;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobRunner;
import io.shardrouter.job.JobStore;
import io.shardrouter.job.Workflow;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Surveys, runs, finishes and cancels imports. Every method blocks, and its errors name the cause and the remedy. */
public final class Importer implements AutoCloseable {
    private final Router router;
    /** Its settings are the user's, with the table rules that the catalog may still lack. */
    private final JobDatabase target;

    /** Like a router, it creates a database that is missing. The settings' table rules are stored only with their tables. */
    public Importer(Settings settings) throws SQLException {
        this(settings, Router.open(OriginConnections.withoutRules(settings), new CompositeMeterRegistry()));
    }

    private Importer(Settings settings, Router router) {
        this.router = router;
        this.target = new JobDatabase(settings, router.topology(), router.catalog());
    }

    /** One that only surveys, and writes nothing, even if the database is missing. */
    public static Importer toCheck(Settings settings) throws SQLException {
        return new Importer(settings, Router.preview(settings));
    }

    /** As the settings have it. */
    public CopySpec.Options pace() {
        return CopySpec.Options.of(target.settings().reshard());
    }

    /** The job that has done just this, if its tables are still there. It does not ask the sources. */
    public Optional<Job> findDone(ImportRequest request) throws SQLException {
        for (Job job : imports()) {
            if (job.phase() == Job.Phase.DONE && job.command().equals(request.command())) {
                Optional<Job> undo =
                        target.store(store -> store.historyFrom(job.id())).undoOf(job);
                if (undo.isPresent() && !undo.get().isOpen()) {
                    throw JobErrors.failure(("Job %d has undone this import, and left this database read-only. Import"
                                    + " into another: change database in the settings.")
                            .formatted(undo.get().id()));
                }
                ImportValues values = ImportValues.read(target, job.id());
                if (values.skipped().equals(request.skippedText())
                        && target.catalog().reload().schema().loadTable(values.firstTable()) != null) {
                    return Optional.of(job);
                }
            }
        }
        return Optional.empty();
    }

    /** Sentences about what would keep the source from being kept up to date after the cut-over. */
    public List<String> obstaclesToReturn(ImportRequest request, ImportSurvey survey) throws SQLException {
        if (!request.isOneToOne()) {
            return List.of(ImportRequest.NO_WAY_BACK);
        }
        try (OriginConnections origins = origins(request)) {
            return new FormerSource(target, 0, request.origins().get(0), origins)
                    .obstacles(survey.tables.stream().map(ImportedTable::name).toList());
        }
    }

    /** Waits until the running import follows its source. */
    public StagedCopy stagedCopy(long job, JobListener listener) throws SQLException {
        return StagedCopy.await(target, job, listener);
    }

    /** For an import that is done. */
    public ImportUndo undo(long job) throws SQLException {
        return new ImportUndo(router, job);
    }

    /** The newest import, whatever has become of it. */
    public Optional<Job> last() throws SQLException {
        return imports().stream().reduce((older, newer) -> newer);
    }

    /** Changes nothing. */
    public ImportSurvey survey(ImportRequest request) throws SQLException {
        try (OriginConnections origins = origins(request)) {
            return new ImportSurveyor(target, origins, request).survey();
        }
    }

    /**
     * Starts or resumes the import, as {@link JobRunner#run} does.
     *
     * @param finish whether to finish as soon as possible, rather than when {@linkplain #finishRunning told to}
     * @param keepSource whether the cut-over also readies the source for {@link ImportUndo} to keep it up to date
     */
    public Job run(
            ImportRequest request,
            ImportSurvey survey,
            CopySpec.Options pace,
            boolean finish,
            boolean keepSource,
            ImportListener listener)
            throws SQLException {
        JobErrors.stopOn("Cannot " + request.command(), survey.problems());
        try (OriginConnections origins = origins(request)) {
            Map<String, Long> bytes = bytesBySet(origins, survey);
            Job job = new JobAdmission(target).admit(Job.Kind.IMPORT, request.command(), request::openJob, store -> {
                long id = store.add(Job.Kind.IMPORT, request.command(), null, List.of(), List.of());
                new DiskSpace(target).reserve(store, id, bytes);
                return id;
            });
            Workflow workflow = new ImportWorkflow(target, origins, request, survey, pace, keepSource, listener);
            return new JobRunner(target).run(job.id(), workflow, finish, listener);
        }
    }

    /** By the sources' statistics, with sharded rows spread evenly. */
    private Map<String, Long> bytesBySet(OriginConnections origins, ImportSurvey survey) throws SQLException {
        Map<DataNode, Long> sizes = new HashMap<>();
        for (Origin origin : survey.tables.stream()
                .flatMap(table -> table.nodes().stream())
                .map(DataNode::origin)
                .distinct()
                .toList()) {
            try (Connection source = origins.connect(origin)) {
                String sql = "SELECT table_name, data_length + index_length FROM information_schema.tables"
                        + " WHERE table_schema = DATABASE()";
                Sql.list(source, sql, row -> Map.entry(new DataNode(origin, row.getString(1)), row.getLong(2)))
                        .forEach(size -> sizes.put(size.getKey(), size.getValue()));
            }
        }
        Layout layout = target.catalog().layout();
        Map<String, Long> bytes = new HashMap<>();
        for (ImportedTable table : survey.tables) {
            long size = table.nodes().stream()
                    .mapToLong(node -> sizes.getOrDefault(node, 0L))
                    .sum();
            List<? extends Location> holders = table.isSharded()
                    ? layout.shards().shards()
                    : table.rule() == null ? List.of(layout.home()) : layout.locations();
            long share = table.isSharded() ? size / holders.size() : size;
            holders.forEach(holder -> bytes.merge(holder.replicaSet(), share, Long::sum));
        }
        return bytes;
    }

    /**
     * Builds the global indexes of the tables that an import has brought, whose keys hold meanwhile. Returns sentences about
     * what it had to leave.
     */
    public List<String> buildIndexes(Collection<String> tables) throws SQLException {
        router.schemaChanges().completeIndexes(() -> {
            if (Thread.currentThread().isInterrupted()) {
                throw Errors.interrupted();
            }
        });
        Layout layout = target.catalog().layout();
        try (Connection home = target.control(layout.home().replicaSet())) {
            GlobalIndexStore store = new GlobalIndexStore(home, target.catalog().names());
            List<String> due = store.due();
            List<String> sentences = new ArrayList<>(tables.stream()
                    .filter(table -> due.contains(layout.schema().defaults().fold(table)))
                    .map(table -> "Those of " + table + " are left to a running router; status shows how far they are.")
                    .toList());
            if (!sentences.isEmpty()) {
                sentences.addAll(store.problems());
            }
            return sentences;
        }
    }

    /** Tells the process that runs the open import to finish, and returns once it has. */
    public Job finishRunning(ImportListener listener) throws SQLException {
        List<Job> imports = imports();
        if (imports.isEmpty()) {
            throw JobErrors.failure("There is no import to finish. Start one with --from or --shardingsphere.");
        }
        Job job = new JobRunner(target).watch(imports.get(imports.size() - 1).id(), true, listener);
        if (job.isOpen()) {
            throw JobErrors.failure("No process is running %s. %sRun the command that started it again, with --finish."
                    .formatted(job.title(), job.failure() == null ? "" : job.failure() + " "));
        }
        return job;
    }

    /** Sentences about the copies of broadcast tables that differ from the imported one. For origins that take no writes. */
    public List<String> differingCopies(ImportRequest request, ImportSurvey survey) throws SQLException {
        List<String> sentences = new ArrayList<>();
        try (OriginConnections origins = origins(request)) {
            for (ImportedTable table : survey.tables) {
                for (DataNode copy : table.copies()) {
                    DataNode imported = table.nodes().get(0);
                    if (!checksum(origins, copy).equals(checksum(origins, imported))) {
                        sentences.add("%s differs from %s, whose rows were imported.".formatted(copy, imported));
                    }
                }
            }
        }
        return sentences;
    }

    private static List<String> checksum(OriginConnections origins, DataNode node) throws SQLException {
        try (Connection source = origins.connect(node.origin())) {
            return Sql.list(source, "CHECKSUM TABLE " + Quote.name(node.table()), row -> row.getString(2));
        }
    }

    /** Stops an import wherever it runs, and drops what it made. The password is needed only if its runner died fencing. */
    public static Job cancel(Router router, long id, Settings.Secret password) throws SQLException {
        JobDatabase target = new JobDatabase(router.settings(), router.topology(), router.catalog());
        return new ImportCancel(target, id).run(password);
    }

    private OriginConnections origins(ImportRequest request) {
        return new OriginConnections(target.settings(), request.login(), request.origins());
    }

    /** Oldest first. */
    private List<Job> imports() throws SQLException {
        if (!target.catalog().exists()) {
            return List.of();
        }
        return target.store(JobStore::recent).stream()
                .filter(job -> job.kind() == Job.Kind.IMPORT)
                .toList();
    }

    @Override
    public void close() {
        router.close();
    }
}
