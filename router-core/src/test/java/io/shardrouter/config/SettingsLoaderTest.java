package io.shardrouter.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardrouter.config.Settings.Budget;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.config.Settings.Endpoint;
import io.shardrouter.config.Settings.Reads;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsLoaderTest {
    private static final String MINIMAL = """
            shard-router:
              database: shop
              username: root
              replica-sets: {one: {servers: ["db1:3306"]}}
            """;
    private static final String FULL = """
            shard-router:
              database: shop
              zone: a
              username: root
              password: pässword
              initial-shards: 8
              replica-sets:
                west:
                  servers:
                    - {address: "127.0.0.1:3311", zone: a}
                    - {address: "[::1]:3312", zone: b}
                east: {servers: [db3]}
              tables:
                Orders: {shard-key: customer_id, unique-per-shard: true, global-indexes: [PRIMARY, "`a,b`, c"]}
                items: {shard-key: id, global-indexes: []}
                countries: {type: broadcast}
              reads: {consistency: eventual, max-lag: 1.5s}
              budget: {max-size: 250GB, restore-within: 15m, network: 2.5Gbps, min-hit-rate: 0.99, check-every: 1m, auto: false}
              proxy:
                listen: "0.0.0.0:3307"
                users: [{name: app, password: secret, read-only: true}]
            """;

    @TempDir
    Path folder;

    @Test
    void readsEveryKindOfValue() {
        Settings settings = SettingsLoader.parse(FULL);

        assertThat(settings.replicaSets())
                .containsExactly(
                        new ReplicaSet(
                                "west", List.of(new Server("127.0.0.1", 3311, "a"), new Server("::1", 3312, "b"))),
                        new ReplicaSet("east", List.of(new Server("db3", 3306, null))));
        assertThat(settings.tables())
                .containsExactly(
                        Map.entry("Orders", new TableRule("customer_id", true, List.of("PRIMARY", "a,b", "c"))),
                        Map.entry("items", new TableRule("id", false, List.of())),
                        Map.entry("countries", new TableRule(null, false)));
        assertThat(settings.reads()).isEqualTo(new Reads(Consistency.EVENTUAL, Duration.ofMillis(1500)));
        assertThat(settings.budget())
                .isEqualTo(new Budget(
                        250L << 30, Duration.ofMinutes(15), 2_500_000_000L, 0.99, Duration.ofMinutes(1), false));
        assertThat(settings.proxy().listen()).isEqualTo(new Endpoint("0.0.0.0", 3307));
        assertThat(settings.proxy().users().get(0).readOnly()).isTrue();
        assertThat(settings.toString()).doesNotContain("pässword", "secret");
    }

    @Test
    void theManualGivesEveryKeyWithItsDefault() throws IOException {
        String manual = Files.readString(Path.of("../docs/settings.md"));

        assertThat(SettingKeys.withDefaults())
                .containsEntry("proxy.listen", "127.0.0.1:3307")
                .allSatisfy((key, byDefault) -> assertThat(manual)
                        .contains("| `" + key + "` |" + (byDefault.isEmpty() ? "" : " `" + byDefault + "` |")));
    }

    @ParameterizedTest
    @CsvSource({"UTF-8, false", "UTF-8, true", "UTF-16LE, true", "UTF-16BE, true", "UTF-16LE, false", "UTF-16BE, false"
    })
    void readsFilesAsWindowsSavesThem(Charset charset, boolean byteOrderMark) throws IOException {
        Path file = Files.writeString(
                folder.resolve("a.yml"), (byteOrderMark ? "\uFEFF" : "") + FULL.replace("\n", "\r\n"), charset);

        assertThat(SettingsLoader.load(file)).isEqualTo(SettingsLoader.parse(FULL));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "reads: {max_lag: 2s, consistency: PRIMARY}",
                "Reads: {maxLag: 2000 ms, Consistency: Primary}",
                "READS: {MAX-LAG: PT2S, CONSISTENCY: ' primary '}",
                "reads.max-lag: 2S\nreads.consistency: primary",
                "reads.max-lag: 2s\nreads: {consistency: primary}",
                "reads: {<<: {max-lag: 9s, consistency: primary}, max-lag: 2s}"
            })
    void acceptsOtherSpellings(String yaml) {
        assertThat(with(yaml).reads()).isEqualTo(new Reads(Consistency.PRIMARY, Duration.ofSeconds(2)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "no", "1e3", "0x1F", "1_000", "12:30", "2026-01-01", "1.50", "True"})
    void scalarsStayText(String text) {
        Settings settings = with("password: " + text + "\nzone: " + text);

        assertThat(settings.password().reveal()).isEqualTo(text);
        assertThat(settings.zone()).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${SET}                  | a: ${b} #c
            x${EMPTY}y              | xy
            ${UNSET:de:fault}       | de:fault
            ${UNSET:${UNSET:deep}}! | deep!
            a${UNSET:}              | a
            \\${SET} $5             | ${SET} $5
            """)
    void replacesVariablesWithoutReadingThemAsYaml(String written, String meant) {
        Map<String, String> variables = Map.of("SET", "a: ${b} #c", "EMPTY", "");

        assertThat(SettingsLoader.parse(MINIMAL + "  password: '" + written + "'", variables::get)
                        .password()
                        .reveal())
                .isEqualTo(meant);
    }

    @Test
    void readsItsOwnBlockOfASpringFile() {
        String yaml = "server: {port: '${UNSET}'}\nshard-router.zone: a\n" + MINIMAL + """
                ---
                spring.config.activate.on-profile: other
                shard-router: {zone: b}
                """;

        assertThat(SettingsLoader.parse(yaml).zone()).isEqualTo("a");
    }

    @Test
    void pathsStartAtTheFile() throws IOException {
        Path ca = Files.writeString(folder.resolve("ca.pem"), "");
        Path file = Files.writeString(
                Files.createDirectory(folder.resolve("etc")).resolve("a.yml"), MINIMAL + "  tls: {ca: ../ca.pem}");

        assertThat(SettingsLoader.load(file).tls().ca()).isEqualTo(ca);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            reads: {max-lga: 5s}                           | shard-router.reads.max-lga (line 5) | Did you mean max-lag?
            max-lag: 5s                                    | shard-router.max-lag        | belong under shard-router.reads
            colour: red                                    | shard-router.colour         | The keys here are database,
            tables: {t: {shardkye: id}}                    | tables.t.shardkye           | Did you mean shard-key?
            Database: other                                | shard-router.Database       | twice, first on line 2
            tables: {t: {shard-key: a}, t: {shard-key: b}} | tables.t                    | twice
            tables: {t: {}}                                | tables.t.shard-key          | type: broadcast
            tables: {t: id}                                | tables.t                    | single value
            tables: [t]                                    | shard-router.tables         | it is a list
            tables: {t: {shard-key: [a, b]}}               | tables.t.shard-key          | single value
            tables: {t: {shard-key: "a, b"}}               | tables.t.shard-key          | one column
            tables: {t: {type: brodcast}}                  | tables.t.type               | Did you mean broadcast?
            tables: {t: {type: broadcast, shard-key: id}}  | tables.t.type               | Remove
            tables.t: {type: broadcast, global-indexes: a} | tables.t.global-indexes     | needs none
            tables.t: {shard-key: k, global-indexes: 'a,A'} | tables.t.global-indexes    | listed twice
            tables.t: {shard-key: k, global-indexes: {a: b}} | tables.t.global-indexes   | takes a list
            replica-sets.two.servers: ["DB1"]              | two.servers[0].address      | already in replica set one
            replica-sets.two.servers: ["db2:99999"]        | two.servers[0].address      | 1 to 65535
            replica-sets.two.servers: [3306]               | two.servers[0].address      | host:port
            replica-sets.two.servers: []                   | replica-sets.two.servers    | missing
            reads: {max-lag: 5}                            | reads.max-lag               | with its unit
            reads: {max-lag: -5s}                          | reads.max-lag               | with its unit
            reads: {max-lag: 9999999999999d}               | reads.max-lag               | too large
            initial-shards: 0                              | initial-shards              | from 1 to 65536
            initial-shards: 1,024                          | initial-shards              | whole number
            limits: {max-gather: "1,5GB"}                  | limits.max-gather           | such as 512KB
            budget: {max-size: 250}                        | budget.max-size             | with its unit
            budget: {min-hit-rate: 99}                     | budget.min-hit-rate         | 99%
            budget: {network: 10G}                         | budget.network              | 2.5Gbps
            budget: {auto: maybe}                          | budget.auto                 | true or false
            zone: ${UNSET_VARIABLE}                        | shard-router.zone           | UNSET_VARIABLE is not set
            zone: ${UNSET_VARIABLE:-a}                     | shard-router.zone           | ${NAME:default}
            tls: {ca: nowhere.pem}                         | tls.ca                      | PEM file
            proxy: {require-tls: true}                     | proxy.certificate           | missing
            proxy: {listen: 8307}                          | proxy.http                  | same as listen
            proxy: {users: [{name: app}]}                  | proxy.users[0].password     | missing
            proxy: {users: [{name: a, password: ${A}}]}    | line 5                      | quotes around ${VARIABLES}
            """)
    void namesTheKeyAndTheFix(String yaml, String key, String fix) {
        SettingsException failure = catchThrowableOfType(SettingsException.class, () -> with(yaml));

        assertThat(failure.problems()).singleElement().asString().contains(key, fix);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a__b",
                "shop_",
                "mysql",
                "a.b",
                "a b",
                "a1234567890123456789012345678901234567890123456789012345678901234"
            })
    void refusesDatabaseNamesThatCouldClashWithPhysicalOnes(String name) {
        assertThatThrownBy(() -> SettingsLoader.parse(MINIMAL.replace("shop", name)))
                .hasMessageContaining("shard-router.database");
    }

    @Test
    void reportsAllProblemsAtOnceWithTheFile() throws IOException {
        Path file = Files.writeString(folder.resolve("a.yml"), "shard-router: {pool: {max-size: many}, colour: red}");

        SettingsException failure =
                catchThrowableOfType(SettingsException.class, () -> SettingsLoader.loadForProxy(file));

        assertThat(failure)
                .hasMessageContainingAll(
                        file + ": 6 problems",
                        ".database",
                        ".username",
                        ".replica-sets",
                        ".pool.max-size",
                        ".colour",
                        ".proxy.users");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "password: *hunter2",
                "password: !hunter2",
                "password: &hunter2",
                "password: @hunter2",
                "password: \"hunter2",
                "password: \"\\qhunter2\"",
                "password: hunter2: x",
                "password: [hunter2]",
                "password: {hunter2}",
                "password:hunter2",
                "password: a${hunter2}",
                "password: ${hunter2",
                "pasword: hunter2",
                "password: hunter2\npassword: hunter2",
                "password: hunter2\u0001",
                "\tpassword: hunter2",
                "proxy: {users: [{name: a, password:hunter2}]}",
                "proxy: {users: [{name: a, password: x,hunter2}]}",
                "proxy: {users: ['app:hunter2']}",
                "proxy: {users: {app: hunter2}}",
                "replica-sets.two.servers: ['mysql://root:hunter2@db']",
                "replica-sets.two.servers: ['db/x?password=hunter2']"
            })
    void neverShowsAPassword(String yaml) {
        assertThatThrownBy(() -> with(yaml))
                .isInstanceOf(SettingsException.class)
                .hasNoCause()
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void explainsFilesThatHoldNoSettings() throws IOException {
        assertThatThrownBy(() -> SettingsLoader.load(folder.resolve("none"))).hasMessageContaining("no such file");
        assertThatThrownBy(() -> SettingsLoader.load(folder)).hasMessageContaining("is a folder");
        assertThatThrownBy(() -> SettingsLoader.load(Files.writeString(folder.resolve("a"), FULL, ISO_8859_1)))
                .hasMessageContaining("UTF-8");
        assertThatThrownBy(() -> SettingsLoader.parse("")).hasMessageContaining("no shard-router: block");
        assertThatThrownBy(() -> SettingsLoader.parse("shard-ruoter: {}"))
                .hasMessageContaining("Did you mean shard-router?");
    }

    @Test
    void namesWhatPastingFromAWebPageLeftBehind() {
        assertThatThrownBy(() -> SettingsLoader.parse("```yaml\n" + FULL + "```"))
                .hasMessageContainingAll("line 1", "Markdown");
        assertThatThrownBy(() -> SettingsLoader.parse("shard-router:\n  database:\u00a0shop\n  username: root"))
                .hasMessageContainingAll("line 2", "no-break");
        assertThatThrownBy(() -> SettingsLoader.parse("shard-router:\n\u00a0\u00a0database: shop\n  username: root"))
                .hasMessageContainingAll("line 2", "no-break");
    }

    @Test
    void boundsSizeDepthAndAliases() throws IOException {
        String doubling = "a0: &a0 [x, x]\n"
                + IntStream.range(1, 40)
                        .mapToObj(i -> "a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1))
                        .collect(Collectors.joining());
        for (String yaml : List.of(doubling, "a: &a [*a]", "a: " + "[".repeat(10_000), "#".repeat(4 << 20))) {
            Path file = Files.writeString(folder.resolve("a.yml"), yaml);
            assertThatThrownBy(() -> SettingsLoader.load(file)).hasMessageContaining("large");
        }
        String shared =
                IntStream.range(0, 1000).mapToObj(i -> "  t" + i + ": *rule\n").collect(Collectors.joining());
        assertThat(with("tables:\n  first: &rule {shard-key: id}\n" + shared).tables())
                .hasSize(1001);
    }

    @Test
    void damagedTextGivesSettingsOrASettingsException() {
        Random random = new Random(7);
        String noise = " \t\n:{}[],&*!|>'\"%@`#$\\.-?0x";
        int refused = 0;
        for (int round = 0; round < 3000; round++) {
            StringBuilder yaml = new StringBuilder(FULL);
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(yaml.length());
                yaml.replace(at, at + random.nextInt(3), String.valueOf(noise.charAt(random.nextInt(noise.length()))));
            }
            try {
                assertThat(SettingsLoader.parse(yaml.toString()).replicaSets()).isNotEmpty();
            } catch (SettingsException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 2999);
    }

    @ParameterizedTest
    @CsvSource({
        "1024, 1024, 1KB",
        "1.5 GiB, 1610612736, 1.5GB",
        "64m, 67108864, 64MB",
        "3B, 3, 3B",
        "2tb, 2199023255552, 2TB"
    })
    void readsAndWritesSizes(String text, long bytes, String shown) {
        assertThat(Units.parseSize(text)).isEqualTo(bytes);
        assertThat(Units.formatSize(bytes)).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({
        "1Gbps, 1000000000",
        "2.5 Gbit/s, 2500000000",
        "100MB/s, 800000000",
        "100Mb/s, 100000000",
        "500mbps, 500000000"
    })
    void readsSpeeds(String text, long bitsPerSecond) {
        assertThat(Units.parseSpeed(text)).isEqualTo(bitsPerSecond);
    }

    private static Settings with(String yaml) {
        return SettingsLoader.parse(MINIMAL + yaml.indent(2));
    }
}
