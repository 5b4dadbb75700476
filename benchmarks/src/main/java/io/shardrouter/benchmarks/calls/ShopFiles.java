package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Databases;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.config.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The settings with which each entrant reaches its copy of a {@link Shop}. */
record ShopFiles(Path folder) {
    /** The zone of the entrants. */
    static final String ZONE = "here";

    Path plain(String shop, int server) {
        return folder.resolve(shop + "-" + server + ".properties");
    }

    Path library(String shop) {
        return folder.resolve(shop + ".yml");
    }

    Path shardingSphere(String shop, boolean federation) {
        return folder.resolve(shop + (federation ? "-federation.yml" : "-shardingsphere.yml"));
    }

    void write(String shop, List<List<Server>> replicaSets) throws IOException {
        List<Server> first = replicaSets.get(0);
        for (int server = 0; server < first.size(); server++) {
            Files.writeString(
                    plain(shop, server),
                    "jdbcUrl=%s\nusername=%s\npassword=%s\n"
                            .formatted(
                                    Databases.url(first.get(server), Shop.plainSchema(shop)),
                                    Servers.USER,
                                    Servers.PASSWORD));
        }
        Files.writeString(library(shop), settings(shop, replicaSets));
        Files.writeString(shardingSphere(shop, false), rules(shop, replicaSets, false));
        Files.writeString(shardingSphere(shop, true), rules(shop, replicaSets, true));
    }

    private static String settings(String shop, List<List<Server>> replicaSets) {
        StringBuilder yaml = new StringBuilder("""
                shard-router:
                  database: %s
                  zone: %s
                  username: %s
                  password: "%s"
                  initial-shards: %d
                  tables:
                    customers: {shard-key: id}
                    orders: {shard-key: customer_id}
                    products: {shard-key: id}
                    countries: {type: broadcast}
                  replica-sets:
                """.formatted(shop, ZONE, Servers.USER, Servers.PASSWORD, Shop.SHARDS));
        for (int set = 0; set < replicaSets.size(); set++) {
            String servers = replicaSets.get(set).stream()
                    .map(server -> "{address: \"%s\", zone: %s}"
                            .formatted(server, server.zone() == null ? ZONE : server.zone()))
                    .collect(Collectors.joining(", "));
            yaml.append("    set%d: {servers: [%s]}\n".formatted(set + 1, servers));
        }
        return yaml.toString();
    }

    /** With MOD, the fastest of its algorithms. Each instance in a JVM needs a store of its own for its rules. */
    private static String rules(String shop, List<List<Server>> replicaSets, boolean federation) {
        StringBuilder yaml = new StringBuilder("""
                databaseName: %1$s
                mode: {type: Standalone, repository: {type: JDBC, props: {jdbc_url: "jdbc:h2:mem:%1$s;DB_CLOSE_DELAY=0;DATABASE_TO_UPPER=false;MODE=MYSQL"}}}
                sqlFederation:
                  sqlFederationEnabled: %2$s
                  allQueryUseSQLFederation: false
                  executionPlanCache: {initialCapacity: 2000, maximumSize: 65535}
                rules:
                  - !SHARDING
                    autoTables:
                      customers: {actualDataSources: "ds${0..%3$d}", shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
                      orders: {actualDataSources: "ds${0..%3$d}", shardingStrategy: {standard: {shardingColumn: customer_id, shardingAlgorithmName: mod}}}
                      products: {actualDataSources: "ds${0..%3$d}", shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
                    bindingTables: ["customers,orders"]
                    shardingAlgorithms:
                      mod: {type: MOD, props: {sharding-count: %4$d}}
                  - !BROADCAST
                    tables: [countries]
                dataSources:
                """.formatted(shop, federation, Shop.SHARDS - 1, Shop.SHARDS));
        for (int shard = 0; shard < Shop.SHARDS; shard++) {
            String url = Databases.url(Shop.peerServer(replicaSets, shard), Shop.peerSchema(shop, shard));
            yaml.append(Databases.peerDataSource(shard, url));
        }
        return yaml.toString();
    }
}
