package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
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
            scratch.fill(text);
            Version before = Version.in(scratch, scratch.definition(table));
            scratch.run(settings, text.unqualified());
            ShardStatement shards = new ShardStatement(text, scratch, settings);
            TableDefinition result = scratch.checked(text.schema(), text.newName());
            if (shards.repeatTrialAsInHome(
                    before.definition(), result, layout.home().schema())) {
                result = scratch.definition(text.newName());
            }
            return plan(scratch, shards, before, Version.in(scratch, result));
        }
    }

    private ChangePlan plan(Scratch scratch, ShardStatement shards, Version before, Version after) throws SQLException {
        Alteration alteration = new Alteration(text, before.definition(), after.definition());
        boolean unchecked = text.failsInHome(before.definition()) || text.failsInHome(after.definition());
        List<ForeignKey> added = shards.added(before.definition(), after.definition());
        List<String> foreignKeys = toCheck(added, unchecked);
        if (placement != Placement.HOME) {
            alteration.check(this::anyRow);
        } else if (foreignKeys.isEmpty()) {
            return ChangePlan.onHome(unchecked);
        }
        KeyChanges keys = placement == Placement.SHARDED
                ? new KeyChanges(
                        alteration,
                        inHome(before.definition()),
                        scratch.table(catalog, text.schema(), after.definition()),
                        strict)
                : null;
        KeyChecks checks = new KeyChecks(keys == null ? List.of() : keys.unproven(), foreignKeys);

        boolean namesConstraints = after.inHome().others().stream()
                .anyMatch(line -> line.startsWith("CONSTRAINT ")
                        && !before.inHome().others().contains(line));
        List<String> namesakes = namesConstraints ? scratch.tablesSharingConstraintNames() : List.of();
        String undo = alteration.keepsValues(strict) ? provenUndo(scratch, before.inHome(), after.inHome()) : null;
        Rehearsal rehearsal = null;
        if (undo == null) {
            requireNoRowsFor(foreignKeys);
            if (placement == Placement.HOME) {
                return ChangePlan.onHome(unchecked);
            }
            tryBeside(scratch, namesakes);
            if (!checks.uniqueKeys().isEmpty()
                    || rowsCanFail(
                            scratch,
                            alteration.forbidsMoreNulls()
                                    || after.onShards(text).demandsMoreThan(before.onShards(text)))) {
                // Under table locks and with its checks on, MySQL can lose a table that has children, and crash.
                // The copies have none, so new keys are checked there.
                if (!before.definition().referencedBy().isEmpty()) {
                    unchecked = true;
                    checks = new KeyChecks(checks.uniqueKeys(), toCheck(added, true));
                    requireNoRowsFor(placement == Placement.SHARDED ? List.of() : checks.foreignKeys());
                }
                rehearsal = new Rehearsal(
                        servers,
                        layout,
                        catalog.names(),
                        alteration,
                        keys == null ? null : keys.after(),
                        checks,
                        unchecked && added.isEmpty() ? settings + CHECKS_OFF : settings);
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
        Change change = new Change(
                Change.Kind.ALTER,
                placement != Placement.SHARDED,
                statement,
                Objects.requireNonNullElse(onShards, statement),
                undo,
                undo == null || onShards == null ? null : after.onShards(text).alterTo(before.onShards(text), table),
                unchecked ? settings + CHECKS_OFF : settings,
                tables,
                alteration.affectsIds() ? text.sharded(tables) : List.of(),
                undo == null ? KeyChecks.NONE : checks,
                RuleEdits.NONE);
        return new ChangePlan(
                change,
                rehearsal,
                keys == null ? null : keys.after(),
                keys == null ? List.of() : keys.outdated(),
                undo == null ? checks : KeyChecks.NONE,
                false,
                List.of());
    }

    private Table inHome(TableDefinition definition) throws SQLException {
        Connection home = servers.on(layout.home().replicaSet());
        return catalog.describe(
                home,
                layout.home().schema(),
                definition,
                new GlobalIndexStore(home, catalog.names()).of(definition.name()));
    }

    /** The new foreign keys that the client wants checked, and MySQL will not check. */
    private List<String> toCheck(List<ForeignKey> added, boolean unchecked) throws SQLException {
        List<String> names = added.stream()
                .filter(key -> unchecked || text.spans(key))
                .map(ForeignKey::name)
                .toList();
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
        scratch.fill(text);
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
