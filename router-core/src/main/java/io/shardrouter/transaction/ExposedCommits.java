package io.shardrouter.transaction;

import io.shardrouter.config.Server;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.CommitsTable;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Ticks;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a record of the commits across replica sets that some server lacks, so that they can be named if that server is
 * promoted. It is written in the background, on every set that took part. While all replicas keep up, nothing is.
 */
public final class ExposedCommits {
    private static final Logger LOG = LoggerFactory.getLogger(ExposedCommits.class);

    /** In each set's table, and in memory. */
    private static final int MOST = 10_000;

    private static final int BATCH = 1000;

    /** The probes have shown by then that a replica which keeps up has a commit. */
    private static final long PATIENCE = Duration.ofMillis(700).toNanos();

    private static final String COLUMNS = """
            (committed_at BIGINT NOT NULL,
             xid VARCHAR(64) NOT NULL,
             word BIGINT NOT NULL,
             table_groups INT NOT NULL,
             parts MEDIUMTEXT NOT NULL,
             accepted BOOL NOT NULL DEFAULT FALSE,
             PRIMARY KEY (committed_at, xid))""";

    private final Topology topology;
    private final CommitsTable table;
    private final BlockingQueue<Pending> pending = new LinkedBlockingQueue<>(MOST);

    // Guarded by this. A set's table is trimmed at the first write, and then after each batch's worth.
    private final Map<String, Integer> written = new HashMap<>();
    private final Set<String> trimmed = new HashSet<>();

    /**
     * What a transaction did on one replica set.
     *
     * @param gtid of the transaction that holds its rows in that set's binlog
     * @param schemas those that it wrote; none if the set only kept its decision
     */
    public record Part(String replicaSet, String gtid, List<String> schemas) {
        private String text() {
            return replicaSet + "\t" + gtid + "\t" + String.join("\t", schemas);
        }

        private static Part of(String text) {
            List<String> fields = List.of(text.split("\t", -1));
            return new Part(
                    fields.get(0),
                    fields.get(1),
                    fields.stream().skip(2).filter(it -> !it.isEmpty()).toList());
        }
    }

    /** {@code word} and {@code groups} are what it left in the marks. */
    public record Entry(Instant committedAt, String xid, long word, TableGroups groups, List<Part> parts) {
        private String keySql() {
            return committedAt.toEpochMilli() + ", " + Quote.text(xid);
        }

        private String rowSql() {
            String text = parts.stream().map(Part::text).collect(Collectors.joining("\n"));
            return "(%s, %d, %d, %s)".formatted(keySql(), word, groups.bits(), Quote.text(text));
        }
    }

    private record Pending(Entry entry, long since) {}

    ExposedCommits(Topology topology, String database) {
        this.topology = topology;
        this.table = new CommitsTable(database, "exposed_commits", COLUMNS);
    }

    /** Never blocks. What finds no room stays unnamed, and the marks still show it. */
    void add(Entry entry) {
        var unused = pending.offer(new Pending(entry, Ticks.now()));
    }

    synchronized void write() {
        Map<String, List<Entry>> due = new HashMap<>();
        for (Iterator<Pending> all = pending.iterator(); all.hasNext(); ) {
            Pending next = all.next();
            List<Standbys> lacking = next.entry.parts.stream()
                    .filter(part -> !standbys(part).areEverywhere(GtidSet.parse(part.gtid)))
                    .filter(part -> topology.set(part.replicaSet).members().size() > 1)
                    .map(this::standbys)
                    .toList();
            if (lacking.isEmpty()) {
                all.remove();
            } else if (Ticks.now() - next.since > PATIENCE || lacking.stream().anyMatch(Standbys::anyIsCutOff)) {
                all.remove();
                next.entry.parts.forEach(part -> due.computeIfAbsent(part.replicaSet, set -> new ArrayList<>())
                        .add(next.entry));
            }
        }
        due.forEach(this::write);
    }

    private Standbys standbys(Part part) {
        return topology.set(part.replicaSet).standbys();
    }

    private void write(String set, List<Entry> entries) {
        Member primary = topology.set(set).primary();
        if (primary == null || primary.isSilent()) {
            return;
        }
        try (Connection connection = topology.control(primary.server())) {
            for (int from = 0; from < entries.size(); from += BATCH) {
                table.write(
                        connection,
                        entries.stream()
                                .skip(from)
                                .limit(BATCH)
                                .map(Entry::rowSql)
                                .collect(Collectors.joining(
                                        ", ",
                                        "INSERT IGNORE INTO " + table
                                                + " (committed_at, xid, word, table_groups, parts) VALUES ",
                                        "")));
            }
            if (written.merge(set, entries.size(), Integer::sum) >= BATCH || trimmed.add(set)) {
                written.remove(set);
                table.write(
                        connection,
                        "DELETE FROM %1$s WHERE committed_at < (SELECT * FROM (SELECT committed_at FROM %1$s ORDER BY committed_at DESC LIMIT 1 OFFSET %2$d) kept)"
                                .formatted(table, MOST));
            }
        } catch (SQLException e) {
            LOG.debug("Cannot record commits on replica set {}: {}", set, e.getMessage());
        }
    }

    /** Those that a set's primary has, and whose loss nobody has accepted yet. */
    public List<Entry> on(Server primary) throws SQLException {
        try (Connection connection = topology.control(primary);
                Statement statement = connection.createStatement()) {
            return table.read(
                    statement,
                    "SELECT committed_at, xid, word, table_groups, parts FROM " + table + " WHERE NOT accepted",
                    row -> new Entry(
                            Instant.ofEpochMilli(row.getLong(1)),
                            row.getString(2),
                            row.getLong(3),
                            new TableGroups(row.getInt(4)),
                            row.getString(5).lines().map(Part::of).toList()));
        }
    }

    public void accept(Server primary, List<Entry> entries) throws SQLException {
        if (!entries.isEmpty()) {
            try (Connection connection = topology.control(primary)) {
                table.write(
                        connection,
                        entries.stream()
                                .map(Entry::keySql)
                                .collect(Collectors.joining(
                                        "), (",
                                        "UPDATE " + table + " SET accepted = TRUE WHERE (committed_at, xid) IN ((",
                                        "))")));
            }
        }
    }
}
