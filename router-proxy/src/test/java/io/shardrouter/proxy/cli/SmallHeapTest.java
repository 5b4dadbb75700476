package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.testing.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** The proxy in a process of its own, which ends if it ever runs out of its 80 MB. Its budget is about 33 MB. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SmallHeapTest {
    private static final int MB = 1 << 20;
    private static final String SERVER_PREPARES = "&useServerPrepStmts=true&emulateUnsupportedPstmts=false";

    private TestDatabase database;
    private Child proxy;
    private String url;

    private interface Client {
        void run(int number, Connection connection) throws SQLException;
    }

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        database = TestDatabase.create("tables: {items: {shard-key: id}, notes: {shard-key: id}}");
        proxy = Child.shardRouterWith(
                Map.of("JAVA_TOOL_OPTIONS", "-Xmx80m -XX:+UseParallelGC -XX:+ExitOnOutOfMemoryError"),
                folder,
                "serve",
                "--config",
                database.configFile());
        url = "jdbc:mysql://%s/%s?sslMode=DISABLED"
                .formatted(proxy.awaitOutput("Serving \\w+ on (\\S+)\\n"), database.name());
        try (Connection connection = connect("")) {
            execute(connection, "CREATE TABLE items (id INT PRIMARY KEY)");
            execute(connection, "CREATE TABLE notes (id INT PRIMARY KEY, body LONGBLOB)");
            execute(connection, "INSERT INTO items VALUES " + list(40, "(%d)"));
        }
    }

    @AfterAll
    void stop() {
        proxy.close();
        database.close();
    }

    @Test
    void manyClientsSortWideRows() throws Exception {
        together(6, "", (number, connection) -> readWide(connection, "id < 6 ORDER BY id", 6, 3 * MB));
    }

    @Test
    @Tag("soak")
    void rowsOfMoreThanOnePacketAreSortedForACursor() throws SQLException {
        try (Connection connection = connect(SERVER_PREPARES + "&useCursorFetch=true&defaultFetchSize=1")) {
            readWide(connection, "id < 3 ORDER BY id", 3, 17 * MB);
        }
    }

    @Test
    void aRowBeyondTheBudgetIsForwardedButNotMerged() throws SQLException {
        try (Connection connection = connect("")) {
            readWide(connection, "id = 0", 1, 40 * MB);
            connection.setAutoCommit(false);
            execute(connection, "INSERT INTO items VALUES (100)");
            assertOutOfMemory(assertThrows(
                    SQLException.class,
                    () -> readWide(connection, "id IN (0, 100, 101, 102) ORDER BY id", 2, 40 * MB)));
            assertThat(number(connection, "SELECT COUNT(*) FROM items")).isEqualTo(41);
            connection.rollback();
        }
    }

    @Test
    @Tag("soak")
    void largeStatementsRunInTurnOrAreRefused() throws Exception {
        String value = "x".repeat(4 * MB);
        together(4, "", (number, connection) -> {
            execute(connection, "INSERT INTO notes VALUES (%d, '%s')".formatted(number, value));
            assertThat(number(connection, "SELECT LENGTH(body) FROM notes WHERE id = " + number))
                    .isEqualTo(value.length());
        });
        try (Connection connection = connect("")) {
            assertOutOfMemory(assertThrows(
                    SQLException.class, () -> execute(connection, "DO " + "1+1,".repeat(300_000) + "1")));
            assertThat(number(connection, "SELECT 1")).isEqualTo(1);
        }
    }

    @Test
    void whatSessionsKeepIsBoundedForAllTogether() throws SQLException {
        String text = "SELECT LENGTH('" + "x".repeat(MB) + "')";
        List<Client> keepers = List.of(
                (number, connection) -> connection.prepareStatement(text),
                (number, connection) -> execute(connection, "PREPARE s FROM \"" + text + '"'),
                (number, connection) -> execute(connection, "SET @v = REPEAT('x', " + MB / 2 + ")"));
        List<Connection> open = new ArrayList<>();
        try {
            assertOutOfMemory(assertThrows(SQLException.class, () -> {
                for (int i = 0; i < 80; i++) {
                    open.add(connect(SERVER_PREPARES));
                    keepers.get(i % keepers.size()).run(i, open.get(i));
                }
            }));
            try (Connection late = connect(SERVER_PREPARES)) {
                for (Client keeper : keepers) {
                    assertOutOfMemory(assertThrows(SQLException.class, () -> keeper.run(0, late)));
                }
                assertThat(number(late, "SELECT @v IS NULL")).isEqualTo(1);
                assertThat(number(open.get(1), "EXECUTE s")).isEqualTo(MB);

                execute(open.get(1), "DEALLOCATE PREPARE s");
                keepers.get(0).run(0, late);
            }
        } finally {
            for (Connection connection : open) {
                connection.close();
            }
        }
    }

    @Test
    @Tag("soak")
    void wideRowsAreSortedWhileOtherClientsHaveStoppedReading() throws Exception {
        List<Connection> stalled = new ArrayList<>();
        try {
            for (int i = 0; i < 3; i++) {
                stalled.add(connect(""));
                Statement statement = stalled.get(i).createStatement();
                statement.setFetchSize(Integer.MIN_VALUE);
                statement.executeQuery("SELECT id, REPEAT('x', " + 8 * MB + ") FROM items ORDER BY id");
            }
            together(16, "", (number, connection) -> readWide(connection, "id < 16 ORDER BY id", 16, 4 * MB));
        } finally {
            for (Connection connection : stalled) {
                connection.abort(Runnable::run);
            }
        }
    }

    @Test
    @Tag("soak")
    void manyClientsGatherAndCopyWideRows() throws Exception {
        together(8, "", (number, connection) -> {
            int first = 1000 * (number + 1);
            execute(
                    connection,
                    "INSERT INTO notes SELECT id + %d, REPEAT(X'00', %d) FROM items WHERE id < 8".formatted(first, MB));
            String join = "SELECT SUM(ASCII(a.body) + LENGTH(CONCAT(a.body, b.id DIV 10))) FROM notes a"
                    + " JOIN items b ON b.id = a.id - %1$d WHERE a.id BETWEEN %1$d AND %1$d + 8";
            assertThat(number(connection, join.formatted(first))).isEqualTo(8 * (MB + 1));
        });
    }

    @Test
    @Tag("soak")
    void manyClientsPrepareStatementsOfManyTokens() throws Exception {
        String query = "SELECT COUNT(*) FROM items WHERE id = 1 AND id IN (" + list(60_000, "%d") + ")";
        together(16, SERVER_PREPARES, (number, connection) -> {
            try (PreparedStatement statement = connection.prepareStatement(query);
                    ResultSet rows = statement.executeQuery()) {
                assertThat(rows.next() ? rows.getLong(1) : 0).isEqualTo(1);
            }
        });
    }

    private void together(int clients, String options, Client client) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try {
            List<Callable<Boolean>> tasks = IntStream.range(0, clients)
                    .<Callable<Boolean>>mapToObj(number -> () -> {
                        try (Connection connection = connect(options)) {
                            client.run(number, connection);
                            return true;
                        }
                    })
                    .toList();
            for (Future<Boolean> ended : threads.invokeAll(tasks)) {
                assertThat(ended.get()).isTrue();
            }
        } finally {
            threads.shutdown();
        }
    }

    /** The ids must be those from 0 on, each with a value of its own. */
    private static void readWide(Connection connection, String condition, int count, int bytes) throws SQLException {
        String sql = "SELECT id, REPEAT(CHAR(id), %d) FROM items WHERE %s".formatted(bytes, condition);
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setFetchSize(statement.getFetchSize() == 0 ? Integer.MIN_VALUE : statement.getFetchSize());
            ResultSet rows = statement.executeQuery();
            byte[] expected = new byte[bytes];
            int read = 0;
            for (; rows.next(); read++) {
                Arrays.fill(expected, (byte) read);
                assertThat(rows.getInt(1)).isEqualTo(read);
                assertThat(Arrays.equals(rows.getBytes(2), expected)).isTrue();
            }
            assertThat(read).isEqualTo(count);
        }
    }

    private static void assertOutOfMemory(SQLException error) {
        assertThat(error.getErrorCode()).as(error.getMessage()).isEqualTo(ErrorCode.OUT_OF_RESOURCES.number());
        assertThat(error.getMessage()).contains("-Xmx");
    }

    private static String list(int count, String item) {
        return IntStream.range(0, count).mapToObj(item::formatted).collect(Collectors.joining(","));
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static long number(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            ResultSet rows = statement.getResultSet();
            assertThat(rows.next()).isTrue();
            return rows.getLong(1);
        }
    }

    private Connection connect(String options) throws SQLException {
        return DriverManager.getConnection(url + options, TestDatabase.USER, TestDatabase.PASSWORD);
    }
}
