package io.shardrouter.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.config.SettingsException;
import io.shardrouter.config.SettingsLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class EnvironmentSettingsTest {
    private static final String BASE = """
            shard-router:
              database: shop
              username: router
              replica-sets:
                west:
                  servers: [{address: "w1:3306", zone: a}, {address: "w2:3306", zone: b}]
                East-1:
                  servers: ["e1:3306"]
              tables:
                Order_Items: {shard-key: order_id, global-indexes: []}
                order$log: {shard-key: id, global-indexes: [PRIMARY, by_day]}
                countries: {type: broadcast}
              reads: {max-lag: 2s}
              writes:
              limits: {}
              pool:
                driver: {cachePrepStmts: true}
            """;

    private final ConfigurableEnvironment environment = new AbstractEnvironment() {};

    @Test
    void yamlMeansWhatItMeansToTheProxy() throws IOException {
        yaml(BASE);
        assertThat(read()).isEqualTo(SettingsLoader.parse(BASE));
    }

    @ParameterizedTest
    @CsvSource({
        "shard-router.reads.max-lag",
        "shardRouter.reads.maxLag",
        "shard_router.reads.max_lag",
        "shard-router.reads[max-lag]"
    })
    void anySpellingOverridesAnyOther(String name) throws IOException {
        yaml(BASE);
        properties(name + "=9s");
        assertThat(read().reads().maxLag()).isEqualTo(Duration.ofSeconds(9));
    }

    @Test
    void aHigherSourceReplacesWholeListsAndKeepsHomeFirst() throws IOException {
        yaml(BASE);
        properties("""
                shard-router.replica-sets.added.servers=a1:1, a2:2
                shard-router.replica-sets.west.servers[0].address=w9:3306
                shard-router.reads=
                """);
        Settings settings = read();
        assertThat(settings.replicaSets()).extracting(ReplicaSet::name).containsExactly("west", "East-1", "added");
        assertThat(settings.replicaSets().get(0).servers()).containsExactly(new Server("w9", 3306, null));
        assertThat(settings.replicaSets().get(2).servers())
                .extracting(Server::address)
                .containsExactly("a1:1", "a2:2");
        assertThat(settings.reads().maxLag()).isEqualTo(Duration.ofSeconds(2));
    }

    @Test
    void variablesReachEveryKindOfKey() throws IOException {
        yaml(BASE);
        variables(Map.of(
                "SHARD_ROUTER_READS_MAX_LAG",
                "7s",
                "SHARDROUTER_INITIALSHARDS",
                "8",
                "SHARD_ROUTER_TABLES_ORDER_ITEMS_SHARD_KEY",
                "customer_id",
                "SHARD_ROUTER_TABLES_ORDER_ITEMS_GLOBAL_INDEXES",
                "by_sku, PRIMARY",
                "SHARD_ROUTER_TABLES_NEW_THINGS_TYPE",
                "broadcast",
                "SHARDROUTER_REPLICASETS_EAST1_SERVERS_0_ADDRESS",
                "e7:3306",
                "SHARD_ROUTER_REPLICA_SETS_WEST_SERVERS",
                "w7,w8",
                "SHARD_ROUTER_POOL_HIKARI_MAX_LIFETIME",
                "60000",
                "SHARD_ROUTER_MYSQL_HOME",
                "/opt/mysql",
                "SHARD_ROUTER_SERVICE_PORT",
                "3307"));
        Settings settings = read();
        assertThat(settings.reads().maxLag()).isEqualTo(Duration.ofSeconds(7));
        assertThat(settings.initialShards()).isEqualTo(8);
        assertThat(settings.tables())
                .hasSize(4)
                .containsEntry("Order_Items", new TableRule("customer_id", false, List.of("by_sku", "PRIMARY")))
                .containsEntry("new_things", new TableRule(null, false));
        assertThat(settings.replicaSets())
                .flatExtracting(ReplicaSet::servers)
                .extracting(Server::host)
                .containsExactly("w7", "w8", "e7");
        assertThat(settings.pool().hikari()).isEqualTo(Map.of("max-lifetime", "60000"));
    }

    @Test
    void placeholdersAreResolvedOnlyInTheValuesThatWin() throws IOException {
        yaml(BASE + "  password: ${UNSET}\n  zone: ${ZONE:b}\n");
        properties("shard-router.password=${DB_PASSWORD}");
        variables(Map.of("DB_PASSWORD", " 007,x "));
        assertThat(read().password().reveal()).isEqualTo(" 007,x ");
        assertThat(read().zone()).isEqualTo("b");
    }

    @Test
    void aProfileOverridesTheRest(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("application.yml"), BASE + """
                ---
                spring.config.activate.on-profile: live
                shard-router.zone: live-zone
                ---
                spring.config.activate.on-profile: other
                shard-router.zone: other-zone
                """);
        environment
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        "arguments",
                        Map.of("spring.config.location", file.toUri().toString(), "spring.profiles.active", "live")));
        ConfigDataEnvironmentPostProcessor.applyTo(environment);
        assertThat(read().zone()).isEqualTo("live-zone");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            shard-router.reads.max-lga=1s                       | Did you mean max-lag?
            shard-router.reads.max-lag=soon                     | shard-router.reads.max-lag: 'soon' is not valid
            shard-router.reads=fast                             | Write keys under it
            shard-router.tables.orders.shard-key=               | shard-router.tables.orders.shard-key: it is missing
            shard-router.replica-sets.west.servers[1].address=x | servers[0].address: it is missing
            shard-router.password=${UNSET}                      | ${UNSET} has no value
            shard-router.password=hunter${two}                  | a placeholder in it has no value
            """)
    void aProblemNamesItsKeyItsFixAndItsFile(String property, String message) throws IOException {
        yaml(BASE);
        properties(property);
        assertThatThrownBy(this::read)
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll(message, "override.properties] - ")
                .hasMessageNotContaining("hunter")
                .hasNoCause();
    }

    private Settings read() {
        return new EnvironmentSettings(environment).read();
    }

    private void yaml(String text) throws IOException {
        new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(text.getBytes(UTF_8), "application.yml"))
                .forEach(environment.getPropertySources()::addFirst);
    }

    private void properties(String text) throws IOException {
        ByteArrayResource file = new ByteArrayResource(text.getBytes(UTF_8), "override.properties");
        new PropertiesPropertySourceLoader()
                .load("properties", file)
                .forEach(environment.getPropertySources()::addFirst);
    }

    private void variables(Map<String, Object> variables) {
        environment.getPropertySources().addFirst(new SystemEnvironmentPropertySource("variables", variables));
    }
}
