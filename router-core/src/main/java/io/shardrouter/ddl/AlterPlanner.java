package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a change of a sharded or broadcast table, or of a table in home that has a sharded parent. */
final class AlterPlanner {
    private static final String CHECKS_OFF = ", foreign_key_checks = 0";

    private final DdlText text;
    private final Catalog catalog;
    private final Layout layout;
    private final PrimaryConnections servers;
    private final String table;
    private final Placement placement;
    private final String settings;
    private final boolean strict;

    /** The table's {@code SHOW CREATE TABLE} and definition. */
    private record Version(String create, TableDefinition definition) {
        static Version in(Scratch scratch, TableDefinition definition) throws SQLException {
            return new Version(scratch.createStatement(definition.name()), definition);
        }

        CreateText inHome() {
            return CreateText.of(create);
        }

        CreateText onShards(DdlText text) {
            return CreateText.of(ShardText.of(create, definition, text.schema()::rule));
        }
    }

    AlterPlanner(DdlText text, Catalog catalog, Layout layout, PrimaryConnections servers, SessionSettings session) {
        this.text = text;
        this.catalog = catalog;
        this.layout = layout;
        this.servers = servers;
        this.table = text.target();
        this.placement = Placement.of(layout.schema().rule(table));
        this.settings = DdlSettings.forShards(session);
        String mode = String.valueOf(session.get("sql_mode"));
        this.strict = mode.contains("STRICT_") || mode.contains("TRADITIONAL");
    }

    /** Home comes first unless the table is sharded: it has all the rows, so what works there works everywhere. */
    ChangePlan plan() throws SQLException {
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), layout.home(), settings)) {
            scratch.fillSparingly(text);
            Version before = Version.in(scratch, scratch.definition(table));
            scratch.run(settings, text.unqualified());
            TableDefinition result = scratch.definition(text.newName());
            ShardKeyChange key = judgeKey(scratch, before.definition(), result);
            RuleEdits rules = rulesAfter(key);
            scratch.check(rules.appliedTo(text.schema()), result);
            if (key.effect() == ShardKeyChange.Effect.RELOCATES) {
                return relocation(scratch, before.definition(), result, rules).noting(key.note());
            }
            ShardStatement shards = new ShardStatement(text, rules, scratch, settings);
            if (shards.repeatTrialAsInHome(
                    before.definition(), result, layout.home().schema())) {
                result = scratch.definition(text.newName());
            }
            return plan(scratch, shards, before, Version.in(scratch, result), rules)
                    .noting(key.note());
        }
    }

    private ShardKeyChange judgeKey(Scratch scratch, TableDefinition before, TableDefinition after)
            throws SQLException {
        TableRule rule = text.schema().rule(table);
        return rule == null || placement != Placement.SHARDED
                ? new ShardKeyChange(ShardKeyChange.Effect.NONE, rule, "")
                : new ShardKeyChange.Judge(
                                new Alteration(text, before, after),
                                rule,
                                scratch.derivedRule(after),
                                catalog.shardsUnlistedTables(),
                                strict,
                                this::anyRow)
                        .decide();
    }

    private boolean renames() {
        ServerDefaults defaults = text.schema().defaults();
        return !defaults.fold(table).equals(defaults.fold(text.newName()));
    }

    private RuleEdits rulesAfter(ShardKeyChange key) throws SQLException {
        if (placement == Placement.HOME || !renames()) {
            return key.effect() == ShardKeyChange.Effect.NONE
                    ? RuleEdits.NONE
                    : RuleEdits.NONE.and(text.schema(), table, key.rule(), List.of());
        }
        if (key.effect() == ShardKeyChange.Effect.RELOCATES) {
            throw Refusal.of(
                    "This change moves the rows of %s. Rename the table in a statement of its own.".formatted(table));
        }
        return new Renames(text, key.rule())
                .rules(new GlobalIndexStore(servers.on(layout.home().replicaSet()), catalog.names()));
    }

    /** Home runs the statement on all the rows, but lacks those of their parents. */
    private ChangePlan relocation(Scratch scratch, TableDefinition before, TableDefinition after, RuleEdits rules)
            throws SQLException {
        requireNoRowsFor(toCheck(new ShardStatement(text, rules, scratch, settings).added(before, after)));
        String trigger = Sql.string(
                servers.on(layout.home().replicaSet()),
                "SELECT CONCAT('trigger ', trigger_name) FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?",
                layout.home().schema(),
                before.name());
        Object program =
                trigger != null ? trigger : new ProgramCheck(text, catalog, servers, settings).namingAnywhere(table);
        if (program != null) {
            throw Refusal.of(
                    "This change moves the rows of %s, which the %s uses. Drop that first, and create it again afterwards."
                            .formatted(table, program));
        }
        tryBeside(scratch, scratch.tablesSharingConstraintNames());
        var unused = Relocation.exactText(
                servers.at(scratch.location(), TableReader.PLAIN_SESSION), scratch.schema(), after);
        Schema planned = rules.appliedTo(text.schema());
        List<String> tables = List.of(before.name());
        Change change = new Change(
                Change.Kind.RELOCATE, true, text.unqualified(), "", null, settings + CHECKS_OFF, tables, tables);
        Table result = planned.rule(table) == null ? null : scratch.table(catalog, planned, after);
        return new ChangePlan(change.with(rules), null, result, List.of(), false, List.of());
    }

    private ChangePlan plan(Scratch scratch, ShardStatement shards, Version before, Version after, RuleEdits rules)
            throws SQLException {
        DdlText planned = text.under(rules);
        Alteration alteration = new Alteration(planned, before.definition(), after.definition());
        boolean failsInHome = text.failsInHome(before.definition()) || planned.failsInHome(after.definition());
        boolean unchecked = failsInHome;
        List<ForeignKey> added = shards.added(before.definition(), after.definition());
        List<String> foreignKeys = toCheck(
                added.stream().filter(key -> failsInHome || planned.spans(key)).toList());
        if (placement == Placement.BROADCAST) {
            alteration.checkCopies(this::anyRow);
        } else if (placement == Placement.HOME && foreignKeys.isEmpty()) {
            return ChangePlan.onHome(unchecked);
        }
        KeyChanges keys = placement == Placement.SHARDED
                ? new KeyChanges(
                        alteration,
                        inHome(before.definition()),
                        scratch.table(catalog, planned.schema(), after.definition()),
                        strict)
                : null;
        KeyChecks checks = new KeyChecks(keys == null ? List.of() : keys.unproven(), foreignKeys);

        boolean namesConstraints = after.inHome().others().stream()
                .anyMatch(line -> line.startsWith("CONSTRAINT ")
                        && !before.inHome().others().contains(line));
        List<String> namesakes = namesConstraints ? scratch.tablesSharingConstraintNames() : List.of();
        String undo = alteration.keepsValues(strict) && !renames()
                ? provenUndo(scratch, before.inHome(), after.inHome())
                : null;
        Rehearsal rehearsal = null;
        if (undo == null) {
            requireNoRowsFor(foreignKeys);
            if (placement == Placement.HOME) {
                return ChangePlan.onHome(unchecked);
            }
            tryBeside(scratch, namesakes);
            if (!checks.isEmpty()
                    || rowsCanFail(
                            scratch,
                            alteration.forbidsMoreNulls()
                                    || after.onShards(planned).demandsMoreThan(before.onShards(text)))) {
                // Under table locks and with its checks on, MySQL can lose a table that has children, and crash.
                // New keys are then checked on the copies, unless those have children too.
                List<ForeignKey> children = childKeys(before.definition().name());
                boolean copiesCheck = placement == Placement.SHARDED
                        && !added.isEmpty()
                        && children.stream().noneMatch(key -> isAmongCopies(key, after.definition()));
                if (!children.isEmpty()) {
                    unchecked = true;
                    checks = new KeyChecks(checks.uniqueKeys(), toCheck(added));
                }
                List<String> uncheckable = copiesCheck ? foreignKeys : checks.foreignKeys();
                requireNoRowsFor(uncheckable);
                rehearsal = new Rehearsal(
                        servers,
                        layout,
                        catalog.names(),
                        alteration,
                        keys == null ? null : keys.after(),
                        checks,
                        unchecked && !copiesCheck ? settings + CHECKS_OFF : settings,
                        () -> requireNoRowsFor(uncheckable));
            }
        }
        // A copy of the table that has used up its instant changes must follow the others all the same.
        String statement =
                undo == null && text.algorithm().equals("INSTANT") ? text.withAlgorithm("DEFAULT") : text.unqualified();
        String onShards = placement == Placement.HOME
                ? ""
                : shards.derive(before.definition(), before.create(), after.definition());
        List<String> tables = Stream.of(
                        before.definition().name(), after.definition().name())
                .distinct()
                .toList();
        // The trial has checked such keys' definitions, and with its checks on MySQL would rebuild home's empty copy.
        boolean checksNoRow = placement == Placement.SHARDED
                && undo != null
                && text.onlyAdds()
                && !added.isEmpty()
                && added.stream().allMatch(planned::spans);
        // Otherwise a write could pass a check that is over, or break a key that the undoing brings back.
        boolean holds = !checks.isEmpty() && (undo == null || before.inHome().demandsMoreThan(after.inHome()));
        Change change = new Change(
                Change.Kind.ALTER,
                placement != Placement.SHARDED,
                statement,
                Objects.requireNonNullElse(onShards, statement),
                undo,
                undo == null || onShards == null
                        ? null
                        : after.onShards(planned).alterTo(before.onShards(text), table),
                unchecked || checksNoRow ? settings + CHECKS_OFF : settings,
                tables,
                alteration.affectsIds() && placement == Placement.SHARDED ? tables : List.of(),
                undo == null ? KeyChecks.NONE : checks,
                holds && rules.isEmpty()
                        ? rules.and(text.schema(), table, text.schema().rule(table), List.of())
                        : rules);
        return new ChangePlan(
                change,
                rehearsal,
                keys == null || keys.keepsAllIndexes() ? null : keys.after(),
                keys == null ? List.of() : keys.outdated(),
                false,
                List.of());
    }

    private List<ForeignKey> childKeys(String name) throws SQLException {
        return reader(layout.home()).foreignKeys(name).stream()
                .filter(key -> key.parentTable().equalsIgnoreCase(name))
                .toList();
    }

    /** A rehearsal copies the table and its parents, and either can be its child. */
    private boolean isAmongCopies(ForeignKey childKey, TableDefinition after) {
        return !text.spans(childKey)
                && (childKey.table().equalsIgnoreCase(table)
                        || after.foreignKeys().stream()
                                .anyMatch(key -> key.parentTable().equalsIgnoreCase(childKey.table())));
    }

    private Table inHome(TableDefinition definition) throws SQLException {
        Connection home = servers.on(layout.home().replicaSet());
        return catalog.describe(
                home,
                layout.home().schema(),
                definition,
                new GlobalIndexStore(home, catalog.names()).of(definition.name()));
    }

    /** Of new foreign keys that MySQL will not check: their names, unless the client wants no checks. */
    private List<String> toCheck(List<ForeignKey> keys) throws SQLException {
        List<String> names = keys.stream().map(ForeignKey::name).toList();
        return names.isEmpty()
                        || "0".equals(Sql.string(servers.at(layout.home(), settings), "SELECT @@foreign_key_checks"))
                ? List.of()
                : names;
    }

    private void requireNoRowsFor(List<String> foreignKeys) throws SQLException {
        if (!foreignKeys.isEmpty() && anyRow("TRUE")) {
            throw Refusal.of(
                    ("The rows of %s can be checked against the foreign key %s only after the change, and the rest of "
                                    + "that could then not be undone. Add the foreign key in a statement of its own.")
                            .formatted(table, foreignKeys.get(0)));
        }
    }

    /** Home may have a table, which the shards lack, whose constraint has a name that the statement gives. */
    private void tryBeside(Scratch scratch, List<String> namesakes) throws SQLException {
        if (!text.allTables().containsAll(namesakes)) {
            scratch.fill(text, namesakes);
            scratch.run(settings, text.unqualified());
        }
    }

    /** An instant change reads no row, one in place checks only what it adds, and a copy checks everything again. */
    private boolean rowsCanFail(Scratch scratch, boolean demandsMore) throws SQLException {
        if (text.algorithm().equals("COPY") || text.ddl().actions().isEmpty()) {
            return true;
        }
        scratch.fillSparingly(text);
        return !succeeds(scratch, settings, text.withAlgorithm("INSTANT"))
                && (demandsMore || !succeeds(scratch, settings, text.withAlgorithm("INPLACE")));
    }

    private static boolean succeeds(Scratch scratch, String settings, String statement) throws SQLException {
        try {
            scratch.run(settings, statement);
            return true;
        } catch (SQLException e) {
            if (ErrorKind.PASSING.covers(e)) {
                throw e;
            }
            return false;
        }
    }

    private @Nullable String provenUndo(Scratch scratch, CreateText before, CreateText after) throws SQLException {
        String undo = after.alterTo(before, table);
        if (undo == null || !succeeds(scratch, TableReader.PLAIN_SESSION, undo)) {
            return null;
        }
        return CreateText.of(scratch.createStatement(table)).equals(before) ? undo : null;
    }

    private boolean anyRow(String condition) throws SQLException {
        if (placement != Placement.SHARDED) {
            return reader(layout.home()).hasRow(table, condition);
        }
        for (Shard shard : layout.shards().shards()) {
            if (reader(shard).hasRow(table, condition)) {
                return true;
            }
        }
        return false;
    }

    private TableReader reader(Location location) throws SQLException {
        return new TableReader(servers.on(location.replicaSet()), location.schema());
    }
}
