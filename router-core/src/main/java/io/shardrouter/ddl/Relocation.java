package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.RowCopy;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Makes an {@code ALTER TABLE} after which rows belong elsewhere, or which numbers them: home gathers the rows and runs
 * the statement as one MySQL would, and the shards then get the table anew. The table is held throughout.
 *
 * <p>Either the shards or home have all rows at any moment, and the journal says which, so each stage can be repeated.
 * Until home has run the statement, the shards are as they were.
 */
record Relocation(
        Catalog catalog,
        CatalogLock lock,
        Layout layout,
        PrimaryConnections servers,
        Steps steps,
        Change change,
        Consumer<CrashPoint> crashPoints) {
    private static final String SPREAD = "~spread";
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(30);

    DdlOutcome run() throws SQLException {
        Schema after = change.rules().appliedTo(layout.schema());
        DdlOutcome answer = DdlOutcome.NONE;
        if (!steps.isPassed(SPREAD)) {
            if (shards().stream().anyMatch(steps::endedBeforePromotion)) {
                throw new SQLException(
                        "A promotion has lost the rows that this change moved to home's replica set."
                                + " Give its primary the transactions that it lacks, from the old primary or its binlog.",
                        "HY000");
            }
            if (!steps.isBegun(layout.home())) {
                gather();
            }
            answer = steps.apply(layout.home());
            crashPoints.accept(CrashPoint.HOME_CHANGED);
            // Home is about to be alone in having the rows.
            catalog.requireReplica(lock, REPLICA_WAIT, () -> {});
            servers.forEach(shards(), shard -> runPlainly(shard, "DROP TABLE IF EXISTS " + Quote.name(table())));
            crashPoints.accept(CrashPoint.TABLE_COPIED);
            if (after.rule(table()) != null) {
                spread(after);
            }
            steps.pass(SPREAD);
            crashPoints.accept(CrashPoint.SHARDS_CHANGED);
        }
        // Clients are about to write, after which the shards must not be filled again.
        catalog.requireReplica(lock, REPLICA_WAIT, () -> {});
        if (after.rule(table()) != null) {
            catalog.awaitReadableReplicas(() -> {});
            emptyHome();
        }
        return answer;
    }

    private void gather() throws SQLException {
        emptyHome();
        Connection home = lock.connection();
        TableDefinition definition = definition();
        long room = catalog.limits().maxGather();
        long next = 1;
        Sql.execute(home, RowCopy.SESSION);
        for (Shard shard : shards()) {
            String shown = new TableReader(servers.at(shard, TableReader.PLAIN_SESSION), shard.schema())
                    .createStatement(table());
            next = Unsigned.max(next, TableReader.counterOf(String.valueOf(shown)));
            room -= new RowCopy(servers.at(shard, RowCopy.SESSION), shard.schema(), definition)
                    .to(new RowCopy.Target(home, layout.home().schema()), "", room);
            if (room < 0) {
                throw Refusal.of(
                                ("This change needs all rows of %s in one MySQL, and they exceed limits.max-gather. Raise"
                                                + " that, or copy the rows to a new table and swap the two.")
                                        .formatted(table()))
                        .toSqlException();
            }
        }
        if (next != 1) {
            // The ids of deleted rows do not come again.
            runPlainly(
                    layout.home(),
                    "ALTER TABLE " + Quote.name(table()) + " AUTO_INCREMENT = " + Long.toUnsignedString(next));
        }
    }

    private void spread(Schema after) throws SQLException {
        TableDefinition definition = definition();
        String schema = layout.home().schema();
        Connection home = servers.at(layout.home(), TableReader.PLAIN_SESSION);
        String create = ShardText.of(exactText(home, schema, definition), definition, after::rule);
        Table table = catalog.describe(home, schema, definition, after.rule(table()), List.of());
        Map<Shard, RowCopy.Target> targets = new ConcurrentHashMap<>();
        servers.forEach(shards(), location -> {
            runPlainly(location, create);
            targets.put((Shard) location, new RowCopy.Target(servers.at(location, RowCopy.SESSION), location.schema()));
        });
        Sql.execute(lock.connection(), RowCopy.SESSION);
        new RowCopy(lock.connection(), schema, definition).spread(table, layout.shards(), targets);
    }

    /** Refuses a table whose text MySQL cannot print. */
    static String exactText(Connection home, String schema, TableDefinition table) throws SQLException {
        List<String> problems = new ArrayList<>();
        String text = new ExactDefinition(home, schema, schema, table)
                .from(Objects.requireNonNull(new TableReader(home, schema).createStatement(table.name())), problems);
        if (!problems.isEmpty()) {
            throw Refusal.of(problems.get(0)).toSqlException();
        }
        return text;
    }

    /** Call it only while the shards have all rows. */
    void emptyHome() throws SQLException {
        if (new TableReader(
                        servers.on(layout.home().replicaSet()), layout.home().schema())
                .hasRow(table(), "TRUE")) {
            runPlainly(layout.home(), "TRUNCATE TABLE " + Quote.name(table()));
        }
    }

    private void runPlainly(Location location, String statement) throws SQLException {
        servers.at(location, TableReader.PLAIN_SESSION);
        servers.run(location, statement);
    }

    private TableDefinition definition() throws SQLException {
        TableReader home = new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
        return Objects.requireNonNull(home.read(table()), table());
    }

    private String table() {
        return change.tables().get(0);
    }

    private List<Shard> shards() {
        return layout.shards().shards();
    }
}
