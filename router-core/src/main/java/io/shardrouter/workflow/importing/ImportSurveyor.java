package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.ExpressionReader;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.binlog.BinlogFilter;
import io.shardrouter.ddl.CreateCheck;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobAdmission;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks at the origins and at home, once. It changes nothing. */
final class ImportSurveyor {
    private static final List<String> ON_SERVER = List.of("REPLICATION CLIENT", "REPLICATION SLAVE");

    /** Without the last four, MySQL would hide what the schema has. */
    private static final List<String> ON_SCHEMA =
            List.of("SELECT", "ALTER", "CREATE TEMPORARY TABLES", "SHOW VIEW", "TRIGGER", "EVENT", "EXECUTE");

    private final JobDatabase target;
    private final Settings settings;
    private final Catalog catalog;
    private final OriginConnections origins;
    private final ImportRequest request;
    private final SurveyFindings findings = new SurveyFindings();
    private final List<SourceTable> tables = new ArrayList<>();
    private final List<Map.Entry<Origin, StoredProgram>> programs = new ArrayList<>();

    /** Otherwise what needs more than {@code SELECT} is not tried, so that all else can still be reported. */
    private boolean serversAreFit = true;

    ImportSurveyor(JobDatabase target, OriginConnections origins, ImportRequest request) {
        this.target = target;
        this.settings = target.settings();
        this.catalog = target.catalog();
        this.origins = origins;
        this.request = request;
    }

    /** Home may have the tables already, if this very import has committed. */
    ImportSurvey survey() throws SQLException {
        boolean arrived = catalog.exists()
                && target.store(store -> {
                    Optional<Job> open = request.openJob(store);
                    if (open.isEmpty()) {
                        findings.problems.addAll(JobAdmission.obstacles(store, Job.Kind.IMPORT));
                    }
                    return open.isPresent() && store.isDecided(open.get().id());
                });
        return survey(arrived, !arrived);
    }

    /** For a running import, which checks the rows as it copies them. */
    ImportSurvey surveyDefinitions() throws SQLException {
        return survey(false, false);
    }

    private ImportSurvey survey(boolean arrived, boolean withRows) throws SQLException {
        for (Origin origin : request.origins()) {
            try (Connection source = origins.connect(origin)) {
                checkServer(origin, source);
                read(origin, source);
            } catch (SQLException e) {
                throw new SQLException("Cannot read the source %s: %s".formatted(origin, e.getMessage()), e);
            }
        }
        List<String> conflicts = new ArrayList<>();
        Map<String, TableRule> configured = ImportSupport.mergeRules(catalog, settings.tables(), conflicts);
        findings.problems.addAll(conflicts);
        ServerDefaults defaults = catalog.layout().schema().defaults();
        TableSurvey planner = new TableSurvey(request, configured, catalog.shardsUnlistedTables(), defaults, findings);
        List<ImportedTable> planned = planner.plan(tables);
        checkNames(planner, planned, defaults);
        PlannedTables maker = new PlannedTables(catalog, planner.rules());
        Map<String, Table> usable = planner.usable(maker);
        if (withRows && serversAreFit) {
            for (ImportedTable table : planned) {
                checkRows(table, usable.get(defaults.fold(table.name())));
            }
        }
        Schema future = maker.schema(settings.database(), usable::get);
        try (Connection home = target.connect(catalog.layout().home())) {
            for (ImportedTable table : planned) {
                checkOptions(table, future, home);
            }
            List<StoredProgram> accepted = choosePrograms(planned, future, home);
            if (!arrived) {
                new NameClashes(home, defaults, findings).check(planned, accepted);
            }
            Server primary = target.topology().primary(catalog.layout().home().replicaSet());
            new ProgramNeeds(home, primary, catalog.names(), findings).check(accepted);
            return new ImportSurvey(planned, accepted, findings);
        }
    }

    private void checkServer(Origin origin, Connection source) throws SQLException {
        List<String> unfit =
                ImportSupport.serverProblems(source, origin.server(), ON_SERVER, origin.schema(), ON_SCHEMA);
        findings.problems.addAll(unfit);
        serversAreFit &= unfit.isEmpty();
        if (unfit.isEmpty() && BinlogFilter.of(source).leavesOut(origin.schema())) {
            findings.problems.add(("%s leaves %s out of its binary log, so its changes cannot be followed. Correct"
                            + " binlog-do-db or binlog-ignore-db there.")
                    .formatted(origin.server(), origin.schema()));
        }
        if ("1".equals(Sql.string(source, "SELECT @@GLOBAL.read_only"))) {
            findings.problems.add(
                    "%s is read-only, as a replica is. Import from the primary, where writes can be stopped."
                            .formatted(origin.server()));
        }
        String prefix = catalog.names().prefix();
        boolean namedLikeOurs = origin.schema().equalsIgnoreCase(settings.database())
                || origin.schema().regionMatches(true, 0, prefix, 0, prefix.length());
        if (namedLikeOurs && isOurServer(source)) {
            findings.problems.add(
                    "%s belongs to the database that it would be imported into. Give that another name, or other servers."
                            .formatted(origin));
        }
    }

    private boolean isOurServer(Connection source) throws SQLException {
        String identity = "SELECT @@server_uuid";
        for (String set : target.topology().replicaSets()) {
            try (Connection ours = target.control(set)) {
                if (Sql.strings(ours, identity).equals(Sql.strings(source, identity))) {
                    return true;
                }
            }
        }
        return false;
    }

    private void read(Origin origin, Connection source) throws SQLException {
        TableReader reader = new TableReader(source, origin.schema());
        for (String name : Origin.tablesOn(source)) {
            TableDefinition definition = reader.read(name);
            String create = reader.createStatement(name);
            if (definition != null && create != null) {
                DataNode node = new DataNode(origin, name);
                tables.add(new SourceTable(
                        node,
                        definition,
                        ExpressionReader.read(source, origin.schema(), definition),
                        exact(node, source, definition, create)));
            }
        }
        if (serversAreFit) {
            StoredProgram.readAll(source).forEach(program -> programs.add(Map.entry(origin, program)));
        }
    }

    private String exact(DataNode node, Connection source, TableDefinition definition, String shown)
            throws SQLException {
        if (request.skips(node.origin(), node.table()) || !serversAreFit) {
            return shown;
        }
        String schema = node.origin().schema();
        List<String> problems = new ArrayList<>();
        String create = new ExactDefinition(source, schema, schema, definition).from(shown, problems);
        findings.problems.addAll(problems);
        return create;
    }

    /** A misspelt name would otherwise put a large table into home, or bring what was to stay. */
    private void checkNames(TableSurvey planner, List<ImportedTable> planned, ServerDefaults defaults) {
        if (planned.isEmpty()) {
            findings.problems.add("There is no table to import. Check the source's name.");
        }
        Set<String> unknown = new TreeSet<>(request.skipped());
        List<DataNode> known =
                new ArrayList<>(tables.stream().map(SourceTable::node).toList());
        request.merges().values().forEach(merge -> known.addAll(merge.nodes()));
        programs.forEach(program ->
                known.add(new DataNode(program.getKey(), program.getValue().name())));
        for (DataNode node : known) {
            DataNode merged = new DataNode(node.origin(), planner.nameOf(node));
            List.of(node.table(), node.toString(), merged.table(), merged.toString())
                    .forEach(unknown::remove);
        }
        if (serversAreFit) {
            unknown.forEach(
                    name -> findings.problems.add("The source has no " + name + " to skip. Check the spelling."));
        }
        Set<String> imported =
                planned.stream().map(table -> defaults.fold(table.name())).collect(Collectors.toSet());
        for (String table : new TreeSet<>(settings.tables().keySet())) {
            if (!imported.contains(defaults.fold(table))) {
                findings.notes.add(
                        "The settings have a rule for " + table + ", which is not among the imported tables.");
            }
        }
    }

    private void checkRows(ImportedTable planned, @Nullable Table table) throws SQLException {
        if (table != null && planned.isSharded() && planned.nodes().size() > 1) {

            try {
                new RepeatedKeys(origins, catalog.layout().shards(), table, planned.nodes())
                        .check(planned.create(), findings);
            } catch (SQLException e) {
                throw new SQLException("Cannot compare the keys of %s: %s".formatted(table, e.getMessage()), e);
            }
        }
    }

    /** Faults of foreign keys have been named already, and would be again in other words. */
    private void checkOptions(ImportedTable table, Schema future, Connection home) throws SQLException {
        Schema unruled = Schema.of(future.database(), 0, future.defaults(), List.of());
        findings.passes(
                "Table " + table.name() + ": ",
                () -> CreateCheck.check(Lexer.lex(table.create(), SqlMode.DEFAULT), unruled, home));
    }

    private List<StoredProgram> choosePrograms(List<ImportedTable> planned, Schema future, Connection home)
            throws SQLException {
        Set<String> absent = new HashSet<>();
        tables.forEach(table -> absent.add(table.node().table()));
        planned.forEach(table -> absent.remove(table.name()));
        ProgramSurvey survey = new ProgramSurvey(future, home, absent, findings);
        for (Map.Entry<Origin, StoredProgram> program : programs) {
            if (request.skips(program.getKey(), program.getValue().name())) {
                survey.skip(program.getValue());
            } else {
                survey.consider(program.getValue());
            }
        }
        ShardPrograms onShards = survey.judge();
        for (String set : onShards.copies().isEmpty()
                ? List.<String>of()
                : catalog.layout().shards().shards().stream()
                        .map(Shard::replicaSet)
                        .distinct()
                        .toList()) {
            try (Connection primary = target.control(set)) {
                findings.problems.addAll(onShards.obstacles(primary, set));
            }
        }
        return survey.accepted();
    }
}
