package io.shardrouter.ddl;

import io.shardrouter.catalog.SchemaSizes;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Asks the servers what a table holds, wherever it lies. */
record TableStock(PrimaryConnections servers, Layout layout, String table) implements Alteration.RowFinder {
    /** On one replica set. MySQL builds an index for so many bytes in about 200 ms, for which writers wait. */
    private static final long LARGE = 2 << 20;

    private static final long MANY_ROWS = 50_000;

    /** InnoDB's limit, which MySQL 9.1 has raised. */
    private static final int ROW_VERSIONS = 64;

    @Override
    public boolean any(String condition) throws SQLException {
        for (Location location : owners()) {
            if (new TableReader(servers.on(location.replicaSet()), location.schema()).hasRow(table, condition)) {
                return true;
            }
        }
        return false;
    }

    List<String> replicaSets() {
        return locations().stream().map(Location::replicaSet).distinct().toList();
    }

    /** Rows are counted too, since the statistics miss those of the last seconds. */
    boolean isLarge() throws SQLException {
        if (bytesBySet(locations()).values().stream().anyMatch(bytes -> bytes > LARGE)) {
            return true;
        }
        Map<String, Long> rows = new HashMap<>();
        for (Location location : locations()) {
            if (rows.merge(location.replicaSet(), rowsAt(location, MANY_ROWS), Long::sum) >= MANY_ROWS) {
                return true;
            }
        }
        return false;
    }

    /** Of a table that is not large. */
    long rows() throws SQLException {
        long rows = 0;
        for (Location location : owners()) {
            rows += rowsAt(location, Long.MAX_VALUE);
        }
        return rows;
    }

    private long rowsAt(Location location, long most) throws SQLException {
        String sql = "SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %s) AS counted"
                .formatted(Quote.name(location.schema(), table), most);
        return Long.parseLong(
                Sql.strings(servers.on(location.replicaSet()), sql).get(0));
    }

    private List<? extends Location> owners() {
        return Placement.of(layout.schema().rule(table)) == Placement.SHARDED
                ? layout.shards().shards()
                : List.of(layout.home());
    }

    /** By InnoDB's statistics, with the indexes. */
    Map<String, Long> bytesBySet(List<? extends Location> locations) throws SQLException {
        Map<String, Long> bytes = new HashMap<>();
        for (Location location : locations) {
            Connection primary = servers.on(location.replicaSet());
            Sql.execute(primary, "SET information_schema_stats_expiry = 0");
            String sql =
                    "SELECT data_length + index_length FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
            Sql.list(primary, sql, row -> row.getLong(1), location.schema(), table)
                    .forEach(size -> bytes.merge(location.replicaSet(), size, Long::sum));
        }
        return bytes;
    }

    /** Home's copy has had every instant change that a shard has. False if the account may not see that. */
    boolean hasNoInstantChangeLeft() throws SQLException {
        return SchemaSizes.rowVersions(home(), layout.home().schema(), table) >= ROW_VERSIONS;
    }

    /** Whether a swap would leave nothing behind: not so for other engines, or with foreign keys to or from other databases. */
    boolean canBeCopied(TableDefinition definition) throws SQLException {
        return "InnoDB".equalsIgnoreCase(definition.engine()) && hasKeysOnlyWithin(definition);
    }

    /** Whether no foreign key ties it to another database. */
    boolean hasKeysOnlyWithin(TableDefinition definition) throws SQLException {
        return keyToOutside(definition) == null && outsideChild() == null;
    }

    /** For a copy that keeps the table's foreign keys. A job stores them without their parents' database. */
    void requireKeysOnlyWithin(TableDefinition definition) throws SQLException {
        ForeignKey key = keyToOutside(definition);
        if (key != null) {
            throw Refusal.of(
                    "The foreign key %s of %s leads to another database, which a copy cannot keep. Drop that key first."
                            .formatted(key.name(), table));
        }
        requireNoOutsideChild();
    }

    private @Nullable ForeignKey keyToOutside(TableDefinition definition) {
        return definition.foreignKeys().stream()
                .filter(key ->
                        !key.parentSchema().equalsIgnoreCase(layout.home().schema()))
                .findFirst()
                .orElse(null);
    }

    void requireNoOutsideChild() throws SQLException {
        String child = outsideChild();
        if (child != null) {
            throw Refusal.of(
                    "%s has a foreign key to %s from another database, which a copy would lose. Drop that key first."
                            .formatted(child, table));
        }
    }

    private @Nullable String outsideChild() throws SQLException {
        String sql = """
                SELECT CONCAT(constraint_schema, '.', table_name) FROM information_schema.referential_constraints
                WHERE unique_constraint_catalog = 'def' AND unique_constraint_schema = ? AND referenced_table_name = ?
                  AND constraint_schema <> unique_constraint_schema""";
        return Sql.string(home(), sql, layout.home().schema(), table);
    }

    private List<Location> locations() {
        return layout.schema().rule(table) == null ? List.of(layout.home()) : layout.locations();
    }

    private Connection home() throws SQLException {
        return servers.on(layout.home().replicaSet());
    }
}
