package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.ddl.keys.Attempts;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.rewrite.Attachments;
import io.shardrouter.ddl.rewrite.KeptKeys;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableVersion;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobErrors;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Works out how the rows that a {@code DROP} or {@code TRUNCATE} has kept come back, or why they cannot. It changes nothing. */
record RestorePlanner(Catalog catalog, Layout layout, PrimaryConnections servers, Job job, List<Rewrite> made) {
    private static final String SETTINGS = "SET lock_wait_timeout = " + PrimaryConnections.LOCK_WAIT_SECONDS;

    /** Whether the kept tables themselves can return, since each has just the rows of one present location. */
    boolean needsNoCopy() {
        return job.kind() == Job.Kind.DROP
                && made.stream()
                        .allMatch(it -> it.before().locations(layout).stream()
                                .allMatch(location -> it.kept().matching(location) != null));
    }

    List<Rewrite> plan() throws SQLException {
        if (made.size() > 1 && !needsNoCopy()) {
            throw refusal(
                    "it dropped several tables, and the shards have changed since. Undo those splits, merges and moves first");
        }
        List<Rewrite> back = new ArrayList<>();
        for (Rewrite rewrite : made) {
            requireKept(rewrite);
            back.add(job.kind() == Job.Kind.DROP ? recreating(rewrite) : refilling(rewrite));
        }
        if (job.kind() == Job.Kind.DROP) {
            tryOut(back);
        }
        return back;
    }

    private void requireKept(Rewrite rewrite) throws SQLException {
        for (Location kept : rewrite.kept().locations()) {
            if (!new TableReader(servers.on(kept.replicaSet()), kept.schema())
                    .exists(rewrite.before().name())) {
                throw refusal("replica set %s no longer has the rows that were kept of %s"
                        .formatted(kept.replicaSet(), rewrite.before().name()));
            }
        }
    }

    private Rewrite recreating(Rewrite drop) throws SQLException {
        TableVersion old = drop.before();
        if (live().exists(old.name())) {
            throw refusal("the name %s is taken. Rename or drop that table first".formatted(old.name()));
        }
        TableRule listed = layout.schema().rule(old.name());
        TableRule former = old.rule();
        if (listed != null && (former == null || !former.placesLike(listed))) {
            throw refusal("the settings have placed %s otherwise since".formatted(old.name()));
        }
        for (ForeignKey key : old.keys()) {
            if (!comesBack(key.parentTable()) && !live().exists(key.parentTable())) {
                throw refusal(
                        "%s, a parent of %s, is gone. Bring that back first: shard-router jobs lists what can be undone"
                                .formatted(key.parentTable(), old.name()));
            }
        }
        return restoring(drop, old.absent().under(listed), old.under(listed == null ? former : listed));
    }

    private Rewrite refilling(Rewrite truncate) throws SQLException {
        TableVersion old = truncate.before();
        TableDefinition table = live().read(old.name());
        if (table == null || table.engine() == null) {
            throw refusal("there is no table %s any more. Bring it back under that name first".formatted(old.name()));
        }
        new TableStock(servers, layout, table.name()).requireKeysOnlyWithin(table);
        TableVersion now = TableVersion.read(
                home(), layout.home().schema(), table, layout.schema().rule(old.name()));
        if (!CreateText.of(now.create()).equals(CreateText.of(old.create())) || now.placement() != old.placement()) {
            throw refusal("%s has been changed since. Take that change back first".formatted(old.name()));
        }
        return restoring(truncate, now, now);
    }

    private Rewrite restoring(Rewrite removal, TableVersion before, TableVersion after) throws SQLException {
        long nextId = 1;
        for (Location kept : removal.kept().locations()) {
            Connection primary = servers.on(kept.replicaSet());
            Sql.execute(primary, TableReader.PLAIN_SESSION);
            nextId = Unsigned.max(
                    nextId,
                    TableReader.counterOf(
                            String.valueOf(new TableReader(primary, kept.schema()).createStatement(after.name()))));
        }
        List<String> unique = kept(removal, after).globalKeys().stream()
                .filter(key -> before.exists() && key.unique())
                .map(GlobalKey::name)
                .toList();
        // Tables that went together have all their parents among themselves.
        List<String> foreign = after.keys().stream()
                .filter(key -> !comesBack(key.parentTable()))
                .map(ForeignKey::name)
                .toList();
        return new Rewrite(
                before,
                after.countingFrom(nextId),
                Map.of(),
                SETTINGS,
                RuleEdits.NONE.and(layout.schema(), after.name(), after.rule(), List.of()),
                List.of(),
                new KeyChecks(unique, foreign),
                Set.of(Rewrite.Trait.RESTORES, Rewrite.Trait.MOVES_ROWS, Rewrite.Trait.AFFECTS_IDS),
                removal.kept());
    }

    /** The table as home's retired schema has it, without its foreign keys. */
    private Table kept(Rewrite rewrite, TableVersion table) throws SQLException {
        String schema =
                Objects.requireNonNull(rewrite.kept().matching(layout.home())).schema();
        return catalog.describe(
                home(),
                schema,
                Objects.requireNonNull(new TableReader(home(), schema).read(table.name())),
                table.rule(),
                List.of());
    }

    /** Error 1452 if a kept row has lost its parent. Only if {@linkplain #needsNoCopy no copy} is needed. */
    void requireParents(Rewrite back) throws SQLException {
        try (Attempts attempts = Attempts.withoutWriters(servers)) {
            back.checks()
                    .requireParents(
                            attempts,
                            layout,
                            kept(back, back.after()),
                            back.after().keys(),
                            location -> Objects.requireNonNull(back.kept().matching(location)));
        }
    }

    /** On empty copies, since nothing may fail once the swap is decided. */
    private void tryOut(List<Rewrite> back) throws SQLException {
        Set<String> relatives = Scratch.withRelatives(
                live(), made.stream().map(it -> it.before().name()).toList());
        back.forEach(it -> it.after().keys().forEach(key -> relatives.add(key.parentTable())));
        Schema planned = new RuleEdits(
                        back.stream().flatMap(it -> it.rules().edits().stream()).toList())
                .appliedTo(layout.schema());
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), SETTINGS)) {
            scratch.fill(relatives);
            for (Rewrite rewrite : back) {
                scratch.run(TableReader.PLAIN_SESSION, rewrite.after().create());
            }
            for (Rewrite rewrite : back) {
                for (ForeignKey key : rewrite.after().keys()) {
                    new KeptKeys(home(), scratch.schema()).add(key);
                }
                new Attachments(List.of(), rewrite.kept().triggers()).createTriggers(home(), scratch.schema());
                requireFreeNames(rewrite, scratch);
            }
            for (Rewrite rewrite : back) {
                scratch.check(planned, scratch.definition(rewrite.after().name()));
            }
        } catch (SQLException e) {
            throw e.getErrorCode() == 0 || ErrorKind.PASSING.covers(e)
                    ? e
                    : refusal("its tables no longer fit the others. "
                            + DriverErrors.forClient(e, catalog.names()).getMessage());
        }
    }

    /** The names of constraints and triggers are unique in a whole schema. */
    private void requireFreeNames(Rewrite rewrite, Scratch scratch) throws SQLException {
        String constraints =
                "SELECT constraint_name FROM information_schema.table_constraints WHERE table_schema = ? AND constraint_type IN ('FOREIGN KEY', 'CHECK')";
        Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        taken.addAll(Sql.strings(home(), constraints, layout.home().schema()));
        for (String name : Sql.strings(
                home(),
                constraints + " AND table_name = ?",
                scratch.schema(),
                rewrite.after().name())) {
            if (taken.contains(name)) {
                throw refusal("another table has a constraint named %s now. Drop that first".formatted(name));
            }
        }
        for (Program trigger : rewrite.kept().triggers()) {
            if (Sql.string(
                            home(),
                            "SELECT 1 FROM information_schema.triggers WHERE trigger_schema = ? AND trigger_name = ?",
                            layout.home().schema(),
                            trigger.name())
                    != null) {
                throw refusal("another table has a trigger named %s now. Drop that first".formatted(trigger.name()));
            }
        }
    }

    private boolean comesBack(String table) {
        return job.tables().contains(layout.schema().defaults().fold(table));
    }

    private SQLException refusal(String reason) {
        return JobErrors.failure("Cannot undo %s: %s.".formatted(job.title(), reason.replaceFirst("\\.$", "")));
    }

    private TableReader live() throws SQLException {
        return new TableReader(home(), layout.home().schema());
    }

    private Connection home() throws SQLException {
        return servers.on(layout.home().replicaSet());
    }
}
