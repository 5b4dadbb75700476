package io.shardrouter.catalog;

import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The tables of a new catalog. Any change to them needs one of the {@link Migrations}, which leads to the same. */
final class CatalogFormat {
    private static final String OPTIONS = " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";

    private static final List<String> TABLES = List.of(
            """
            replica_sets (
              name VARCHAR(64) PRIMARY KEY,
              number INT NOT NULL DEFAULT 0)""",
            """
            servers (
              host VARCHAR(255) NOT NULL,
              port INT NOT NULL,
              replica_set VARCHAR(64) NOT NULL,
              zone VARCHAR(255),
              PRIMARY KEY (replica_set, host, port))""",
            """
            shards (
              name VARCHAR(64) PRIMARY KEY,
              first_hash BIGINT UNSIGNED NOT NULL,
              last_hash BIGINT UNSIGNED NOT NULL,
              replica_set VARCHAR(64) NOT NULL,
              schema_name VARCHAR(64) NOT NULL UNIQUE,
              state VARCHAR(16) NOT NULL DEFAULT 'serving',
              since_map_version BIGINT NOT NULL DEFAULT 1,
              drop_at DATETIME(3),
              KEY (drop_at))""",
            """
            table_rules (
              table_name VARCHAR(64) PRIMARY KEY,
              shard_key VARCHAR(64),
              unique_per_shard BOOL NOT NULL,
              key_column VARCHAR(64),
                global_indexes TEXT,
                indexes_due BOOL NOT NULL DEFAULT TRUE,
                derived BOOL NOT NULL DEFAULT FALSE,
                former_keys TEXT)""",
            """
            sequences (
              table_name VARCHAR(64) PRIMARY KEY,
              epoch BIGINT NOT NULL,
              reserved BIGINT UNSIGNED NOT NULL,
              highest_explicit BIGINT UNSIGNED NOT NULL DEFAULT 0,
              used_in_epoch BOOL NOT NULL DEFAULT FALSE)""",
            """
            schema_changes (
              id BIGINT PRIMARY KEY AUTO_INCREMENT,
              state VARCHAR(16) NOT NULL,
              kind VARCHAR(16) NOT NULL,
              home_first BOOL NOT NULL,
              home_statement LONGTEXT NOT NULL,
              shard_statement LONGTEXT NOT NULL,
              undo_statement LONGTEXT,
              settings TEXT NOT NULL,
              error TEXT,
              started_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
                shard_undo_statement LONGTEXT,
                checks TEXT,
                checkpoint MEDIUMTEXT,
                rules MEDIUMTEXT)""",
            """
            schema_change_tables (
              change_id BIGINT NOT NULL,
              table_name VARCHAR(64) NOT NULL,
              restarts_ids BOOL NOT NULL,
              PRIMARY KEY (change_id, table_name))""",
            """
            schema_change_steps (
              change_id BIGINT NOT NULL,
              schema_name VARCHAR(64) NOT NULL,
              digest_before CHAR(64) NOT NULL,
              done BOOL NOT NULL DEFAULT FALSE,
              PRIMARY KEY (change_id, schema_name))""",
            GlobalIndexStore.TABLE,
            RepeatedIds.TABLE,
            ReplacedTables.TABLE,
            CutOverStore.TABLE,
            JobTables.JOBS,
            JobTables.SHARDS,
            JobTables.VALUES,
            // Last, so that whoever finds this table finds them all.
            """
            state (
              singleton BOOL PRIMARY KEY DEFAULT TRUE CHECK (singleton = TRUE),
              format_version INT NOT NULL,
              catalog_id CHAR(16) NOT NULL,
              home_replica_set VARCHAR(64) NOT NULL,
              ready BOOL NOT NULL DEFAULT FALSE,
              schema_version BIGINT NOT NULL DEFAULT 1,
              map_version BIGINT NOT NULL DEFAULT 1,
              servers_version BIGINT NOT NULL DEFAULT 1,
              sequences_version BIGINT NOT NULL DEFAULT 1,
              next_shard_number BIGINT NOT NULL,
              last_change BIGINT NOT NULL DEFAULT 0,
              compared_on CHAR(36) NOT NULL DEFAULT '')""");

    private static final String DECISIONS = """
            decisions (
              xid VARBINARY(64) PRIMARY KEY,
              committed BOOL NOT NULL,
              participants VARCHAR(2000) NOT NULL DEFAULT '',
              decided_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3))""";

    private CatalogFormat() {}

    static void createCatalog(Connection home, PhysicalNames names) throws SQLException {
        createSchema(home, names.catalog(), "utf8mb4_bin");
        for (String table : TABLES) {
            createTable(home, names.catalog(), table);
        }
    }

    /** What every replica set has, with or without shards. */
    static void createReplicaSet(Connection primary, PhysicalNames names, String collation) throws SQLException {
        createSchema(primary, names.database(), collation);
        createSchema(primary, names.commits(), collation);
        createTable(primary, names.commits(), DECISIONS);
        SnapshotTables.create(primary, names);
    }

    static void createSchema(Connection connection, String schema, String collation) throws SQLException {
        Sql.execute(
                connection, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(schema) + " COLLATE " + Quote.name(collation));
    }

    static void createTable(Connection connection, String schema, String table) throws SQLException {
        Sql.execute(connection, "CREATE TABLE IF NOT EXISTS " + Quote.name(schema) + "." + table + OPTIONS);
    }
}
