package io.shardrouter.job;

import io.shardrouter.catalog.Privileged;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Units;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Room that a server's new rows need. No statement gives a disk's free space, so it is known in three ways only. Trying to
 * reserve it is no fourth: a preallocation that fails has filled the disk for a moment, and fails other clients' writes.
 *
 * @param id equal for servers that share it
 * @param copies how often a copied row is written there: to its table, to the binary log, or both
 * @param origin how we know, for a message
 */
record Disk(String id, long total, long free, int copies, String origin) {
    private static final String SYSTEM_TABLESPACE = """
   SELECT SUM(IFNULL(maximum_size, total_extents * extent_size)), SUM(total_extents * extent_size), MAX(data_free)
   FROM information_schema.files WHERE tablespace_name = 'innodb_system' AND NOT @@GLOBAL.innodb_file_per_table
   HAVING COUNT(maximum_size) > 0""";

    /** Empty if nothing is known. {@code stated} is the size in the settings, or 0. */
    static List<Disk> of(Server server, Connection connection, long stated) throws SQLException {
        List<Disk> disks = new ArrayList<>(onThisHost(connection));
        disks.addAll(Privileged.list(
                connection,
                SYSTEM_TABLESPACE,
                row -> new Disk(
                        server + " system",
                        row.getLong(1),
                        row.getLong(1) - row.getLong(2) + row.getLong(3),
                        1,
                        "within the maximum in innodb_data_file_path")));
        if (stated > 0) {
            disks.add(new Disk(
                    server + " stated",
                    stated,
                    Math.max(0, stated - used(connection)),
                    2,
                    "of the " + Units.formatSize(stated) + " that the settings state"));
        }
        return disks;
    }

    /** A server with this host's name, whose folders are here too, is taken to run here. */
    private static List<Disk> onThisHost(Connection connection) throws SQLException {
        List<String> said = Sql.list(
                        connection,
                        "SELECT @@hostname, @@datadir, IFNULL(@@log_bin_basename, '')",
                        row -> List.of(row.getString(1), row.getString(2), row.getString(3)))
                .get(0);
        if (!ManagementFactory.getRuntimeMXBean().getName().endsWith("@" + said.get(0))) {
            return List.of();
        }
        List<Disk> disks = new ArrayList<>();
        for (File folder : Arrays.asList(new File(said.get(1)), new File(said.get(2)).getParentFile())) {
            if (folder != null && folder.isDirectory()) {
                try {
                    FileStore store = Files.getFileStore(folder.toPath());
                    disks.add(new Disk(
                            store.toString(),
                            store.getTotalSpace(),
                            store.getUsableSpace(),
                            1,
                            "on the file system of " + folder));
                } catch (IOException e) {
                    // As for a server on another host.
                    return List.of();
                }
            }
        }
        return disks;
    }

    /** Without PROCESS, the account sees only its own tables' statistics. */
    private static long used(Connection connection) throws SQLException {
        Sql.execute(connection, "SET SESSION information_schema_stats_expiry = 0");
        long files = sum(connection, "SELECT SUM(file_size) FROM information_schema.innodb_tablespaces", 1);
        long tables = files > 0
                ? files
                : sum(
                        connection,
                        "SELECT SUM(data_length + index_length + IF(data_free < data_length, data_free, 0)) FROM information_schema.tables",
                        1);
        return tables
                + sum(connection, "SELECT @@innodb_redo_log_capacity", 1)
                + sum(connection, "SHOW BINARY LOGS", 2);
    }

    private static long sum(Connection connection, String sql, int column) throws SQLException {
        return Privileged.list(connection, sql, row -> row.getLong(column)).stream()
                .mapToLong(Long::longValue)
                .sum();
    }
}
