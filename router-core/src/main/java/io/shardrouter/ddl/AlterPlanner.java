package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.CopyChecks;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableVersion;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a change of a sharded or broadcast table, or of a table in home that has rows or a sharded parent. */
final class AlterPlanner {
    private static final String CHECKS_OFF = ", foreign_key_checks = 0";

    private final DdlText text;
    private final JobDatabase database;
    private final Catalog catalog;
    private final Layout layout;
    private final PrimaryConnections servers;
    private final String table;
    private final Placement placement;
    private final String settings;
    private final boolean strict;
    private final TableStock stock;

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

    /** What the statement did to the empty copies. */
    private record Tried(
            Version before,
            Version after,
            Alteration alteration,
            AlterMethod.Trial trial,
            RuleEdits rules,
            List<ForeignKey> added,
            @Nullable KeyChanges keys) {}

    AlterPlanner(
            DdlText text, JobDatabase database, Layout layout, PrimaryConnections servers, SessionSettings session) {
        this.text = text;
        this.database = database;
        this.catalog = database.catalog();
        this.layout = layout;
        this.servers = servers;
        this.table = text.target();
        this.placement = Placement.of(layout.schema().rule(table));
        this.settings = DdlSettings.forShards(session);
        String mode = String.valueOf(session.get("sql_mode"));
        this.strict = mode.contains("STRICT_") || mode.contains("TRADITIONAL");
        this.stock = new TableStock(servers, layout, table);
    }

    ChangePlan plan() throws SQLException {
        boolean hasRows = stock.any("TRUE");
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), settings)) {
            scratch.fillSparingly(text);
            Version before = Version.in(scratch, scratch.definition(table));
            AlterMethod.Trial trial = tryOut(scratch, hasRows);
            TableDefinition result = scratch.definition(text.newName());
            if (placement == Placement.HOME && !"InnoDB".equalsIgnoreCase(result.engine())) {
                return ChangePlan.of(null);
            }
            ShardKeyChange key = judgeKey(scratch, before.definition(), result);
            RuleEdits rules = rulesAfter(key);
            DdlText planned = text.under(rules);
            scratch.check(planned.schema(), result);
            ShardStatement shards = new ShardStatement(text, rules, scratch, settings);
            if (shards.repeatTrialAsInHome(
                    before.definition(), result, layout.home().schema())) {
                result = scratch.definition(text.newName());
            }
            Alteration alteration = new Alteration(planned, before.definition(), result);
            boolean moves = key.effect() == ShardKeyChange.Effect.RELOCATES;
            KeyChanges keys = placement == Placement.SHARDED && planned.shardKey(text.newName()) != null
                    ? new KeyChanges(
                            alteration,
                            inHome(before.definition()),
                            scratch.table(catalog, planned.schema(), result),
                            strict)
                    : null;
            Tried tried = new Tried(
                    before,
                    Version.in(scratch, result),
                    alteration,
                    trial,
                    rules,
                    shards.added(before.definition(), result),
                    keys);
            return (moves
                            ? byJob(scratch, tried, resultIn(scratch, tried), true)
                            : plan(scratch, shards, tried, hasRows))
                    .noting(key.note());
        }
    }

    /** MySQL would copy a table to check its rows against a new foreign key, so the router checks them instead. */
    private AlterMethod.Trial tryOut(Scratch scratch, boolean hasRows) throws SQLException {
        if (!hasRows || text.tables(Ddl.Role.REFERENCES).isEmpty()) {
            return AlterMethod.tryOut(scratch, settings, text);
        }
        scratch.run(settings, text.unqualified());
        scratch.fillSparingly(text);
        return AlterMethod.tryOut(scratch, settings + CHECKS_OFF, text);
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
                                stock)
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
        return new Renames(text, key.rule()).rules(new GlobalIndexStore(home(), catalog.names()));
    }

    /** Home comes first unless the table is sharded: it has all the rows, so what works there works everywhere. */
    private ChangePlan plan(Scratch scratch, ShardStatement shards, Tried tried, boolean hasRows) throws SQLException {
        Version before = tried.before();
        Version after = tried.after();
        Alteration alteration = tried.alteration();
        DdlText planned = alteration.text();
        KeyChanges keys = tried.keys();
        List<ForeignKey> added = tried.added();
        boolean failsInHome = text.failsInHome(before.definition()) || planned.failsInHome(after.definition());
        boolean unchecked = failsInHome || (hasRows && !added.isEmpty());
        List<String> foreignKeys = toCheck(
                added.stream().filter(key -> unchecked || planned.spans(key)).toList());
        KeyChecks checks = new KeyChecks(keys == null ? List.of() : keys.unproven(), foreignKeys);
        // The trials that follow change the copies.
        TableVersion result = null;
        Refusal unprintable = null;
        try {
            result = hasRows ? resultIn(scratch, tried) : null;
        } catch (Refusal refusal) {
            unprintable = refusal;
        }
        List<String> namesakes = namesakes(scratch, tried);
        String undo = alteration.keepsValues(strict) && !renames()
                ? provenUndo(scratch, before.inHome(), after.inHome())
                : null;
        // Otherwise a write could pass a check that is over, or break a key that the undoing brings back.
        boolean checksNeedStillness =
                !checks.isEmpty() && (undo == null || before.inHome().demandsMoreThan(after.inHome()));
        // A long check of the rows would keep the catalog's lock.
        boolean checksLong = hasRows && !foreignKeys.isEmpty() && !alteration.maintainsPartitions() && stock.isLarge();
        boolean needsCopy = checksNeedStillness
                || checksLong
                || (needsCopy(tried, undo != null, hasRows)
                        && !(hasRows && mustDoWithoutJob(alteration, undo != null)));
        if (undo == null || (needsCopy && hasRows)) {
            tryBeside(scratch, namesakes);
        }
        if (needsCopy && unprintable != null) {
            throw unprintable;
        } else if (needsCopy && result != null) {
            return byJob(tried, result, false);
        }
        Rewrite made = result == null || alteration.maintainsPartitions() ? null : wayBack(tried, result);
        if (placement == Placement.HOME && foreignKeys.isEmpty()) {
            return ChangePlan.onHome(unchecked).recording(made);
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
        boolean onlyIfEmpty = needsCopy && (undo == null || checksNeedStillness);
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
                onlyIfEmpty ? KeyChecks.NONE : checks,
                onlyIfEmpty ? holding(tried.rules()) : tried.rules());
        return new ChangePlan(
                change,
                made,
                onlyIfEmpty,
                keys == null || keys.keepsAllIndexes() ? null : keys.after(),
                keys == null ? List.of() : keys.outdated(),
                false,
                List.of());
    }

    /**
     * Whether rows could not stay where they are without stopping writers, or without a way back from a row that does not
     * fit. A long build in place would also stall the replicas, and keep the catalog's lock.
     */
    private boolean needsCopy(Tried tried, boolean undoable, boolean hasRows) throws SQLException {
        Alteration alteration = tried.alteration();
        if (alteration.maintainsPartitions()) {
            return false;
        }
        if (placement == Placement.BROADCAST && alteration.inventsValues(stock)) {
            return true;
        }
        return switch (tried.trial().method()) {
            case COPY, LOCKING -> true;
            case INSTANT -> hasRows && alteration.changesColumnList() && stock.hasNoInstantChangeLeft();
            case ONLINE ->
                alteration.builds() && (!undoable || alteration.changesColumnList() || (hasRows && stock.isLarge()));
        };
    }

    /** Where no job can follow the binary log, writers wait a moment while MySQL changes a small table, if that is safe. */
    private boolean mustDoWithoutJob(Alteration alteration, boolean undoable) throws SQLException {
        return (placement == Placement.HOME || (undoable && !alteration.inventsValues(stock)))
                && !stock.isLarge()
                && !new CopyChecks(database).ofSources(stock.replicaSets()).isEmpty();
    }

    private ChangePlan byJob(Scratch scratch, Tried tried, TableVersion result, boolean moves) throws SQLException {
        tryBeside(scratch, namesakes(scratch, tried));
        return byJob(tried, result, moves);
    }

    private ChangePlan byJob(Tried tried, TableVersion result, boolean moves) throws SQLException {
        Set<Rewrite.Trait> traits = EnumSet.noneOf(Rewrite.Trait.class);
        if (moves) {
            traits.addAll(Set.of(Rewrite.Trait.MOVES_ROWS, Rewrite.Trait.AFFECTS_IDS));
        }

        KeyChanges keys = tried.keys();
        KeyChecks checks = new KeyChecks(keys == null ? List.of() : keys.unproven(), toCheck(tried.added()));
        if (tried.trial().method() == AlterMethod.COPY || !checks.foreignKeys().isEmpty()) {
            traits.add(Rewrite.Trait.COPIED_BY_MYSQL);
        }
        stock.requireNoOutsideChild();
        return ChangePlan.byJob(
                rewrite(tried, result, checks, traits), tried.trial().answer().warnings());
    }

    private TableVersion resultIn(Scratch scratch, Tried tried) throws SQLException {
        return TableVersion.read(
                home(),
                scratch.schema(),
                tried.after().definition(),
                tried.alteration().text().schema().rule(text.newName()));
    }

    /** Of a change in place. Null if no job could make the old table again, which is no reason to refuse the change. */
    private @Nullable Rewrite wayBack(Tried tried, TableVersion result) throws SQLException {
        try {
            return rewrite(tried, result, KeyChecks.NONE, EnumSet.of(Rewrite.Trait.MADE_IN_PLACE));
        } catch (Refusal unprintable) {
            return null;
        }
    }

    private Rewrite rewrite(Tried tried, TableVersion result, KeyChecks checks, Set<Rewrite.Trait> traits)
            throws SQLException {
        Alteration alteration = tried.alteration();
        if (alteration.affectsIds()) {
            traits.add(Rewrite.Trait.AFFECTS_IDS);
        }
        if (alteration.setsCounter()) {
            traits.add(Rewrite.Trait.SETS_COUNTER);
        }
        KeyChanges keys = tried.keys();
        return new Rewrite(
                TableVersion.read(
                        home(),
                        layout.home().schema(),
                        alteration.before(),
                        text.schema().rule(table)),
                result,
                alteration.sourceColumns(),
                settings,
                holding(tried.rules()),
                keys == null || traits.contains(Rewrite.Trait.MOVES_ROWS) ? List.of() : keys.kept(),
                checks,
                traits);
    }

    /** With an edit for each of the table's names, by which routers know to keep off it. */
    private RuleEdits holding(RuleEdits rules) {
        RuleEdits all = rules;
        for (String name : List.of(table, text.newName())) {
            if (!all.tables().contains(text.schema().defaults().fold(name))) {
                all = all.and(text.schema(), name, text.schema().rule(name), List.of());
            }
        }
        return all;
    }

    /** The tables that have a constraint named like one that the statement gives. */
    private static List<String> namesakes(Scratch scratch, Tried tried) throws SQLException {
        boolean namesConstraints = tried.after().inHome().others().stream()
                .anyMatch(line -> line.startsWith("CONSTRAINT ")
                        && !tried.before().inHome().others().contains(line));
        return namesConstraints ? scratch.tablesSharingConstraintNames() : List.of();
    }

    private Table inHome(TableDefinition definition) throws SQLException {
        Connection home = home();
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

    /** Home may have a table, which the shards lack, whose constraint has a name that the statement gives. */
    private void tryBeside(Scratch scratch, List<String> namesakes) throws SQLException {
        if (!text.allTables().containsAll(namesakes)) {
            scratch.fill(text, namesakes);
            scratch.run(settings, text.unqualified());
        }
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

    private Connection home() throws SQLException {
        return servers.on(layout.home().replicaSet());
    }
}
