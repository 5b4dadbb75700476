package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.engine.Router;
import io.shardrouter.proxy.frontend.EveryType;
import io.shardrouter.proxy.frontend.TestProxy;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.workflow.backup.Backup;
import io.shardrouter.workflow.backup.Progress;
import io.shardrouter.workflow.backup.Restore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.jr.ob.JSON;

/** One database lives through these tests in order, as it would through the runbook. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BackupCommandsTest {
    private static final int WALLETS = 40;

    private BackupRig rig;
    private Path scratch;
    private Path folder;
    private Path live;
    private Path fresh;
    private TestProxy proxy;
    private Connection client;

    @BeforeAll
    void open(@TempDir Path temporary) throws Exception {
        rig = new BackupRig();
        scratch = temporary;
        folder = scratch.resolve("nightly/backup");
        live = BackupRig.settings(scratch, List.of(rig.one, rig.replica), List.of(rig.two));
        fresh = BackupRig.settings(scratch, List.of(rig.newOne), List.of(rig.newTwo));
        proxy = TestProxy.start(SettingsLoader.load(live));
        client = proxy.connect();
        run(
                client,
                "CREATE TABLE wallets (id INT PRIMARY KEY, balance INT)",
                allWallets(),
                "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(20), UNIQUE KEY (code))",
                "INSERT INTO orders (code) VALUES ('a'), ('b'), ('c'), ('d'), ('e'), ('f')",
                "CREATE TABLE kinds (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT)",
                "INSERT INTO kinds (name) VALUES ('tab\\tline\\nslash\\\\'), ('\\\\N'), (NULL), ('')",
                EveryType.TABLE,
                EveryType.ROWS,
                EveryType.TABLE.replace("every_type", "typed").replace("doc JSON", "doc TEXT"),
                EveryType.ROWS.replace("every_type", "typed"),
                "ALTER TABLE typed ADD twice BIGINT AS (id * 2) VIRTUAL, ADD hidden FLOAT DEFAULT 1.0000001 INVISIBLE",
                "CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT)",
                "CREATE TABLE replies (note INT, n INT, FOREIGN KEY (note) REFERENCES notes (id) ON DELETE CASCADE)",
                "CREATE TABLE words (word VARCHAR(9), n INT, PRIMARY KEY (word, n))",
                "CREATE TABLE hits (n INT) ENGINE = MEMORY",
                "INSERT INTO notes (body) VALUES ('one'), ('two'), (REPEAT('long\\n', 9000))",
                "INSERT INTO replies VALUES (1, 1), (1, 1), (2, 1)",
                "CREATE FUNCTION doubled(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n",
                "CREATE PROCEDURE tidy() BEGIN DELETE FROM hits WHERE n < 0; SELECT 'é'; END",
                "CREATE VIEW z_rich AS SELECT id, doubled(balance) AS twice FROM wallets",
                "CREATE VIEW a_richest AS SELECT MAX(twice) AS most FROM z_rich",
                "CREATE TRIGGER replied AFTER INSERT ON notes FOR EACH ROW INSERT INTO replies VALUES (NEW.id, 0)",
                "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM hits",
                "CREATE DATABASE extra1",
                "CREATE TABLE extra1.wallets (id INT PRIMARY KEY)",
                "INSERT INTO extra1.wallets VALUES (1), (2), (3), (4)");

        rig.one.execute(
                "INSERT INTO shop.words WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)"
                        + " SELECT word, n FROM s, (VALUES ROW('a'), ROW('Ä''b'), ROW('B'), ROW('b\\\\')) w (word)");
    }

    @AfterAll
    void close() throws SQLException {
        try {
            client.close();
            proxy.close();
        } finally {
            rig.close();
        }
    }

    private static String allWallets() {
        return IntStream.range(0, WALLETS)
                .mapToObj(id -> "(" + id + ", 0)")
                .collect(Collectors.joining(", ", "INSERT INTO wallets VALUES ", ""));
    }

    private static void run(Connection connection, String... statements) throws SQLException {
        Jdbc.run(connection, statements);
    }

    private Map<String, Object> backUp() {
        return JSON.std.mapFrom(
                Run.of("backup", "--to", folder, "--json", "--config", live).succeeded());
    }

    private Run restore(Path from, Path settings, Object... options) {
        return Run.of(Stream.concat(Stream.of("restore", "--from", from, "--config", settings), Stream.of(options))
                .toArray());
    }

    private void transfer(Connection connection, int payer, int payee) throws SQLException {
        run(
                connection,
                "BEGIN",
                "UPDATE wallets SET balance = balance - 1 WHERE id = " + payer,
                "SAVEPOINT paid",
                "UPDATE wallets SET balance = balance + 1 WHERE id = " + payee,
                "COMMIT");
    }

    private long lastPoint() throws SQLException {
        return Long.parseLong(BackupRig.value(rig.one, "SELECT taken_at FROM shop__catalog.restore_points"));
    }

    private long now() throws SQLException {
        return Long.parseLong(BackupRig.value(rig.one, "SELECT CEIL(UNIX_TIMESTAMP(NOW(6)) * 1000)"));
    }

    @Test
    @Order(1)
    @Tag("soak")
    void aBackupUnderLoadIsOfOneMoment() throws Exception {
        AtomicBoolean stop = new AtomicBoolean();
        ExecutorService threads = Executors.newFixedThreadPool(2);
        List<Future<?>> writers = new ArrayList<>();
        for (int seed = 0; seed < 2; seed++) {
            Random random = new Random(seed);
            writers.add(threads.submit(() -> {
                try (Connection connection = proxy.connect()) {
                    while (!stop.get()) {
                        transfer(connection, random.nextInt(WALLETS / 2), WALLETS / 2 + random.nextInt(WALLETS / 2));
                        run(connection, "INSERT INTO hits VALUES (1)", "INSERT INTO replies VALUES (2, 2)");
                    }
                }
                return true;
            }));
        }
        Run backup = Run.of("backup", "--to", folder, "--config", live);
        stop.set(true);
        threads.shutdown();
        for (Future<?> writer : writers) {
            writer.get();
        }

        assertThat(backup.succeeded()).contains("Backed up shop as of");
        assertThat(backup.err()).contains("from " + rig.replica.address(), "from " + rig.two.address());
        restore(folder, fresh).succeeded();
        try (TestProxy restored = TestProxy.start(SettingsLoader.load(fresh));
                Connection reader = restored.connect()) {
            assertThat(Jdbc.column(
                            reader, "SELECT CONCAT_WS(' ', COUNT(*), SUM(balance), MAX(balance) > 0) FROM wallets"))
                    .containsExactly(WALLETS + " 0 1");
        }
        restore(folder, fresh).failedWith(rig.newOne.address(), "is not empty");
    }

    @Test
    @Order(2)
    void aSecondRunAddsWhatHappenedSince() throws Exception {
        backUp();
        run(
                client,
                "SET time_zone = '+05:30', sql_mode = 'ANSI_QUOTES'",
                "ALTER TABLE \"notes\" ADD seen TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6), ADD mark CHAR(1) DEFAULT 'é'",
                "SET time_zone = DEFAULT, sql_mode = DEFAULT",
                "DELETE FROM notes WHERE id = 1",
                "INSERT INTO notes (body) VALUES ('three')",
                "UPDATE every_type SET doc = JSON_OBJECT('price', 19.90, 'on', DATE '2024-02-29'), single = 1.0000001 WHERE id = 1",
                "CREATE TABLE copied SELECT * FROM words WHERE n < 3",
                "ALTER EVENT nightly DISABLE",
                "CREATE VIEW later AS SELECT 1 AS one",
                "CREATE DATABASE extra2",
                "CREATE TABLE extra2.orders (id INT PRIMARY KEY)",
                "INSERT INTO extra2.orders VALUES (1), (2), (3), (4)");
        rig.two.execute(
                "CREATE USER stranger IDENTIFIED BY 'stranger-secret'",
                "CREATE DATABASE other",
                "CREATE TABLE other.t (shop TEXT)",
                "INSERT INTO other.t VALUES ('stranger')");
        Files.writeString(folder.resolve("999999.binlog"), "left by a run that was killed");

        Map<String, Object> second = backUp();
        assertThat(second.get("copied")).isEqualTo(List.of());
        try (Connection home = rig.one.connect()) {
            new BackupRecords(home, proxy.router().catalog().names()).measured(1);
        }
        assertThat(Run.of("status", "--json", "--config", live).json("replicaSets"))
                .hasSize(2)
                .allSatisfy(set -> assertThat(set)
                        .containsEntry("lastBackup", second.get("latest"))
                        .containsEntry("restoreSeconds", set.get("bytes")));

        assertThat(folder.resolve("999999.binlog")).doesNotExist();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder)))
                .isEqualTo("rwx------");
        for (Path file : files(folder)) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                    .isEqualTo("rw-------");
            assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                    .doesNotContain("stranger", TestDatabase.PASSWORD);
        }
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    @Test
    @Order(3)
    void aWrongDeleteIsUndoneByARestoreToJustBeforeIt() throws Exception {
        run(client, "UPDATE wallets SET balance = 5", "INSERT INTO orders (code) VALUES ('last')");
        long written = now();
        await().until(() -> lastPoint() > written);
        Instant before = Instant.ofEpochMilli(now());
        var contents = List.of(BackupRig.contents(rig.one), BackupRig.contents(rig.two));
        run(
                client,
                "INSERT INTO notes (id, body) VALUES (5000, 'late')",
                "INSERT INTO orders VALUES (9000000, 'late')",
                "DELETE FROM wallets",
                "TRUNCATE orders",
                "DROP TABLE replies, notes",
                "DROP DATABASE extra2",
                allWallets());
        Files.writeString(folder.resolve(".DS_Store"), "left by a file manager");
        Map<String, Object> range = backUp();
        BackupRig.empty(rig.newOne, rig.newTwo);

        restore(folder, fresh, "--at", "2001-01-01")
                .failedWith("no moment at or before", range.get("earliest") + " to " + range.get("latest"));
        restore(folder, fresh, "--at", before.plusSeconds(3600)).failedWith("is yet to come");
        Map<String, Object> report = JSON.std.mapFrom(
                restore(folder, fresh, "--at", before, "--json").succeeded());

        assertThat(Instant.parse((String) report.get("reached"))).isBetween(Instant.ofEpochMilli(written), before);
        assertThat(BackupRig.contents(rig.newOne)).isEqualTo(contents.get(0));
        assertThat(BackupRig.contents(rig.newTwo)).isEqualTo(contents.get(1));
        assertThat(BackupRig.schemas(rig.newTwo)).doesNotContain("other", "shop__restoring");
        Run.of("backup", "--to", folder, "--config", fresh).failedWith("was restored after", "a new one");
        try (TestProxy restored = TestProxy.start(SettingsLoader.load(fresh));
                Connection reader = restored.connect()) {
            assertThat(Jdbc.number(reader, "SELECT SUM(balance) FROM wallets")).isEqualTo(5 * WALLETS);
            assertThat(Jdbc.number(reader, "SELECT COUNT(*) FROM extra2.orders"))
                    .isEqualTo(4);
            assertThat(Jdbc.column(reader, "SELECT code FROM orders WHERE code LIKE 'l%'"))
                    .containsExactly("last");
            assertThat(Jdbc.error(reader, "INSERT INTO orders (code) VALUES ('last')")
                            .getErrorCode())
                    .isEqualTo(1062);
            run(reader, "INSERT INTO orders (code) VALUES ('new')", "INSERT INTO notes (body) VALUES ('new')");
            assertThat(Jdbc.number(reader, "SELECT id FROM orders WHERE code = 'new'"))
                    .isGreaterThan(9_000_000);
            assertThat(Jdbc.number(reader, "SELECT MAX(id) FROM notes")).isGreaterThan(5000);
        }
        BackupRig.empty(rig.newOne, rig.newTwo);
    }

    @Test
    @Order(4)
    void whatIsDamagedOrForeignIsRefusedBeforeAnythingChanges() throws Exception {
        for (String kind : List.of("manifest", "rows", "binlog", "definitions", "points")) {
            Path file = files(folder).stream()
                    .filter(it -> it.toString().endsWith(kind))
                    .findFirst()
                    .orElseThrow();
            byte[] whole = Files.readAllBytes(file);
            String name = file.getFileName().toString();
            byte[] flipped = whole.clone();
            // In a binlog, that makes its first event 1 GB long.
            flipped[kind.equals("binlog") ? 16 : whole.length / 2] ^= 0x40;
            Files.write(file, flipped);
            restore(folder, fresh).failedWith("is damaged", name);
            if (kind.equals("binlog")) {
                Run.of("backup", "--to", folder, "--config", live).failedWith("is damaged", name);
                Files.write(file, Arrays.copyOf(whole, 4));
                restore(folder, fresh).failedWith("is damaged", name);
                Files.delete(file);
                restore(folder, fresh).failedWith(name + " is missing");
            }
            Files.write(file, whole);
        }
        Path other = Files.createDirectory(scratch.resolve("other"));
        restore(other, fresh).failedWith("no finished backup");
        String manifest = Files.readString(folder.resolve("manifest"));
        Files.writeString(
                other.resolve("manifest"),
                signed(manifest.replaceFirst("\t(\\d+\\.points)", "\t../nightly/backup/$1")));
        restore(other, fresh).failedWith("a file that no backup has");
        Files.writeString(other.resolve("manifest"), signed(manifest.replaceFirst("(?m)^last\t.*\n", "")));
        restore(other, fresh).failedWith("no finished backup");
        Files.writeString(other.resolve("manifest"), signed(manifest.replaceFirst("\t1\n", "\t2\n")));
        restore(other, fresh).failedWith("format 2", "Upgrade");
        assertThat(BackupRig.schemas(rig.newOne)).isEmpty();
        assertThat(BackupRig.schemas(rig.newTwo)).isEmpty();

        Files.writeString(
                other.resolve("manifest"), signed(manifest.replaceFirst("database\tshop\t", "database\tshop\t0")));
        Run.of("backup", "--to", other, "--config", live).failedWith("another database");
        Run.of("backup", "--to", scratch, "--config", live).failedWith("no part of a backup");
    }

    private static String signed(String manifest) {
        String body = manifest.substring(0, manifest.lastIndexOf("checksum\t"));
        CRC32C checksum = new CRC32C();
        checksum.update(body.getBytes(StandardCharsets.UTF_8));
        return body + "checksum\t" + checksum.getValue() + "\n";
    }

    @Test
    @Order(5)
    @Tag("soak")
    void jobsAndSwitchoversGoOnDuringBackups() throws Exception {
        folder = scratch.resolve("during jobs");
        FutureTask<Boolean> jobs = new FutureTask<>(() -> {
            run(client, "ALTER TABLE words MODIFY n BIGINT", "DROP TABLE copied");
            Run.of("place", "words", "--shard-key", "n", "--config", live).succeeded();
            Run.of("split", "s2", "--to", "one,two", "--config", live).succeeded();
            return true;
        });
        new Thread(jobs).start();
        await().until(() -> BackupRig.schemas(rig.one).stream().anyMatch(schema -> schema.startsWith("shop__n")));
        Object midway = backUp().get("latest");
        jobs.get();
        Run.of("switchover", "one", "--to", rig.replica.address(), "--config", live)
                .succeeded();
        run(client, "INSERT INTO kinds (name) VALUES ('after a promotion')");
        backUp();
        Run.of("switchover", "one", "--to", rig.one.address(), "--config", live).succeeded();

        restore(folder, fresh, "--at", midway).succeeded();
        try (TestProxy restored = TestProxy.start(SettingsLoader.load(fresh));
                Connection reader = restored.connect()) {
            assertThat(Jdbc.number(reader, "SELECT COUNT(*) FROM words")).isEqualTo(3600);
        }
        BackupRig.empty(rig.newOne, rig.newTwo);
        restore(folder, fresh).succeeded();
        assertThat(BackupRig.contents(rig.newOne)).isEqualTo(BackupRig.contents(rig.one));
        assertThat(BackupRig.contents(rig.newTwo)).isEqualTo(BackupRig.contents(rig.two));
        BackupRig.empty(rig.newOne, rig.newTwo);
    }

    @Test
    @Order(6)
    @Tag("soak")
    void aCopyBeginsAgainAfterDdlAndResumesAfterAStop() throws Exception {
        Path earlier = folder;
        folder = scratch.resolve("second");
        List<String> lines = new CopyOnWriteArrayList<>();
        Progress meddling = new Progress(line -> {
            lines.add(line);
            try {
                if (line.startsWith("Replica set two: copying")
                        && lines.stream().noneMatch(it -> it.startsWith("Replica set two begins again"))) {
                    Run.of("backup", "--to", folder, "--config", live).failedWith("Another backup is writing");
                    // Neither the snapshot nor an error would show this.
                    rig.two.execute("RENAME TABLE shop.x TO shop.z, shop.y TO shop.x, shop.z TO shop.y");
                } else if (line.equals("Copying binlogs")) {
                    throw new CancellationException();
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
        rig.two.execute("CREATE TABLE shop.x SELECT 1 AS n", "CREATE TABLE shop.y SELECT 2 AS n");

        assertThatThrownBy(() -> Backup.run(proxy.router(), folder, 2, meddling))
                .isInstanceOf(CancellationException.class);

        assertThat(lines).anyMatch(line -> line.startsWith("Replica set two begins again: DDL changed"));
        restore(folder, fresh).failedWith("no finished backup");
        assertThat(backUp().get("copied")).isEqualTo(List.of());

        Progress stopping = new Progress(line -> {
            if (line.equals("Replaying binlogs")) {
                throw new CancellationException();
            }
        });
        assertThatThrownBy(() -> Restore.run(
                        SettingsLoader.load(fresh), new Restore.Request(folder, null, null, false, 2), stopping))
                .isInstanceOf(CancellationException.class);
        assertThatThrownBy(() -> Router.open(SettingsLoader.load(fresh), null).close())
                .hasMessageContaining("a restore onto it has not ended");
        restore(folder, fresh).succeeded();
        assertThat(BackupRig.contents(rig.newOne)).isEqualTo(BackupRig.contents(rig.one));
        assertThat(BackupRig.contents(rig.newTwo)).isEqualTo(BackupRig.contents(rig.two));
        BackupRig.empty(rig.newOne, rig.newTwo);

        rig.two.execute("FLUSH BINARY LOGS");
        rig.two.execute("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY");
        Run.of("backup", "--to", earlier, "--config", live).failedWith("purged", "a new one");
    }

    @Test
    @Order(7)
    void aLostSetIsRestoredWhileTheOtherLivesOnAndIsNeverTornSilently() throws Exception {
        backUp();
        String shard = BackupRig.value(
                rig.one,
                "SELECT schema_name FROM shop__catalog.shards WHERE replica_set = 'two' AND state = 'serving'");
        Path replaced = BackupRig.settings(scratch, List.of(rig.one, rig.replica), List.of(rig.newTwo));
        restore(folder, replaced, "--set", "two").failedWith(rig.two.address(), "still");
        run(
                client,
                "UPDATE wallets SET balance = 1",
                "ALTER TABLE wallets ADD owner INT DEFAULT 3",
                "CREATE INDEX by_owner ON wallets (owner)",
                "CREATE TABLE memos (id INT PRIMARY KEY)");
        rig.two.kill();

        restore(folder, replaced, "--set", "two").failedWith("two and one are there only in part", "--accept-loss");
        rig.newTwo.execute("ALTER TABLE " + shard + ".wallets ADD stray INT");
        Run unlike = restore(folder, replaced, "--set", "two");
        unlike.failedWith("DDL has run since", "wallets in " + shard);
        assertThat(unlike.err()).contains("loaded already");
        rig.newTwo.execute("ALTER TABLE " + shard + ".wallets DROP stray");
        assertThat(Run.of("status", "--config", replaced).out()).contains("a restore onto it has not ended");
        assertThat(restore(folder, replaced, "--set", "two", "--accept-loss").succeeded())
                .contains("only in part")
                .doesNotContain("were changed since");

        // The router that has run all along finds the new server.
        await().ignoreExceptions().until(() -> {
            try (Connection connection = proxy.connect()) {
                run(connection, "UPDATE wallets SET balance = 7");
                return Jdbc.number(connection, "SELECT SUM(balance) FROM wallets WHERE owner = 3") == 7 * WALLETS;
            }
        });
    }

    @Test
    @Order(8)
    @Tag("soak")
    void aLostHomeIsRestoredWithoutRepeatingAnId() throws Exception {
        live = BackupRig.settings(scratch, List.of(rig.one, rig.replica), List.of(rig.newTwo));
        folder = scratch.resolve("third");
        rig.one.execute("CREATE TABLE shop.remarks (id INT AUTO_INCREMENT PRIMARY KEY)");
        backUp();
        long known = Long.parseLong(
                BackupRig.value(rig.one, "SELECT IFNULL(MAX(reserved), 0) FROM shop__catalog.sequences"));
        try (Connection home = rig.one.connect()) {
            var unused = proxy.router().catalog().ids().reserve(home, "orders", null, known, 100_000, Long.MAX_VALUE);
        }
        rig.one.execute("INSERT INTO shop.remarks VALUES (5000)");
        rig.replica.kill();
        rig.one.kill();
        Path replaced = BackupRig.settings(scratch, List.of(rig.newOne), List.of(rig.newTwo));

        restore(folder, replaced, "--set", "one").succeeded();

        try (TestProxy restarted = TestProxy.start(SettingsLoader.load(replaced));
                Connection connection = restarted.connect()) {
            run(connection, "INSERT INTO orders (code) VALUES ('after')");
            assertThat(Jdbc.number(connection, "SELECT id FROM orders WHERE code = 'after'"))
                    .isGreaterThan(known + 100_000);
            run(connection, "INSERT INTO remarks VALUES ()");
            assertThat(Jdbc.number(connection, "SELECT id FROM remarks")).isGreaterThan(5000);
            assertThat(Jdbc.number(connection, "SELECT SUM(balance) FROM wallets"))
                    .isEqualTo(7 * WALLETS);
        }
    }
}
