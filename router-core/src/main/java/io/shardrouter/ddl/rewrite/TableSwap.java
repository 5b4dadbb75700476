package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.copy.HelperColumns;
import io.shardrouter.ddl.keys.Primaries;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Puts a job's shadow tables in the place of the old ones, while routers hold the table and its relatives. Each step looks
 * at what is left to do, so any router can repeat all of it after a crash.
 */
public final class TableSwap {
    private final Primaries servers;
    private final JobSchemas schemas;
    private final Rewrite rewrite;
    private final Layout layout;
    private final Attachments attachments;
    private final Consumer<CrashPoint> crashPoints;

    public TableSwap(Primaries servers, JobSchemas schemas, Attachments attachments, Consumer<CrashPoint> crashPoints) {
        this.servers = servers;
        this.schemas = schemas;
        this.rewrite = schemas.rewrite();
        this.layout = schemas.layout();
        this.attachments = attachments;
        this.crashPoints = crashPoints;
    }

    /** It ends the connections' table locks. The shards' foreign keys and triggers are left to follow home's. */
    public void run(String settings) throws SQLException {
        List<Location> locations = rewrite.locations(layout);
        Map<String, List<Location>> bySet = locations.stream().collect(Collectors.groupingBy(Location::replicaSet));
        servers.forEach(
                bySet.values().stream().map(ofSet -> ofSet.get(0)).toList(),
                first -> rename(
                        servers.on(first.replicaSet()),
                        Objects.requireNonNull(bySet.get(first.replicaSet())),
                        settings));
        crashPoints.accept(CrashPoint.SHARDS_CHANGED);
        if (!rewrite.before().keys().isEmpty() || !attachments.keys().isEmpty()) {
            servers.forEach(rewrite.before().locations(layout), this::detach);
        }
        if (!rewrite.has(Rewrite.Trait.SETS_COUNTER) && rewrite.after().create().contains(" AUTO_INCREMENT")) {
            carryCounters();
        }
        Connection home = servers.on(layout.home().replicaSet());
        for (ForeignKey key : attachments.keys()) {
            new KeptKeys(home, layout.home().schema()).add(key);
        }
        attachments.createTriggers(home, layout.home().schema());
        crashPoints.accept(CrashPoint.HOME_CHANGED);
    }

    private void rename(Connection primary, List<Location> locations, String settings) throws SQLException {
        Sql.execute(primary, settings);
        String old = rewrite.before().name();
        List<String> pairs = new ArrayList<>();
        List<Location> leaving = new ArrayList<>();
        for (Location location : locations) {
            String shadow = schemas.shadowOf(location).schema();
            String retired = schemas.retiredOf(location).schema();
            String fresh = schemas.shadowTable(location);
            boolean drops = !rewrite.after().exists();
            // Writers wait, and this costs a tenth of a look into information_schema.
            String shadowText = drops ? null : new TableReader(primary, shadow).createStatement(fresh);
            boolean pending = drops
                    ? schemas.areThere(primary, location)
                            && !new TableReader(primary, retired).exists(old)
                            && new TableReader(primary, location.schema()).exists(old)
                    : shadowText != null && !hasSwapped(primary, location);
            if (!pending) {
                continue;
            }
            if (shadowText != null && HelperColumns.mayBeIn(shadowText)) {
                HelperColumns.drop(primary, shadow, fresh);
            }
            if (schemas.hasOld(location)) {
                leaving.add(location);
                pairs.add(Quote.name(location.schema(), old) + " TO " + Quote.name(retired, old));
            }
            if (!drops) {
                pairs.add(Quote.name(shadow, fresh) + " TO "
                        + Quote.name(schemas.hasNew(location) ? location.schema() : retired, fresh));
            }
        }
        if (!pairs.isEmpty()) {
            crashPoints.accept(CrashPoint.STEP_BEGUN);
            Sql.execute(primary, TableReader.PLAIN_SESSION);
            renameShedding(primary, "RENAME TABLE " + String.join(", ", pairs), leaving);
            crashPoints.accept(CrashPoint.STEP_APPLIED);
        }
        Sql.execute(primary, "UNLOCK TABLES");
        crashPoints.accept(CrashPoint.STEP_RECORDED);
    }

    /** MySQL moves no table with triggers to another schema. Few have any, so they are looked for only when it says so. */
    private void renameShedding(Connection primary, String rename, List<Location> leaving) throws SQLException {
        try {
            Sql.execute(primary, rename);
        } catch (SQLException e) {
            if (!ErrorCode.TRG_IN_WRONG_SCHEMA.is(e)) {
                throw e;
            }
            for (Location location : leaving) {
                Attachments.dropTriggers(
                        primary, location.schema(), rewrite.before().name());
            }
            Sql.execute(primary, rename);
        }
    }

    /** A runner that had frozen can make a shadow again after the swap. */
    private boolean hasSwapped(Connection primary, Location location) throws SQLException {
        return schemas.hasOld(location)
                ? new TableReader(primary, schemas.retiredOf(location).schema())
                        .exists(rewrite.before().name())
                : new TableReader(primary, (schemas.hasNew(location) ? location : schemas.retiredOf(location)).schema())
                        .exists(schemas.shadowTable(location));
    }

    /** The old table has taken its foreign keys along, and those of its children. */
    private void detach(Location location) throws SQLException {
        Connection primary = servers.on(location.replicaSet());
        String retired = schemas.retiredOf(location).schema();
        String own = """
                SELECT table_schema, table_name, constraint_name FROM information_schema.table_constraints
                WHERE table_schema = ? AND table_name = ? AND constraint_type = 'FOREIGN KEY'""";
        String ofChildren = """
                SELECT constraint_schema, table_name, constraint_name FROM information_schema.referential_constraints
                WHERE unique_constraint_catalog = 'def' AND unique_constraint_schema = ? AND referenced_table_name = ?""";
        for (String keys : List.of(own, ofChildren)) {
            for (String drop : Sql.list(
                    primary,
                    keys,
                    row -> "ALTER TABLE %s DROP FOREIGN KEY %s"
                            .formatted(Quote.name(row.getString(1), row.getString(2)), Quote.name(row.getString(3))),
                    retired,
                    rewrite.before().name())) {
                Sql.execute(primary, TableReader.PLAIN_SESSION);
                Sql.execute(primary, drop);
            }
        }
    }

    /** So that the ids of deleted rows do not come again. Home's counter stands for all shards once rows have moved. */
    private void carryCounters() throws SQLException {
        AtomicLong highest = new AtomicLong(1);
        servers.forEach(rewrite.before().locations(layout), location -> {
            long old = counter(schemas.retiredOf(location), rewrite.before().name());
            highest.accumulateAndGet(old, Unsigned::max);
            if (!rewrite.has(Rewrite.Trait.MOVES_ROWS)) {
                raiseCounter(location, old);
            }
        });
        if (rewrite.has(Rewrite.Trait.MOVES_ROWS)) {
            raiseCounter(layout.home(), highest.get());
        }
    }

    private long counter(Location location, String table) throws SQLException {
        return TableReader.counterOf(String.valueOf(
                new TableReader(servers.on(location.replicaSet()), location.schema()).createStatement(table)));
    }

    private void raiseCounter(Location location, long next) throws SQLException {
        String table = rewrite.after().name();
        if (Long.compareUnsigned(next, counter(location, table)) > 0) {
            Sql.execute(
                    servers.on(location.replicaSet()),
                    "ALTER TABLE " + Quote.name(location.schema(), table) + " AUTO_INCREMENT = "
                            + Long.toUnsignedString(next));
        }
    }
}
