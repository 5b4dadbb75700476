package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.HomeReplicas;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Looks for rows that break a key, on connections of its own. It reads without locks, and so holds up nobody. What looks
 * like a fault then may be a writer's work in passing, so that chunk of rows is read again with locks.
 */
public final class KeyCheck implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration SILENCE = Duration.ofMinutes(2);
    private static final int MOST_SHOWN = 5;

    private final Map<String, Connection> connections = new HashMap<>();
    private final Attempts glancing;
    private final Attempts locking;

    private interface Search {
        /** Ends with the first chunk that has a fault, and gives a sentence on it; or null. */
        @Nullable
        String run(Attempts attempts, String checkpoint, WalkPosition progress) throws SQLException;
    }

    /** Ends a walk early. */
    private static final class Stop extends SQLException {
        private static final long serialVersionUID = 1;
    }

    public KeyCheck(Topology topology, HomeReplicas.Meanwhile checkCancelled) {
        Primaries primaries = new Primaries() {
            @Override
            public Connection on(String replicaSet) throws SQLException {
                Connection connection = connections.get(replicaSet);
                if (connection == null) {
                    connection = topology.dedicated(topology.primary(replicaSet));
                    connections.put(replicaSet, connection);
                    connection.setNetworkTimeout(Runnable::run, (int) SILENCE.toMillis());
                }
                return connection;
            }

            @Override
            public void checkCancelled() throws SQLException {
                checkCancelled.run();
            }
        };
        this.glancing = Attempts.withoutWriters(primaries);
        this.locking = Attempts.besideWriters(primaries, PATIENCE);
    }

    /**
     * A sentence, with the remedy, on some values of a unique key that several shards have; or null.
     *
     * @param progress hears how far the table is clean
     */
    public @Nullable String repeats(
            Table table, GlobalKey key, ShardMap shards, String checkpoint, WalkPosition progress) throws SQLException {
        return confirmed(
                (attempts, from, clean) ->
                        firstRepeats(new RepeatedValueSearch(attempts, table, key), shards, from, clean).stream()
                                .reduce((some, next) -> some + ", " + next)
                                .map(values ->
                                        ("Key '%s.%s' has values that several shards repeat, among them %s. Change or delete all but"
                                                        + " one row of each, naming its %s too; then run CHECK TABLE %s.")
                                                .formatted(
                                                        table.name(),
                                                        key.name(),
                                                        values,
                                                        Quote.name(
                                                                table.shardKey().name()),
                                                        Quote.name(table.name())))
                                .orElse(null),
                checkpoint,
                progress);
    }

    private static Set<String> firstRepeats(
            RepeatedValueSearch search, ShardMap shards, String checkpoint, WalkPosition progress) throws SQLException {
        Set<String> values = new LinkedHashSet<>();
        try {
            search.run(
                    shards.shards(),
                    checkpoint,
                    reached -> {
                        if (!values.isEmpty()) {
                            throw new Stop();
                        }
                        progress.reached(reached);
                    },
                    value -> {
                        if (values.size() < MOST_SHOWN) {
                            values.add("'" + value.shown() + "'");
                        }
                    });
        } catch (Stop stop) {
            if (values.isEmpty()) {
                throw stop;
            }
        }
        return values;
    }

    /** A sentence, with the remedy, if some row of the child has no parent; or null. */
    public @Nullable String orphans(ForeignKey key, Table child, Table parent, Layout layout) throws SQLException {
        return confirmed(
                (attempts, from, clean) -> {
                    try {
                        new OrphanSearch(attempts, layout, key, child, parent).run(from, clean);
                        return null;
                    } catch (SQLException e) {
                        if (!ErrorCode.NO_REFERENCED_ROW_2.is(e)) {
                            throw e;
                        }
                        return ("Foreign key '%s' has rows without a parent in %s, as foreign_key_checks = 0 can leave them."
                                        + " Find them with a LEFT JOIN; then add the parents, or change or delete the rows.")
                                .formatted(key.name(), Quote.name(parent.name()));
                    }
                },
                WalkPosition.START,
                WalkPosition.UNSAVED);
    }

    private @Nullable String confirmed(Search search, String checkpoint, WalkPosition progress) throws SQLException {
        AtomicReference<String> clean = new AtomicReference<>(checkpoint);
        WalkPosition noting = reached -> {
            clean.set(reached);
            progress.reached(reached);
        };
        while (search.run(glancing, Objects.requireNonNull(clean.get()), noting) != null) {
            String suspect = Objects.requireNonNull(clean.get());
            try {
                return search.run(locking, suspect, reached -> {
                    if (!reached.equals(suspect)) {
                        noting.reached(reached);
                        throw new Stop();
                    }
                });
            } catch (Stop chunkIsClean) {
                // The rest needs no locks.
            }
        }
        return null;
    }

    @Override
    public void close() throws SQLException {
        for (Connection connection : connections.values()) {
            connection.close();
        }
    }
}
