package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * Lifts a schema's fence and puts other barriers in its place, so that no write slips in between, however hard clients try.
 *
 * <p>MySQL allows no DDL under the fence, and no lock on the tables while it is lifted. But it serves stronger locks first.
 * So the lifting is kept waiting at the last table, by when it has locked all others; a lock against writes queues up behind
 * it for each table; and each of those is given up only once the table's DDL has queued up in turn.
 */
final class FenceHandover implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration LONGEST_LIFTING = Duration.ofSeconds(5);
    private static final Duration RECHECK = Duration.ofMillis(1);

    private final OriginConnections connections;
    private final Origin origin;
    private final Connection observer;
    private final List<Waiter> all = new ArrayList<>();

    /** The observer is idle, and stays open. */
    FenceHandover(OriginConnections connections, Origin origin, Connection observer) {
        this.connections = connections;
        this.origin = origin;
        this.observer = observer;
    }

    /** The statements are by table, for all that the schema has. After an error, the fence may be down. */
    void run(Map<String, List<String>> statements) throws SQLException {
        // Connecting has to wait for the lifting too, so it comes first.
        Waiter reader = connect();
        Waiter lifter = connect();
        Map<String, Waiter> holders = new LinkedHashMap<>();
        for (String table : statements.keySet()) {
            holders.put(table, connect());
        }
        List<Waiter> makers = new ArrayList<>();
        for (List<String> some : statements.values()) {
            while (makers.size() < some.size()) {
                makers.add(connect());
            }
        }

        String last = Collections.max(
                statements.keySet(),
                Comparator.comparing(table -> table.getBytes(StandardCharsets.UTF_8), Arrays::compareUnsigned));
        String read = "SELECT 1 FROM " + Quote.name(last) + " LIMIT 0";
        // The first read loads the table's definition, which locks the schema, and would keep the lifting from any
        // table.
        for (String statement : List.of(read, "BEGIN", read)) {
            Sql.execute(reader.connection, statement);
        }
        Sql.execute(lifter.connection, "SET lock_wait_timeout = " + LONGEST_LIFTING.toSeconds());
        try {
            lifter.start(SourceFence.statement(origin.schema(), 0));
            awaitQueued(List.of(lifter));
            holders.forEach((table, holder) -> holder.start("FLUSH TABLES " + Quote.name(table) + " WITH READ LOCK"));
            awaitQueued(holders.values());
        } catch (SQLException e) {
            kill(lifter);
            throw e;
        }
        Sql.execute(reader.connection, "COMMIT");
        lifter.finish();

        for (Map.Entry<String, Waiter> holder : holders.entrySet()) {
            holder.getValue().finish();
            List<String> some = statements.getOrDefault(holder.getKey(), List.of());
            List<Waiter> busy = makers.subList(0, some.size());
            for (int i = 0; i < some.size(); i++) {
                busy.get(i).start(some.get(i));
            }
            awaitQueued(busy);
            Sql.execute(holder.getValue().connection, "UNLOCK TABLES");
            for (Waiter maker : busy) {
                maker.finish();
            }
        }
    }

    private Waiter connect() throws SQLException {
        Connection connection = JobDatabase.setUp(
                connections.connect(origin),
                "SET lock_wait_timeout = %s, wait_timeout = %s"
                        .formatted(PATIENCE.toSeconds(), SourceFence.SILENCE_SECONDS));
        Waiter waiter = new Waiter(connection);
        all.add(waiter);
        waiter.id = String.valueOf(Sql.string(connection, "SELECT CONNECTION_ID()"));
        return waiter;
    }

    private void awaitQueued(Collection<Waiter> waiters) throws SQLException {
        String queued = "SELECT id FROM information_schema.processlist WHERE state = 'Waiting for table metadata lock'";
        List<String> ids = waiters.stream().map(waiter -> waiter.id).toList();
        // Each statement ends by itself in time, and thereby this wait.
        while (!Sql.strings(observer, queued).containsAll(ids)) {
            for (Waiter waiter : waiters) {
                if (waiter.running.isDone()) {
                    waiter.finish();
                    throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                            "A transaction or a long statement uses " + origin + ". End it, and try again.");
                }
            }
            Waits.pause(RECHECK);
        }
    }

    /** Closing its connection would not stop its statement. */
    private void kill(Waiter waiter) throws SQLException {
        Sql.execute(observer, "KILL " + waiter.id);
    }

    @Override
    public void close() throws SQLException {
        for (Waiter waiter : all) {
            waiter.connection.abort(Runnable::run);
        }
    }

    /** A session whose statements run while the caller goes on. */
    private static final class Waiter {
        final Connection connection;
        String id = "";
        Future<Boolean> running = CompletableFuture.completedFuture(true);

        Waiter(Connection connection) {
            this.connection = connection;
        }

        void start(String statement) {
            FutureTask<Boolean> task = new FutureTask<>(() -> {
                Sql.execute(connection, statement);
                return true;
            });
            running = task;
            Background.start("handover", task);
        }

        void finish() throws SQLException {
            try {
                running.get();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Errors.interrupted();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
            }
        }
    }
}
