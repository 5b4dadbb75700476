package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.RuleStore;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.rewrite.KeptKeys;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableVersion;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobErrors;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Plans the changes of a table that no statement asks for: another placement, and the way back from a job. */
record RewritePlanner(Catalog catalog, Layout layout, PrimaryConnections servers) {
    /** Strict, so that a newer value which does not fit the old column stops the job; but as lenient as any mode about dates. */
    private static final String SETTINGS =
            "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', lock_wait_timeout = "
                    + PrimaryConnections.LOCK_WAIT_SECONDS;

    /** Null if the table has that placement. */
    @Nullable
    Rewrite placing(String name, Placement placement, @Nullable String shardKey) throws SQLException {
        TableDefinition table = definition(name);
        TableRule old = layout.schema().rule(name);
        TableColumn column = shardKey == null ? null : table.column(shardKey);
        if (shardKey != null && column == null) {
            throw JobErrors.failure("Table %s has no column %s. It has: %s."
                    .formatted(
                            name,
                            shardKey,
                            table.columns().stream().map(TableColumn::name).collect(Collectors.joining(", "))));
        }
        String key = column == null ? null : column.name();
        TableRule base = old != null
                ? old
                : new RuleStore(home(), catalog.names())
                        .retired(layout.schema().defaults().fold(name));
        TableRule rule = placement == Placement.HOME
                ? null
                : base == null ? new TableRule(key, false).asDerived() : base.withKey(key);
        if ((old == null || rule == null) ? Objects.equals(old, rule) : old.placesLike(rule)) {
            return null;
        }
        TableVersion before = TableVersion.read(home(), layout.home().schema(), table, old);
        Rewrite rewrite = new Rewrite(
                before,
                before.under(rule),
                table.columns().stream().collect(Collectors.toMap(TableColumn::name, TableColumn::name)),
                SETTINGS,
                RuleEdits.NONE.and(layout.schema(), name, rule, List.of()),
                List.of(),
                KeyChecks.NONE,
                Set.of(Rewrite.Trait.MOVES_ROWS, Rewrite.Trait.AFFECTS_IDS));
        return checked(rewrite, table);
    }

    /** Refuses if the table has changed since. */
    Rewrite reversing(Rewrite made, Job job) throws SQLException {
        TableDefinition table = definition(made.after().name());
        TableVersion now = TableVersion.read(
                home(), layout.home().schema(), table, layout.schema().rule(table.name()));
        boolean renames = made.tables().size() > 1;
        if (!CreateText.of(now.create()).equals(CreateText.of(made.after().create()))
                || !clausesOf(made.after()).containsAll(clausesOf(now))
                || now.placement() != made.after().placement()
                || (renames
                        && new TableReader(home(), layout.home().schema())
                                .exists(made.before().name()))) {
            throw JobErrors.failure("Cannot undo %s: %s has been changed since. Take that change back first."
                    .formatted(job.title(), table.name()));
        }
        Map<String, String> sources = new HashMap<>();
        made.sourceColumns().forEach((heir, source) -> sources.put(source, heir));
        RuleEdits rules = RuleEdits.NONE;
        for (RuleEdits.Edit edit : made.rules().edits()) {
            List<String> indexes = renames
                            && !edit.table().equals(layout.schema().defaults().fold(table.name()))
                    ? new GlobalIndexStore(home(), catalog.names())
                            .of(table.name()).stream().map(GlobalIndex::name).toList()
                    : List.of();
            rules = rules.and(layout.schema(), edit.table(), ruleBack(edit), indexes);
        }
        TableVersion old = made.before();
        List<String> unkept = old.keys().stream()
                .filter(key -> now.keys().stream().noneMatch(kept -> keeps(kept, key, sources)))
                .map(ForeignKey::name)
                .toList();
        Set<Rewrite.Trait> traits = EnumSet.of(Rewrite.Trait.AFFECTS_IDS);
        traits.addAll(made.has(Rewrite.Trait.MOVES_ROWS) ? Set.of(Rewrite.Trait.MOVES_ROWS) : Set.of());
        Rewrite back = new Rewrite(
                now,
                old.under(rules.appliedTo(layout.schema()).rule(old.name())),
                sources,
                made.settings() + "," + SETTINGS.substring("SET".length()),
                rules,
                made.keptKeys(),
                new KeyChecks(List.of(), unkept),
                traits);
        return checked(back, table);
    }

    /** What the settings have amended since stays. */
    private @Nullable TableRule ruleBack(RuleEdits.Edit edit) {
        TableRule now = layout.schema().rule(edit.table());
        TableRule old = edit.before();
        return old == null || now == null ? old : now.withKey(old.shardKey());
    }

    private static List<String> clausesOf(TableVersion table) {
        return table.keys().stream().map(ShardText::clauseOf).toList();
    }

    /** Whether the rows obey an old foreign key because they obey a present one. */
    private static boolean keeps(ForeignKey present, ForeignKey old, Map<String, String> sources) {
        return (present.parentTable().equals(old.parentTable())
                        && present.parentColumns().equals(old.parentColumns()))
                && present.columns()
                        .equals(old.columns().stream().map(sources::get).toList());
    }

    List<String> lossesOfReversing(Rewrite made) throws SQLException {
        List<String> losses = new ArrayList<>();
        for (String column : CreateText.of(made.before().create()).storedColumns()) {
            if (!made.sourceColumns().containsValue(column)) {
                losses.add(
                        made.has(Rewrite.Trait.MADE_IN_PLACE)
                                ? "The values of column %s cannot come back: MySQL dropped it in place. Every row gets its default."
                                        .formatted(column)
                                : "Column %s has no values for the rows that were written since it was dropped. Those get its default."
                                        .formatted(column));
            }
        }
        for (String column : CreateText.of(made.after().create()).storedColumns()) {
            if (!made.sourceColumns().containsKey(column)) {
                losses.add("Column %s goes, with its values. Undoing the undo brings them back.".formatted(column));
            }
        }
        return losses;
    }

    /** Tries the result on empty copies, and adds the unique keys that the rows must be checked against. */
    private Rewrite checked(Rewrite rewrite, TableDefinition table) throws SQLException {
        Schema planned = rewrite.rules().appliedTo(layout.schema());
        TableVersion after = rewrite.after();
        new TableStock(servers, layout, table.name()).requireKeysOnlyWithin(table);
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), SETTINGS)) {
            TableReader live = new TableReader(home(), layout.home().schema());
            Set<String> relatives = Scratch.withRelatives(live, List.of(table.name()));
            after.keys().forEach(key -> relatives.add(key.parentTable()));
            scratch.fill(relatives);
            KeptKeys keys = new KeptKeys(home(), scratch.schema());
            List<ForeignKey> attached = new ArrayList<>(after.keys());
            for (ForeignKey key : table.referencedBy()) {
                if (!key.table().equals(table.name())) {
                    keys.drop(key);
                    attached.add(rewrite.following(key));
                }
            }
            scratch.run(TableReader.PLAIN_SESSION, "DROP TABLE " + Quote.name(table.name()));
            scratch.run(TableReader.PLAIN_SESSION, after.create());
            for (ForeignKey key : attached) {
                keys.add(key);
            }
            TableDefinition result = scratch.definition(after.name());
            scratch.check(planned, result);
            Table described = scratch.table(catalog, planned, result);
            ProgramCheck.requireRunnable(catalog, planned, described);
            return rewrite.checking(
                    new KeyChecks(unproven(rewrite, described), rewrite.checks().foreignKeys()));
        }
    }

    private List<String> unproven(Rewrite rewrite, Table result) {
        TableRule rule = rewrite.before().rule();
        boolean proven = rewrite.keepsDefinition() && (rule == null || !rule.uniquePerShard());
        return result.globalKeys().stream()
                .filter(key -> key.unique() && !proven && !rewrite.keptKeys().contains(key.name()))
                .map(GlobalKey::name)
                .toList();
    }

    private TableDefinition definition(String name) throws SQLException {
        TableDefinition table = new TableReader(home(), layout.home().schema()).read(name);
        if (table == null || table.engine() == null) {
            throw JobErrors.failure("%s has no table %s. SHOW TABLES lists them."
                    .formatted(layout.schema().database(), name));
        }
        return table;
    }

    private Connection home() throws SQLException {
        return servers.on(layout.home().replicaSet());
    }
}
