package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RepeatedIds;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.testing.Declared;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DDL with keys that span shards. Rows are put on their shards directly, so that they can violate a key. */
class KeyChangesTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final List<String> SPREAD = List.of("users", "posts", "spare", "lands");
    private static final String CREATE = "CREATE TABLE posts (k INT PRIMARY KEY, a VARCHAR(9), n INT, old INT)";
    private static final String RULES = """
            initial-shards: 2
            tables:
              users: {shard-key: k}
              posts: {shard-key: k}
              spare: {shard-key: k}
              lands: {type: broadcast}
            """;

    private static TestDatabase database;
    private static DdlRouter router;

    private static final class Crash extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create(TestDatabase.KEEP_NOTHING + RULES);
        router = new DdlRouter(database.settings());
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    @AfterEach
    void dropTables() throws SQLException {
        router.atCrashPoints(CrashPoint.SURVIVE);
        List<String> tables = router.query(router.home(), "SHOW TABLES");
        if (!tables.isEmpty()) {
            router.ddl("DROP TABLE " + DdlText.list(tables));
        }
        assertSettled();
    }

    @Test
    @Tag("soak")
    void definitionsEndAsOnOneMysql() throws IOException, SQLException {
        runBesideMysql("keys.sql");
    }

    @Tag("soak")
    @Test
    void rarerDefinitionsEndAsOnOneMysql() throws IOException, SQLException {
        runBesideMysql("more-keys.sql");
    }

    private static void runBesideMysql(String script) throws IOException, SQLException {
        Connection oracle = database.oracle();
        for (String line : SchemaChangesTest.script(script, database)) {
            Declared declared = Declared.of(line);
            String sql = declared.sql();
            List<String> expected = SchemaChangesTest.outcome(
                    () -> declared.onMysql(() -> DdlOutcome.of(oracle, sql)).warnings().stream()
                            .map(warning -> warning.code() + " " + warning.message())
                            .toList());
            assertThat(SchemaChangesTest.outcome(() -> {
                        router.ddl(sql);
                        return router.warnings();
                    }))
                    .as(sql)
                    .isEqualTo(expected);
            for (String table : SPREAD) {
                TableReader reader = new TableReader(oracle, database.name());
                TableDefinition definition = reader.read(table);
                String onShards = definition == null
                        ? ""
                        : CreateText.of(ShardText.of(
                                        Objects.requireNonNull(reader.createStatement(table)),
                                        definition,
                                        router.catalog().layout().schema()::rule))
                                .toString();
                assertThat(router.copiesOf(table))
                        .as("%s after %s", table, sql)
                        .containsExactly(DdlRouter.definition(oracle, database.name(), table), onShards, onShards);
            }
            assertSettled();
        }
    }

    @Test
    void aUniqueKeyIsAddedOnlyOnceTheRowsObeyIt() throws SQLException {
        router.ddl(CREATE);
        fill(20);
        plant(1 - router.shards().indexOf(shardOf(7)), "'V7'", "NULL");
        assertChangesNothing("ALTER TABLE posts ADD c INT, ADD UNIQUE one (a)", 1062)
                .containsIgnoringCase("Duplicate entry 'v7' for key 'posts.one'");

        everywhere("UPDATE posts SET a = NULL WHERE k < 0");
        router.ddl("CREATE UNIQUE INDEX one ON posts (a)");
        assertEntriesMatchRows("posts");

        GlobalIndex index = indexOf("posts");
        router.ddl("ALTER TABLE posts MODIFY a VARCHAR(90), MODIFY k BIGINT");
        assertThat(indexOf("posts")).isEqualTo(index);
        router.ddl("TRUNCATE posts");
        assertEntriesMatchRows("posts");
    }

    @Test
    @Tag("soak")
    void noWriteEscapesAKeyWhileAChangeCouldLeaveItUnchecked() throws SQLException {
        router.ddl(CREATE);
        fill(20);
        int elsewhere = 1 - router.shards().indexOf(shardOf(7));
        plant(elsewhere, "NULL", "7");
        int free = IntStream.iterate(100, k -> k + 1)
                .filter(k -> !shardOf(k).equals(shardOf(7)))
                .findFirst()
                .orElseThrow();
        String repeat = "INSERT INTO posts (k, a) VALUES (" + free + ", 'v7')";
        try (Front other = Front.library(database.settings(), new SimpleMeterRegistry())) {
            List<CompletableFuture<SQLException>> writes = new ArrayList<>();
            List<Boolean> held = new ArrayList<>();
            router.atCrashPoints(point -> {
                if (point == CrashPoint.HOME_CHANGED) {
                    held.add(router.catalog().layout().schema().held().has("posts"));
                    writes.add(CompletableFuture.supplyAsync(
                            () -> catchThrowableOfType(SQLException.class, () -> other.run(repeat)),
                            work -> Background.start("test", work)));
                }
            });
            router.ddl("ALTER TABLE posts DROP old, ADD UNIQUE one (a)");
            assertChangesNothing("ALTER TABLE posts DROP KEY one, ADD UNIQUE two (n)", 1062);
            assertThat(held).containsExactly(true);
            assertThat(writes).extracting(write -> write.join().getErrorCode()).containsExactly(1062);
        }
        assertEntriesMatchRows("posts");

        // A router that knows of the drop would keep no entries for one that still reads them.
        List<Integer> indexes = new ArrayList<>();
        try (Connection home = router.connect(router.home())) {
            GlobalIndexStore store = new GlobalIndexStore(home, router.catalog().names());
            router.atCrashPoints(point -> {
                if (point == CrashPoint.SHARDS_CHANGED) {
                    assertThatCode(() -> indexes.add(store.all().size())).doesNotThrowAnyException();
                }
            });
            router.ddl("DROP INDEX one ON posts");
        }
        assertThat(indexes).containsExactly(0);
    }

    @Test
    @Tag("soak")
    void aCopiedTableThatHasChildrenTakesANewForeignKey() throws SQLException {
        router.ddl(
                "CREATE TABLE lands (id INT PRIMARY KEY)",
                CREATE.replaceFirst("\\)$", ", UNIQUE (k, n), FOREIGN KEY (k, old) REFERENCES posts (k, n))"));
        fill(20);
        assertChangesNothing("ALTER TABLE posts DROP a, ADD FOREIGN KEY (n) REFERENCES lands (id)", 1452);
        router.ddl("ALTER TABLE posts DROP a, ADD FOREIGN KEY (old) REFERENCES lands (id)");
        assertThat(router.copiesOf("posts")).allMatch(copy -> copy.contains("REFERENCES `lands`"));
    }

    @Test
    void theSearchForRepeatedIdsFollowsARename() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT, a VARCHAR(9), n INT AUTO_INCREMENT PRIMARY KEY)");
        try (Connection home = router.connect(router.home())) {
            RepeatedIds suspects = new RepeatedIds(home, router.catalog().names());
            suspects.put(new RepeatedIds.Suspect("posts", "", null));
            router.ddl("RENAME TABLE posts TO spare");
            assertThat(suspects.all()).extracting(RepeatedIds.Suspect::table).contains("spare");
        }
    }

    @Test
    @Tag("soak")
    void aForeignKeyIsAddedOnlyOnceEveryRowHasItsParent() throws SQLException {
        router.ddl(CREATE, "CREATE TABLE notes (id INT PRIMARY KEY, a VARCHAR(9))");
        fill(20);
        String add = "ALTER TABLE posts ADD CONSTRAINT up FOREIGN KEY (n) REFERENCES posts (k) ON DELETE CASCADE";
        plant(1, "NULL", "99");
        assertChangesNothing(add, 1452)
                .endsWith("(`%s`.`posts`, CONSTRAINT `up` FOREIGN KEY (`n`) REFERENCES `posts` (`k`) ON DELETE CASCADE)"
                        .formatted(database.name()));
        assertChangesNothing(add + ", DROP old", 1452);
        router.run(SessionSettings.DEFAULT.with("foreign_key_checks", "0"), add + ", ADD UNIQUE (a)");

        String fromHome = "ALTER TABLE notes ADD FOREIGN KEY (a) REFERENCES posts (a)";
        router.execute(router.home(), "INSERT INTO notes VALUES (1, 'V3'), (2, 'v4'), (3, NULL), (4, 'none')");
        assertChangesNothing(fromHome, 1452);
        router.execute(router.home(), "DELETE FROM notes WHERE id = 4");
        router.ddl(fromHome, "ALTER TABLE notes MODIFY id BIGINT");
        assertThat(router.table("posts").referencedBy()).hasSize(2);
    }

    @Tag("soak")
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            , UNIQUE one (a)) COLLATE utf8mb4_bin | MODIFY a VARCHAR(9) COLLATE utf8mb4_0900_ai_ci
            )                                     | DROP old, ADD UNIQUE one (a), RENAME TO spare
            )                                     | ADD UNIQUE one (a(4))
            )                                     | ADD UNIQUE one ((UPPER(a)))
            )                                     | ADD g VARCHAR(9) AS (CONCAT(a)), ADD UNIQUE one (g, n)
            )                                     | DROP PRIMARY KEY, ADD PRIMARY KEY (a)
            )                                     | DROP PRIMARY KEY, ADD UNIQUE one (a(4))
            """)
    void everyKindOfKeyIsCheckedAcrossShards(String rest, String actions) throws SQLException {
        router.ddl(CREATE.replaceFirst("\\)$", rest));
        fill(20);
        plant(1 - router.shards().indexOf(shardOf(7)), "'V7'", "7");
        router.ddl("OPTIMIZE TABLE posts");
        assertChangesNothing("ALTER TABLE posts " + actions, 1062);

        everywhere("DELETE FROM posts WHERE k < 0");
        router.ddl("ALTER TABLE posts " + actions);
        assertThat(router.warnings()).isEmpty();
        assertEntriesMatchRows(actions.contains("spare") ? "spare" : "posts");
    }

    @Tag("soak")
    @Test
    void aKeyOnIdsIsCheckedWithoutAnIndex() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT, a VARCHAR(9), n INT AUTO_INCREMENT, KEY (n))");
        fill(2500);
        plant(1 - router.shards().indexOf(shardOf(2400)), "NULL", "2400");
        assertChangesNothing("ALTER TABLE posts ADD PRIMARY KEY (n)", 1062)
                .isEqualTo("Duplicate entry '2400' for key 'posts.PRIMARY'");
        everywhere("DELETE FROM posts WHERE k < 0");
        router.ddl("ALTER TABLE posts ADD PRIMARY KEY (n)");
        assertThat(router.table("posts").globalKeys().get(0).entries()).isNull();
    }

    @Tag("soak")
    @Test
    void columnsThatSwapNamesDoNotSwapIndexes() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT PRIMARY KEY, a VARCHAR(9), n VARCHAR(9), UNIQUE one (a))");
        fill(20);
        router.ddl("ALTER TABLE posts RENAME COLUMN a TO n, RENAME COLUMN n TO a, DROP KEY one, ADD UNIQUE one (a)");
        assertEntriesMatchRows("posts");
    }

    @Test
    void aLongTableIsWalkedByHelpersThatMissNoRow() throws SQLException {
        router.ddl(CREATE);
        fill(17_000);
        crashAt(CrashPoint.CHUNK_RECORDED, 1, "ALTER TABLE posts ADD UNIQUE (a)");
        assertEntriesMatchRows("posts");
    }

    @Test
    void anotherRouterResumesAFill() throws SQLException {
        anotherRouterFinishes(CrashPoint.CHUNK_RECORDED, 2);
    }

    @Tag("soak")
    @ParameterizedTest
    @CsvSource({
        "HOME_CHANGED, 1",
        "INDEX_CREATED, 1",
        "INDEX_STATE_RECORDED, 1",
        "INDEX_STATE_RECORDED, 2",
        "INDEX_STATE_RECORDED, 3"
    })
    void anotherRouterFinishes(CrashPoint point, int time) throws SQLException {
        router.ddl(CREATE);
        fill(2500);
        crashAt(point, time, "ALTER TABLE posts ADD UNIQUE (a)");
        assertEntriesMatchRows("posts");
    }

    @Tag("soak")
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INDEX_STATE_RECORDED | 1 | ALTER TABLE posts RENAME INDEX a TO b           | posts
            INDEX_STATE_RECORDED | 2 | ALTER TABLE posts RENAME INDEX a TO b           | posts
            HOME_CHANGED         | 1 | RENAME TABLE posts TO spare                     | spare
            HOME_CHANGED         | 1 | TRUNCATE posts                                  | posts
            STEP_APPLIED         | 2 | TRUNCATE posts                                  | posts
            INDEX_CREATED        | 1 | CREATE TABLE spare LIKE posts                   | posts
            STEP_APPLIED         | 1 | CREATE TABLE spare LIKE posts                   | spare
            SHARDS_CHANGED       | 1 | ALTER TABLE posts MODIFY a CHAR(9) CHARSET ascii | posts
            """)
    void indexesEndRightWhereverTheirRouterDies(CrashPoint point, int time, String sql, String table)
            throws SQLException {
        router.ddl(CREATE, "ALTER TABLE posts ADD UNIQUE (a)");
        fill(20);
        router.ddl("OPTIMIZE TABLE posts");
        crashAt(point, time, sql);
        assertEntriesMatchRows(table);
    }

    @Tag("soak")
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            CHUNK_RECORDED | ADD UNIQUE (a)
            UNDO_RECORDED  | ADD UNIQUE (a)
            STEP_UNDONE    | ADD UNIQUE (a)
            CHUNK_RECORDED | ADD FOREIGN KEY (n) REFERENCES posts (k)
            """)
    void anotherRouterFindsTheViolationAndUndoes(CrashPoint point, String action) throws SQLException {
        router.ddl(CREATE);
        fill(2500);
        plant(
                1,
                "'v"
                        + IntStream.range(1, 99)
                                .filter(k -> router.shards().indexOf(shardOf(k)) == 0)
                                .findFirst()
                                .orElseThrow()
                        + "'",
                "9999");
        List<String> before = router.copiesOf("posts");
        crashAt(point, 1, "ALTER TABLE posts " + action);
        assertThat(router.copiesOf("posts")).isEqualTo(before);
    }

    @Tag("soak")
    @Test
    void aFillWaitsForAWritersRowAndCanBeCancelled() throws SQLException {
        router.ddl(CREATE);
        fill(20);
        List<String> before = router.copiesOf("posts");
        try (Connection writer = router.connect(router.shards().get(1))) {
            writer.setAutoCommit(false);
            router.atCrashPoints(point -> {
                if (point == CrashPoint.CHUNK_RECORDED) {
                    assertThatCode(() -> Sql.execute(writer, "UPDATE posts SET a = NULL LIMIT 1"))
                            .doesNotThrowAnyException();
                } else if (point == CrashPoint.UNDO_RECORDED) {
                    assertThatCode(writer::rollback).doesNotThrowAnyException();
                }
            });
            CompletableFuture<SQLException> running = CompletableFuture.supplyAsync(
                    () -> catchThrowableOfType(
                            SQLException.class, () -> router.ddl("ALTER TABLE posts ADD UNIQUE (a)")),
                    work -> Background.start("test", work));
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> !router.query(
                                    router.shards().get(1),
                                    "SELECT 1 FROM performance_schema.data_locks WHERE object_schema = DATABASE() AND lock_status = 'WAITING'")
                            .isEmpty());
            router.cancel();
            assertThat(running.join().getErrorCode()).isEqualTo(ErrorCode.INTERRUPTED.number());
        }
        assertThat(router.copiesOf("posts")).isEqualTo(before);
    }

    @Test
    void routersBuildWhatIsMissingAndReportWhatTheyCannot() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT PRIMARY KEY, a VARCHAR(9) UNIQUE, n INT)");
        fill(20);
        plant(1 - router.shards().indexOf(shardOf(7)), "'v7'", "NULL");
        try (Connection home = router.connect(router.home())) {
            GlobalIndexStore store = new GlobalIndexStore(home, router.catalog().names());
            store.announce(() -> {
                store.remove(indexOf("posts"));
                return store.setDue(List.of("posts"), true);
            });
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> !store.problems().isEmpty());
            assertThat(store.problems().get(0)).contains("Duplicate entry 'v7' for key 'posts.a'");

            everywhere("DELETE FROM posts WHERE k < 0");
            router.completeIndexes();
            assertThat(store.problems()).isEmpty();
        }
        assertEntriesMatchRows("posts");
    }

    @Tag("soak")
    @Test
    void anIndexThatAPromotionBringsBackIsNotTrusted() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT PRIMARY KEY, a VARCHAR(9) UNIQUE, n INT)");
        GlobalIndex retired = indexOf("posts");
        fill(20);
        router.ddl("ALTER TABLE posts RENAME INDEX a TO b");
        try (Connection home = router.connect(router.home())) {
            GlobalIndexStore store = new GlobalIndexStore(home, router.catalog().names());
            Sql.transaction(home, () -> {
                store.remove(indexOf("posts"));
                store.add(new GlobalIndex(retired.name(), "posts", "b", retired.signature(), GlobalIndex.State.PUBLIC));
                return Sql.update(
                        home,
                        "UPDATE " + router.catalog().names().table("state")
                                + " SET schema_version = schema_version - 3");
            });
        }
        router.catalog().reload();
        assertEntriesMatchRows("posts");
    }

    @Tag("soak")
    @Test
    void aDumpCreatesAndDropsTablesInAnyOrder() throws SQLException {
        SessionSettings dump = SessionSettings.DEFAULT.with("foreign_key_checks", "0");
        for (int load = 0; load < 2; load++) {
            for (String create : List.of(
                    "notes (u INT, FOREIGN KEY (u) REFERENCES users (id))",
                    "lands (u INT, FOREIGN KEY (u) REFERENCES users (id))",
                    "posts (k INT, u INT, KEY up (u), CONSTRAINT up FOREIGN KEY (u) REFERENCES users (id))",
                    "users (id INT PRIMARY KEY, k INT)")) {
                router.run(dump, "DROP TABLE IF EXISTS " + create.substring(0, create.indexOf(' ')));
                router.run(dump, "CREATE TABLE " + create);
            }
            assertThat(router.table("users").referencedBy()).hasSize(3);
            assertThat(router.copiesOf("posts").subList(1, 3))
                    .allMatch(copy -> copy.contains("KEY `up`") && !copy.contains("FOREIGN"));
            assertSettled();
        }
    }

    @Tag("soak")
    @Test
    void nothingIsBuiltWhileAJobIsOpen() throws SQLException {
        router.ddl("CREATE TABLE posts (k INT PRIMARY KEY, a VARCHAR(9) UNIQUE, n INT)");
        fill(20);
        String jobs = router.catalog().names().table("jobs");
        try (Connection home = router.connect(router.home())) {
            Sql.execute(
                    home,
                    "INSERT INTO " + jobs
                            + " (kind, command, phase, created_at, updated_at) VALUES ('SPLIT', 'split', 'COPYING', NOW(), NOW())");
            GlobalIndexStore store = new GlobalIndexStore(home, router.catalog().names());
            store.announce(() -> {
                store.remove(indexOf("posts"));
                return store.setDue(List.of("posts"), true);
            });
            router.completeIndexes();
            assertThat(store.all()).isEmpty();
            assertThat(router.query(router.shards().get(0), "SHOW TABLES LIKE '~%'"))
                    .hasSize(1);
            Sql.execute(home, "DELETE FROM " + jobs);
        }
        assertEntriesMatchRows("posts");
    }

    /** Rows 1 to {@code count}, each with a distinct {@code a}, and with itself in {@code n}. */
    private static void fill(int count) throws SQLException {
        for (Shard shard : router.shards()) {
            router.execute(
                    shard,
                    IntStream.rangeClosed(1, count)
                            .filter(k -> shardOf(k).equals(shard))
                            .mapToObj(k -> "(%d, 'v%1$d', %1$d)".formatted(k))
                            .collect(Collectors.joining(",", "INSERT INTO posts (k, a, n) VALUES ", "")));
        }
    }

    /** A row with a negative key, on the shard with this number. */
    private static void plant(int shard, String a, String n) throws SQLException {
        int k = IntStream.iterate(-1, i -> i - 1)
                .filter(i -> router.shards().indexOf(shardOf(i)) == shard)
                .findFirst()
                .orElseThrow();
        router.execute(shardOf(k), "INSERT INTO posts (k, a, n) VALUES (%d, %s, %s)".formatted(k, a, n));
    }

    private static Shard shardOf(int key) {
        return router.catalog().layout().shards().shardOf(KeyHash.ofInteger(key));
    }

    private static void everywhere(String sql) throws SQLException {
        for (Shard shard : router.shards()) {
            router.execute(shard, sql);
        }
    }

    private static GlobalIndex indexOf(String table) throws SQLException {
        router.catalog().reload();
        return Objects.requireNonNull(router.table(table).globalKeys().get(0).publicIndex());
    }

    private static AbstractStringAssert<?> assertChangesNothing(String sql, int code) throws SQLException {
        List<List<String>> before = List.of(router.copiesOf("posts"), router.copiesOf("notes"));
        SQLException error = catchThrowableOfType(SQLException.class, () -> router.ddl(sql));
        assertThat((Throwable) error).as(sql).isNotNull();
        assertThat(error.getErrorCode()).as(error.getMessage()).isEqualTo(code);
        assertThat(List.of(router.copiesOf("posts"), router.copiesOf("notes"))).isEqualTo(before);
        assertSettled();
        return assertThat(error.getMessage());
    }

    private static void assertEntriesMatchRows(String name) throws SQLException {
        assertSettled();
        GlobalIndex index = indexOf(name);
        Table table = router.table(name);
        Entries entries = new Entries(table.globalKeys().get(0));
        Set<String> expected = new HashSet<>();
        Set<String> stored = new HashSet<>();
        for (Shard shard : router.shards()) {
            try (Connection connection = router.connect(shard)) {
                Sql.list(connection, "SELECT k, " + String.join(", ", entries.items()) + " FROM " + name, row -> {
                    byte[][] values = new byte[row.getMetaData().getColumnCount()][];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = row.getBytes(i + 1);
                    }
                    NotLoaded.loading(() -> Optional.ofNullable(entries.read(values, 1)))
                            .ifPresent(value -> expected.add(
                                    value.shard(router.catalog().layout().shards())
                                                    .name()
                                            + value.rowSql(table.hasher().ofStored(values[0]))));
                    return true;
                });
                stored.addAll(Sql.strings(
                        connection,
                        "SELECT CONCAT('%s(', hash, ',X', QUOTE(LOWER(HEX(digest))), ',', owner, ')') FROM %s"
                                .formatted(shard.name(), index.at(shard))));
            }
        }
        assertThat(stored.equals(expected))
                .as("%d entries for %d rows", stored.size(), expected.size())
                .isTrue();
    }

    /** Each key that wants an index has it, and neither the catalog nor a shard has any other. */
    private static void assertSettled() throws SQLException {
        try (Connection home = router.connect(router.home())) {
            GlobalIndexStore store = new GlobalIndexStore(home, router.catalog().names());
            await().atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> router.unfinished().isEmpty() && store.due().isEmpty());
            List<GlobalIndex> wanted = new ArrayList<>();
            Schema schema = router.catalog().reload().schema();
            for (String name : Sql.strings(home, "SHOW TABLES")) {
                Objects.requireNonNull(schema.loadTable(name)).globalKeys().stream()
                        .filter(GlobalKey::wantsIndex)
                        .forEach(key -> wanted.add(key.publicIndex()));
            }
            assertThat(store.all()).containsExactlyInAnyOrderElementsOf(wanted);
            for (Shard shard : router.shards()) {
                assertThat(router.query(shard, "SHOW TABLES LIKE '~%'"))
                        .containsExactlyInAnyOrderElementsOf(
                                wanted.stream().map(GlobalIndex::name).toList());
            }
        }
    }

    private static void crashAt(CrashPoint fatal, int time, String sql) throws SQLException {
        try (DdlRouter doomed = new DdlRouter(database.settings())) {
            AtomicInteger left = new AtomicInteger(time);
            doomed.atCrashPoints(point -> {
                if ((point == fatal ? left.decrementAndGet() : left.get()) <= 0) {
                    throw new Crash();
                }
            });
            assertThatThrownBy(() -> doomed.ddl(sql)).isInstanceOf(Crash.class);
        }
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> router.unfinished().isEmpty());
        router.completeIndexes();
        assertSettled();
    }
}
