package io.shardrouter.workflow.importing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.job.Job;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgramNeedsTest {
    private static final Pattern REMEDY = Pattern.compile("GRANT it (.*)\\.$");
    private static final String[] PROGRAMS = """
            CREATE SCHEMA unlogged
            CREATE SCHEMA shop
            USE shop
            CREATE TABLE log (id INT PRIMARY KEY, line TEXT)
            CREATE FUNCTION loud(words TEXT) RETURNS TEXT DETERMINISTIC RETURN CONCAT(words, '!')
            CREATE FUNCTION dice() RETURNS INT NO SQL RETURN RAND() * 6
            CREATE FUNCTION vague() RETURNS INT RETURN 1
            CREATE TRIGGER shout BEFORE INSERT ON log FOR EACH ROW SET NEW.line = loud(NEW.line)
            CREATE VIEW louder AS SELECT loud(line) line FROM log
            CREATE PROCEDURE tidy() DELETE FROM log
            CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy()
            INSERT INTO mysql.time_zone VALUES (9000, 'N')
            INSERT INTO mysql.time_zone_name VALUES ('Own/Zone', 9000)
            INSERT INTO mysql.time_zone_transition_type VALUES (9000, 0, 3600, 0, 'OWN')
            SET time_zone = 'Own/Zone'
            CREATE EVENT zoned ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy()""".split("\n");

    @TempDir
    Path folder;

    @Test
    @Tag("soak")
    void theGrantsThatTheSurveyAsksForAreEnough() throws Exception {
        try (PrivateServers servers = new PrivateServers();
                TestDatabase database = TestDatabase.create("initial-shards: 2");
                Connection one = TestServers.connect(TestServers.one());
                Connection two = TestServers.connect(TestServers.two())) {
            LocalServer source = servers.start("log-bin-trust-function-creators=ON", "binlog-ignore-db=unlogged");
            source.execute(PROGRAMS);
            String account = database.name();
            String yaml = Files.readString(database.configFile()).replace("username: root", "username: " + account);
            Settings settings = SettingsLoader.load(Files.writeString(folder.resolve("settings.yml"), yaml));
            try {
                createAsDocumented(one, account);
                createAsDocumented(two, account);
                List<String> problems = problems(settings, request(source, "shop"));
                assertThat(String.join("\n", problems))
                        .contains(
                                "CREATE ROUTINE, CREATE VIEW, TRIGGER, EVENT ON `" + account + "`.*",
                                "CREATE ROUTINE, CREATE VIEW, TRIGGER ON `" + account + "\\_\\_%`.*",
                                "function loud, function vague, trigger shout",
                                "log_bin_trust_function_creators",
                                "refuses the function vague",
                                "event zoned was made under");
                assertThat(problems).hasSize(5);
                assertThat(problems(settings, request(source, "unlogged")))
                        .anyMatch(problem -> problem.contains("leaves unlogged out of its binary log"));

                for (String problem : problems) {
                    for (var remedy : REMEDY.matcher(problem).results().toList()) {
                        Jdbc.run(one, "GRANT " + remedy.group(1) + " TO " + account);
                    }
                }
                assertThat(problems(settings, request(source, "shop", "zoned")))
                        .singleElement()
                        .asString()
                        .contains("function vague");
                try (Importer importer = new Importer(settings)) {
                    ImportRequest request = request(source, "shop", "vague", "zoned");
                    Job job = importer.run(
                            request, importer.survey(request), importer.pace(), true, false, running -> {});
                    assertThat(job.phase()).isEqualTo(Job.Phase.DONE);
                }
                Jdbc.run(one, "USE " + account, "INSERT INTO log VALUES (1, 'a')");
                assertThat(Jdbc.column(one, "SELECT line FROM louder")).containsExactly("a!!");
            } finally {
                Jdbc.run(one, "DROP USER IF EXISTS " + account);
                Jdbc.run(two, "DROP USER IF EXISTS " + account);
            }
        }
    }

    private static ImportRequest request(LocalServer source, String schema, String... skipped) {
        return new ImportRequest(
                new SourceLogin("root", new Settings.Secret(""), new Settings.Tls(Settings.TlsMode.AUTO, null)),
                List.of(new Origin(PrivateServers.serverOf(source), schema)),
                Map.of(),
                Set.of(skipped));
    }

    private static List<String> problems(Settings settings, ImportRequest request) throws SQLException {
        try (Importer importer = new Importer(settings)) {
            return importer.survey(request).problems();
        }
    }

    /** The database has the account's name. */
    private static void createAsDocumented(Connection server, String account) throws Exception {
        Jdbc.run(server, "CREATE USER " + account);
        String manual = Files.readString(Path.of("../docs/operations.md"));
        for (var grant : Pattern.compile("(?m)^(GRANT [^;]*) TO router@")
                .matcher(manual)
                .results()
                .toList()) {
            Jdbc.run(server, grant.group(1).replace("shop", account) + " TO " + account);
        }
    }
}
