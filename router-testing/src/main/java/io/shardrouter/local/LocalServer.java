package io.shardrouter.local;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Properties;

/** One {@code mysqld} on loopback, with its data, options and log in a folder of its own. */
public final class LocalServer {
    private static final Duration START_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration STOP_TIMEOUT = Duration.ofMinutes(5);
    private static final List<String> OPTIONS = List.of(
            "bind-address=" + Ports.LOOPBACK,
            // Relative to the data folder, whose full path may be too long for a socket.
            "socket=mysql.sock",
            "pid-file=mysql.pid",
            "loose-mysqlx=OFF",
            "secure-file-priv=NULL",
            "gtid-mode=ON",
            "enforce-gtid-consistency=ON",
            "log-bin=binlog",
            "relay-log=relay",
            // Some builds default to utf8mb3.
            "character-set-server=utf8mb4",
            "collation-server=utf8mb4_0900_ai_ci",
            "local-infile=ON",
            "max-connections=1000");

    private final Path folder;
    private final int port;
    private final String rootPassword;
    private final ServerProcess process;
    private List<String> command = List.of();
    private long logStart;
    private boolean detached;

    /** Names a server, which need not exist yet, and may be running since an earlier run of this program. */
    public LocalServer(Path folder, int port, String rootPassword) {
        this.folder = folder.toAbsolutePath().normalize();
        this.port = port;
        this.rootPassword = rootPassword;
        this.process = new ServerProcess(this.folder.resolve("process-id"), optionFileFlag());
    }

    public String host() {
        return Ports.LOOPBACK;
    }

    public String address() {
        return host() + ":" + port;
    }

    public int port() {
        return port;
    }

    public Path log() {
        return folder.resolve("mysqld.log");
    }

    boolean hasData() {
        return Files.isDirectory(data());
    }

    /** Gives it a copy of a {@linkplain MysqlInstallation#createTemplate template}, whole or not at all. */
    public void createFrom(Path template) {
        Path draft = folder.resolve("data.unfinished");
        Folders.create(folder);
        Folders.delete(draft);
        Folders.copy(template, draft);
        Folders.rename(draft, data());
    }

    /**
     * Says how it is to be started.
     *
     * @param wrapper words before the server's command, of programs that replace themselves with it, such as {@code numactl}
     * @param options lines of an option file, such as {@code max-connections=50}; the last of a name wins
     */
    public void configure(MysqlInstallation mysql, List<String> wrapper, List<String> options) {
        List<String> lines = new ArrayList<>(List.of("# Written anew at each start.", "[mysqld]"));
        lines.add("port=" + port());
        lines.add("server-id=" + port());
        lines.addAll(OPTIONS);
        options.forEach(option -> lines.add(option.replaceFirst("^--", "")));
        Folders.write(folder.resolve("my.cnf"), String.join("\n", lines) + "\n");
        List<String> words = new ArrayList<>(wrapper);
        words.addAll(mysql.command(optionFileFlag(), data()));
        command = List.copyOf(words);
    }

    /** From its next start on, it outlives the terminal. */
    void detach() {
        detached = true;
    }

    /** Starts it unless it runs, and waits until it answers. After {@link #kill} or {@link #stop} this is a restart. */
    public void start() {
        launch();
        awaitReady();
    }

    /** The first half of {@link #start}, so that several servers can start at once. */
    public void launch() {
        if (isRunning()) {
            return;
        }
        if (command.isEmpty()) {
            throw new IllegalStateException("Configure " + this + " before starting it.");
        }
        if (!Ports.isFree(port())) {
            throw new LocalException(
                    "Port " + port() + " is in use by another program. Stop that, or choose other ports.");
        }
        logStart = log().toFile().length();
        // A lock left by a killed server names a process id, and stops the start if any process has that id now.
        Folders.delete(data().resolve("mysql.sock.lock"));
        process.launch(detached, command, log());
    }

    /** The second half of {@link #start}. */
    public void awaitReady() {
        if (!Waiting.until(this::answers, START_TIMEOUT)) {
            throw new LocalException(
                    "%s did not start within %d minutes. See %s".formatted(this, START_TIMEOUT.toMinutes(), log()));
        }
    }

    private boolean answers() {
        if (!isRunning()) {
            throw new LocalException(
                    this + " stopped while starting. From " + log() + ":\n" + Folders.tail(log(), logStart));
        }
        try (Connection connection = connect(Duration.ofSeconds(10));
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT @@datadir")) {
            // Another server may have taken the port since it was checked.
            return row.next() && Files.isSameFile(Path.of(row.getString(1)), data());
        } catch (SQLException e) {
            if (e.getErrorCode() == MysqlErrorNumbers.ER_ACCESS_DENIED_ERROR) {
                throw new LocalException(this + " refuses the root password that it was made with. Set that again.", e);
            }
            return false;
        } catch (IOException e) {
            return false;
        }
    }

    public boolean isRunning() {
        return process.isRunning();
    }

    public OptionalLong processId() {
        return process.find().stream().mapToLong(ProcessHandle::pid).findFirst();
    }

    /** Shuts it down cleanly, if it runs. */
    public void stop() {
        requestStop();
        awaitStopped();
    }

    /** Ends its replication in both directions, until its next start. A source that is told to stop waits 8 s otherwise. */
    void hangUpReplication() {
        try (Connection connection = connect(Duration.ofSeconds(2));
                Statement statement = connection.createStatement();
                Statement killing = connection.createStatement()) {
            statement.execute("STOP REPLICA IO_THREAD");
            try (ResultSet senders = statement.executeQuery(
                    "SELECT id FROM performance_schema.processlist WHERE command LIKE 'Binlog Dump%'")) {
                while (senders.next()) {
                    killing.execute("KILL " + senders.getLong(1));
                }
            }
        } catch (SQLException e) {
            // One that does not answer is stopped all the same, only more slowly.
        }
    }

    /** The first half of {@link #stop}. */
    void requestStop() {
        process.find().ifPresent(ProcessHandle::destroy);
        if (isRunning()) {
            try {
                process.resume();
            } catch (LocalException e) {
                if (isRunning()) {
                    throw e;
                }
            }
        }
    }

    /** The second half of {@link #stop}. */
    void awaitStopped() {
        if (!process.awaitExit(STOP_TIMEOUT)) {
            throw new LocalException(
                    "%s did not stop within %d minutes. See %s".formatted(this, STOP_TIMEOUT.toMinutes(), log()));
        }
    }

    /** Ends it as a crash would, with {@code kill -9}. */
    public void kill() {
        process.find().ifPresent(ProcessHandle::destroyForcibly);
        awaitStopped();
    }

    /** Makes it a read-only replica of {@code source}, which has the same root password. Both survive restarts. */
    public void replicateFrom(LocalServer source) throws SQLException {
        execute("SET PERSIST super_read_only = ON", "STOP REPLICA");
        try (Connection connection = connect();
                PreparedStatement change = connection.prepareStatement(
                        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = 'root',"
                                + " SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1,"
                                + " SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 1000000")) {
            change.setString(1, source.host());
            change.setInt(2, source.port());
            change.setString(3, rootPassword);
            change.execute();
        }
        execute("START REPLICA");
    }

    /** Turns a replica into a writable server that follows no other. */
    public void promote() throws SQLException {
        execute(
                "STOP REPLICA",
                "RESET REPLICA ALL",
                "SET PERSIST super_read_only = OFF",
                "SET PERSIST read_only = OFF");
    }

    /** Runs statements as root, on one new connection. */
    public void execute(String... statements) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** The first value that a query gives; empty for NULL. */
    String value(String sql) throws SQLException {
        try (Connection connection = connect(Duration.ofSeconds(10));
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return Objects.toString(row.getString(1), "");
        }
    }

    /** A new connection as root. */
    public Connection connect() throws SQLException {
        return connect(Duration.ofMinutes(2));
    }

    Connection connect(Duration timeout) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("user", "root");
        properties.setProperty("password", rootPassword);
        properties.setProperty("sslMode", "DISABLED");
        properties.setProperty("allowPublicKeyRetrieval", "true");
        properties.setProperty("connectTimeout", Long.toString(timeout.toMillis()));
        properties.setProperty("socketTimeout", Long.toString(timeout.toMillis()));
        return new NonRegisteringDriver().connect("jdbc:mysql://" + address(), properties);
    }

    String rootPassword() {
        return rootPassword;
    }

    Path data() {
        return folder.resolve("data");
    }

    /** An option file, not {@code --no-defaults}, under which MySQL would also ignore {@code SET PERSIST}. */
    private String optionFileFlag() {
        return "--defaults-file=" + folder.resolve("my.cnf");
    }

    @Override
    public String toString() {
        return "MySQL on " + address();
    }
}
