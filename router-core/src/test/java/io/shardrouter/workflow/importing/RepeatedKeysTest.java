package io.shardrouter.workflow.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestServers;
import io.shardrouter.workflow.importing.ImportListener.Step;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import io.shardrouter.workflow.importing.ImportRequest.Merge;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each table has two nodes on two servers, and is to be sharded by {@code k}. */
class RepeatedKeysTest {
    private static final int ON_FIRST_SHARD = keyOnShard(0);
    private static final int ON_SECOND_SHARD = keyOnShard(1);

    /** Columns and keys, and two rows. Whether they repeat a key is for one table of MySQL's to say. */
    private static final List<String> PAIRS = """
            v BIGINT UNSIGNED UNIQUE                                | 18446744073709551615 | 18446744073709551615
            v INT UNIQUE                                            | NULL         | NULL
            v FLOAT UNIQUE                                          | 1.0000001    | 1.0000002
            v CHAR(9) COLLATE utf8mb4_0900_ai_ci UNIQUE             | 'José'       | 'JOSE'
            v VARCHAR(9) COLLATE utf8mb4_0900_ai_ci UNIQUE          | 'a'          | 'a '
            v VARCHAR(9) COLLATE utf8mb4_unicode_ci UNIQUE          | 'ß'          | 'SS  '
            v VARCHAR(9) COLLATE utf8mb4_bin UNIQUE                 | 'a'          | 'A'
            v VARCHAR(9) CHARACTER SET utf16 UNIQUE                 | ''           | ' '
            v VARBINARY(9) UNIQUE                                   | X'ff'        | X'ff20'
            v TEXT CHARACTER SET latin1, UNIQUE (v(3) DESC)         | 'abcd'       | 'ABCE'
            v CHAR(9), UNIQUE ((SUBSTRING_INDEX(v, ',', 1)))        | 'a,b'        | 'A,c'
            v INT, UNIQUE ((v % 10))                                | 13           | 23
            v CHAR(9), w CHAR(9), UNIQUE (v, w)                     | 'a', 'bc'    | 'ab', 'c'
            v DATETIME(3), w BLOB, UNIQUE (v, w(1))                 | '2024-01-01', X'ff00' | '2024-01-01', X'ff01'
            """.lines().toList();

    @Test
    void theSurveyNamesWhatOneIndexWouldCallDuplicates() throws Exception {
        try (Deployment deployment = new Deployment("")) {
            Map<String, Boolean> duplicates = new HashMap<>();
            for (String pair : PAIRS) {
                String[] cells = pair.split(" +\\| ", -1);
                String name = "t" + duplicates.size();
                String insert = "INSERT IGNORE INTO %s VALUES (%d, %s)";
                deployment.create(name, "k INT PRIMARY KEY, " + cells[0]);
                Jdbc.run(deployment.first, insert.formatted(name, ON_FIRST_SHARD, cells[1]));
                Jdbc.run(deployment.second, insert.formatted(name, ON_SECOND_SHARD, cells[2]));
                Jdbc.run(deployment.first, "BEGIN", insert.formatted(name, ON_SECOND_SHARD, cells[2]));
                duplicates.put(name, Jdbc.number(deployment.first, "SELECT COUNT(*) FROM " + name) == 1);
                Jdbc.run(deployment.first, "ROLLBACK");
            }
            ImportSurvey survey = deployment.survey();
            assertThat(duplicates).containsValues(true, false);
            duplicates.forEach((name, repeated) -> assertThat(
                            survey.problems().stream().anyMatch(line -> line.contains(" of " + name + " is repeated")))
                    .as(name)
                    .isEqualTo(repeated));
            assertThat(String.join("\n", survey.problems()))
                    .contains(
                            "(v = 'José', k = %d) in %s.t3".formatted(ON_FIRST_SHARD, deployment.rig.database.name()),
                            "(v = 'JOSE', k = %d) in %s.t3".formatted(ON_SECOND_SHARD, deployment.other.schema()))
                    .doesNotContain("t1 ");
            assertThat(survey.rules().values()).noneMatch(TableRule::uniquePerShard);
        }
    }

    @Test
    void uniquePerShardInTheSettingsAllowsRepeatsOnDifferentShardsOnly() throws Exception {
        try (Deployment deployment = new Deployment("t: {shard-key: k, unique-per-shard: true}")) {
            deployment.create("t", "id INT PRIMARY KEY AUTO_INCREMENT, k INT");
            Jdbc.run(deployment.first, "INSERT INTO t VALUES (1, %d), (2, %1$d)".formatted(ON_FIRST_SHARD));
            Jdbc.run(
                    deployment.second,
                    "INSERT INTO t VALUES (1, %d), (2, %d)".formatted(ON_SECOND_SHARD, ON_FIRST_SHARD));
            assertThat(String.join("\n", deployment.survey().problems()))
                    .contains("id = 2", "repeat 1 of the values of key PRIMARY within a shard")
                    .doesNotContain("id = 1");

            Jdbc.run(deployment.second, "DELETE FROM t WHERE id = 2");
            deployment.run(deployment.survey(), Step.STAGED);
            assertThat(deployment.imported("SELECT id FROM t ORDER BY id")).containsExactly("1", "1", "2");
        }
    }

    @Test
    @Tag("soak")
    void aRepeatThatIsWrittenAfterTheSurveyStopsItBeforeTheCutOver() throws Exception {
        try (Deployment deployment = new Deployment("")) {
            deployment.create("t", "id INT PRIMARY KEY AUTO_INCREMENT, k INT");
            deployment.create("u", "id INT AUTO_INCREMENT, k INT, v CHAR(1), PRIMARY KEY (k, v), UNIQUE wide (id, v)");
            deployment.create("w", "k INT PRIMARY KEY, mail CHAR(9), n INT, UNIQUE (mail(3)), UNIQUE ((n % 10))");
            String insert = "INSERT INTO %s VALUES (%d, %d%s)";
            Jdbc.run(deployment.first, "INSERT INTO w VALUES (%d, 'José', 13)".formatted(ON_FIRST_SHARD));
            Jdbc.run(deployment.second, "INSERT INTO w VALUES (%d, 'Ann', 14)".formatted(ON_SECOND_SHARD));
            Jdbc.run(
                    deployment.first,
                    insert.formatted("t", 7, ON_FIRST_SHARD, ""),
                    insert.formatted("u", 8, ON_FIRST_SHARD, ", 'a'"));
            Jdbc.run(deployment.second, insert.formatted("u", 8, ON_SECOND_SHARD, ", 'b'"));
            ImportSurvey clean = deployment.survey();
            String undo = "DELETE FROM t";

            deployment.assertStops(clean, Step.STAGED, insert.formatted("t", 7, ON_SECOND_SHARD, ""), undo, "id = 7");
            deployment.assertStops(clean, Step.FOLLOWING, insert.formatted("t", 7, ON_FIRST_SHARD, ""), undo, "'7'");
            deployment.assertStops(
                    clean,
                    Step.FOLLOWING,
                    "UPDATE w SET mail = 'JOSHUA'",
                    "UPDATE w SET mail = NULL",
                    "mail = 'JOSHUA'");
            deployment.assertStops(clean, Step.STAGED, "UPDATE w SET n = 23", "UPDATE w SET n = 24", "'3'");
            deployment.assertStops(
                    clean, Step.FOLLOWING, "UPDATE u SET v = 'A'", "UPDATE u SET v = 'b'", "id = 8, v = 'A'");

            deployment.run(clean, Step.FOLLOWING, insert.formatted("t", 9, ON_SECOND_SHARD, ""));
            assertThat(deployment.imported("SELECT id FROM t UNION ALL SELECT id FROM u ORDER BY id"))
                    .containsExactly("7", "8", "8", "9");
        }
    }

    private static int keyOnShard(int shard) {
        return IntStream.iterate(0, key -> key + 1)
                .filter(key -> KeyHash.ofInteger(key) >>> 63 == shard)
                .findFirst()
                .orElseThrow();
    }

    private static final class Deployment implements AutoCloseable {
        final ImportRig rig;
        final Origin other;
        final Connection first;
        final Connection second;
        private final List<Origin> origins;
        private final Map<String, Merge> merges = new HashMap<>();

        Deployment(String rules) throws SQLException {
            rig = new ImportRig(rules);
            other = new Origin(TestServers.two(), "old_" + rig.database.name());
            origins = List.of(rig.request().origins().get(0), other);
            first = rig.source;
            second = TestServers.connect(other.server());
            Jdbc.run(second, "CREATE SCHEMA " + other.schema(), "USE " + other.schema());
        }

        void create(String name, String columns) throws SQLException {
            String create = "CREATE TABLE %s (%s) COLLATE utf8mb4_0900_ai_ci".formatted(name, columns);
            Jdbc.run(first, create);
            Jdbc.run(second, create);
            List<DataNode> nodes =
                    origins.stream().map(origin -> new DataNode(origin, name)).toList();
            merges.put(name, new Merge(nodes, false, new TableRule("k", false), null));
        }

        private ImportRequest request() {
            return new ImportRequest(rig.request().login(), origins, merges, Set.of());
        }

        ImportSurvey survey() throws SQLException {
            return rig.importer.survey(request());
        }

        /** To the end, with writes on the second node at one step. */
        void run(ImportSurvey survey, Step when, String... writes) throws SQLException {
            rig.importer.run(request(), survey, rig.importer.pace(), true, false, ImportRig.listener(step -> {
                try {
                    Jdbc.run(second, step == when ? writes : new String[0]);
                } catch (SQLException e) {
                    throw new AssertionError(e);
                }
            }));
        }

        void assertStops(ImportSurvey survey, Step when, String write, String undo, String named) throws SQLException {
            assertThatThrownBy(() -> run(survey, when, write)).hasMessageContainingAll(named, "resume the job");
            assertThat(rig.sourceIsReadOnly()).isFalse();
            Jdbc.run(second, undo);
        }

        List<String> imported(String query) throws SQLException {
            try (Connection routed = rig.router().getConnection()) {
                return Jdbc.column(routed, query);
            }
        }

        @Override
        public void close() throws SQLException {
            try (rig;
                    second) {
                Jdbc.run(second, "ALTER SCHEMA " + other.schema() + " READ ONLY = 0", "DROP SCHEMA " + other.schema());
            }
        }
    }
}
