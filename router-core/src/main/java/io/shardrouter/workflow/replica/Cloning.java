package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Has the recipient copy a donor with MySQL's {@code CLONE}, and waits until it has restarted on the copy. */
record Cloning(Recipient recipient, ReplicaListener listener) {
    private static final Map<String, String> PLUGIN = Map.of("clone", "mysql_clone.so");
    /** It applies the redo log of the whole copy first. */
    private static final Duration RESTART_WAIT = Duration.ofMinutes(30);

    private static final Duration RECHECK = Duration.ofMillis(100);

    /** The last clone that a server has received. */
    record Status(String state, String donor, String error) {
        static Status read(Connection connection) throws SQLException {
            List<Status> found = ServerSurvey.plugins(connection).containsKey("clone")
                    ? Sql.list(
                            connection,
                            "SELECT state, source, error_message FROM performance_schema.clone_status",
                            row -> new Status(row.getString(1), row.getString(2), row.getString(3)))
                    : List.of();
            return found.isEmpty() ? new Status("", "", "") : found.get(0);
        }

        boolean isRunning() {
            return state.equals("In Progress");
        }

        /** Part of the old data may be gone, although the GTIDs are all there. */
        boolean hasFailed() {
            return state.equals("Failed");
        }

        boolean isCompleted() {
            return state.equals("Completed");
        }
    }

    /** All that can fail while the recipient still has its data. */
    void prepare(ServerSurvey donor, Connection toDonor, Connection toRecipient) throws SQLException {
        Reconfiguration own = new Reconfiguration(recipient.server(), toRecipient);
        // CLONE demands every plug-in that the donor has.
        own.install(PLUGIN);
        own.install(donor.plugins());
        new Reconfiguration(donor.server(), toDonor).install(PLUGIN);
    }

    /** The recipient must be {@linkplain Reconfiguration#isolate isolated}. If this program ends, MySQL goes on cloning. */
    void run(Server donor, Connection toRecipient) throws SQLException {
        Settings settings = recipient.settings();
        Sql.update(toRecipient, "SET GLOBAL clone_valid_donor_list = ?", donor.address());
        // CLONE could not drop the old data otherwise. read_only stays on, and the restart brings this back.
        Sql.execute(toRecipient, "SET GLOBAL super_read_only = OFF");
        try {
            releaseOldData(toRecipient);
        } catch (SQLException e) {
            Sql.execute(toRecipient, "SET GLOBAL super_read_only = ON");
            throw e;
        }
        toRecipient.setNetworkTimeout(Runnable::run, 0);
        String tls = DriverSettings.tlsMode(settings, donor) == Settings.TlsMode.DISABLED ? "" : " REQUIRE SSL";
        FutureTask<Long> statement = new FutureTask<>(() -> Sql.update(
                toRecipient,
                "CLONE INSTANCE FROM ?@?:" + donor.port() + " IDENTIFIED BY ?" + tls,
                settings.username(),
                donor.host(),
                settings.password().reveal()));
        try (Connection watching = recipient.connect()) {
            Background.start("clone", statement);
            while (!statement.isDone()) {
                reportProgress(watching);
                Waits.pause(RECHECK);
            }
            statement.get();
        } catch (ExecutionException e) {
            judge(e.getCause(), donor, toRecipient);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } finally {
            // Closing would wait for the statement.
            toRecipient.abort(Runnable::run);
        }
        listener.began("%s restarts on its copy.".formatted(recipient.server()));
        awaitEnd();
    }

    /** CLONE would wait for ever for a prepared branch's locks, and fail halfway at a retired shard. */
    private static void releaseOldData(Connection recipient) throws SQLException {
        List<String> statements = Sql.list(recipient, "XA RECOVER", row -> {
            byte[] id = row.getBytes("data");
            int split = row.getInt("gtrid_length");
            return "XA ROLLBACK X'%s', X'%s', %s"
                    .formatted(
                            HexFormat.of().formatHex(id, 0, split),
                            HexFormat.of().formatHex(id, split, id.length),
                            row.getLong("formatID"));
        });
        Sql.strings(
                        recipient,
                        "SELECT schema_name FROM information_schema.schemata_extensions WHERE options LIKE '%READ ONLY=1%'")
                .forEach(schema -> statements.add("ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = 0"));
        // Logged, so that a server that is not cloned after all counts as diverged.
        for (String sql : statements) {
            Sql.execute(recipient, sql);
        }
    }

    private void judge(@Nullable Throwable failure, Server donor, Connection toRecipient) throws SQLException {
        if (!(failure instanceof SQLException error)) {
            throw new IllegalStateException(failure);
        } else if (ErrorCode.RESTART_FAILED.is(error)) {
            throw JobErrors.failure(
                    ("%s has its copy and has shut down, but nothing restarts it. Start it, and run this"
                                    + " command again. It will be read-only, and is not cloned twice.")
                            .formatted(recipient.server()));
        } else if (!ErrorKind.CONNECTION_FAILURE.covers(error) && !toRecipient.isClosed()) {
            Sql.execute(toRecipient, "SET GLOBAL super_read_only = ON");
            throw JobErrors.failure("%s cannot clone %s (%s). Mend that, and run this command again."
                    .formatted(recipient.server(), donor, error.getMessage()));
        }
    }

    /** Also for a clone that an earlier run has begun. */
    void awaitEnd() throws SQLException {
        long answeredAt = System.nanoTime();
        while (true) {
            try (Connection connection = recipient.connect()) {
                Status status = Status.read(connection);
                if (status.isCompleted()) {
                    return;
                } else if (!status.isRunning()) {
                    throw JobErrors.failure("The clone onto %s has failed: %s. Run this command again."
                            .formatted(
                                    recipient.server(),
                                    status.error().isEmpty() ? "see its error log" : status.error()));
                }
                answeredAt = System.nanoTime();
                reportProgress(connection);
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                } else if (System.nanoTime() - answeredAt > RESTART_WAIT.toNanos()) {
                    throw JobErrors.failure("%s has not come back from its clone. Start it, and run this command again."
                            .formatted(recipient.server()));
                }
            }
            Waits.pause(RECHECK);
        }
    }

    private void reportProgress(Connection connection) {
        try {
            Sql.list(
                            connection,
                            "SELECT SUM(data), SUM(estimate) FROM performance_schema.clone_progress",
                            row -> Map.entry(row.getLong(1), row.getLong(2)))
                    .forEach(bytes -> listener.copied(bytes.getKey(), bytes.getValue()));
        } catch (SQLException restarting) {
            // The statement itself tells how the clone has ended.
        }
    }
}
