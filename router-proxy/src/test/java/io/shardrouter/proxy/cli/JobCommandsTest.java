package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobCommandsTest {
    private static final int ROWS = 400;

    private static TestDatabase database;
    private static Front front;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("tables: {orders: {shard-key: id}}");
        command("split", "s1").failedWith("has no sharded database");
        front = Front.library(database.settings(), new SimpleMeterRegistry());
        front.run(
                "CREATE TABLE orders (id INT PRIMARY KEY, body BLOB)",
                IntStream.range(0, ROWS)
                        .mapToObj(id -> "(" + id + ", REPEAT('x', 10000))")
                        .collect(Collectors.joining(", ", "INSERT INTO orders VALUES ", "")));
        assertThat(command("jobs").succeeded()).contains("no jobs");
    }

    @AfterAll
    static void stop() {
        front.close();
        database.close();
    }

    @Test
    void anInterruptedSplitIsResumedByTheSameCommand(@TempDir Path folder) throws Exception {
        String id = interrupt(folder, "split", "s1");
        assertThat(job(id)).containsEntry("phase", "copying").containsEntry("runner", null);
        assertThat(command("jobs").succeeded()).contains("split s1", "stopped while copying", "told to stop");
        command("move", "s1", "--to", "two").failedWith("belongs to the unfinished job " + id);

        Run resumed = command("split", "s1", "--threads", "2");
        assertThat(resumed.succeeded()).contains("Job " + id + " is done", "read-only, until");
        assertThat(resumed.err())
                .contains("Resuming", "verifying", "cutting over")
                .doesNotContain("\r");
        assertThat(command("split", "s1").succeeded()).isEqualTo(resumed.out());
        assertThat(job(id)).containsEntry("phase", "done");
        command("cancel", id).failedWith("has cut over");
        assertThat(front.number("SELECT COUNT(*) FROM orders")).isEqualTo(ROWS);
    }

    @Test
    @Tag("soak")
    void aCancelledJobEndsItsRunner(@TempDir Path folder) throws Exception {
        try (Child runner = slowly(folder, "move", "s2", "--to", "two")) {
            String id = runner.awaitOutput("(?s)Job (\\d+) replaces.*copying");
            assertThat(job(id).get("runner")).asString().contains(Long.toString(runner.pid()));
            command("undo", id).failedWith("shard-router cancel " + id);
            assertThat(command("cancel", id).succeeded()).contains("is cancelled");
            command("undo", id).failedWith("it was cancelled");
            assertThat(runner.exitsWith(1)).contains("was cancelled").doesNotContain("resumes");
        }
        assertThat(command("move", "s2", "--to", "one").succeeded()).contains("already");
    }

    @Test
    @Tag("soak")
    void aMergeIsFoundAgainInEitherOrderAndUndone() throws SQLException {
        String done = command("merge", "s4", "s3", "--to", "one").succeeded();
        assertThat(done).contains("on one replaced s3, s4");
        assertThat(command("merge", "s3", "s4").succeeded()).isEqualTo(done);
        String id = done.split(" ", 3)[1];
        assertThat(job(id)).containsEntry("undoable", true).containsEntry("undoneBy", null);
        assertThat(command("jobs").succeeded()).contains("can be undone until " + job(id).get("undoUntil"));

        String undo = command("undo", id).succeeded().split(" ", 3)[1];
        assertThat(job(id)).containsEntry("undoable", false).containsEntry("undoneBy", Integer.valueOf(undo));
        assertThat(job(undo)).containsEntry("kind", "split").containsEntry("undoes", Integer.valueOf(id));
        assertThat(command("undo", id).succeeded()).contains("undone already, by job " + undo);
        assertThat(front.number("SELECT COUNT(*) FROM orders")).isEqualTo(ROWS);
    }

    @Test
    void aJobThatDoesNotFitOnADiskIsRefused(@TempDir Path folder) throws IOException {
        Path cramped = Files.writeString(
                folder.resolve("cramped.yml"),
                Files.readString(database.configFile()) + "\n  reshard: {disk-sizes: {two: 10MB}}\n");
        Run.of("move", "s2", "--to", "two", "--config", cramped)
                .failedWith("of the 10MB that the settings state, and the job needs");
    }

    @Test
    void badWordsNameTheirRemedy() {
        command("split", "s2", "--into", "1").failedWith("at least 2");
        command("split", "s2", "--at-hash", "7").failedWith("16 hex digits");
        command("split", "s2", "--at", "x").failedWith("no value of the shard key");
        command("split", "s2", "--threads", "0").failedWith("from 1 to 64 threads");
        command("split", "s2", "--max-rate", "fast").failedWith("Write a size");
        command("move", "s2").failedWith("--to");
        command("move", "s2", "--to", "mars").failedWith("Choose among one, two");
        command("merge", "s2").failedWith("SHARD");
        command("undo", "4711").failedWith("no job 4711");
    }

    private static String interrupt(Path folder, String... words) throws Exception {
        try (Child runner = slowly(folder, words)) {
            String id = runner.awaitOutput("(?s)Job (\\d+) replaces.*copying");
            runner.terminate();
            assertThat(runner.exitsWith(1)).contains("It was interrupted", "The same command resumes it");
            return id;
        }
    }

    private static Child slowly(Path folder, String... words) throws Exception {
        return Child.shardRouter(folder, arguments(List.of(words), "--max-rate", "1KB"));
    }

    private static Map<String, Object> job(String id) {
        return command("jobs", "--json").json("jobs").stream()
                .filter(job -> String.valueOf(job.get("id")).equals(id))
                .findFirst()
                .orElseThrow();
    }

    private static Run command(String... words) {
        return Run.of(arguments(List.of(words)));
    }

    private static Object[] arguments(List<String> words, String... more) {
        return Stream.of(
                        words,
                        List.of(more),
                        List.of("--config", database.configFile().toString()))
                .flatMap(List::stream)
                .toArray();
    }
}
