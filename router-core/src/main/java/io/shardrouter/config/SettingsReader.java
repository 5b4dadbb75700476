package io.shardrouter.config;

import static io.shardrouter.config.Values.choice;
import static io.shardrouter.config.Values.duration;
import static io.shardrouter.config.Values.integer;
import static io.shardrouter.config.Values.size;
import static java.util.Objects.requireNonNullElse;
import static java.util.function.Function.identity;

import io.shardrouter.config.Settings.Budget;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.config.Settings.Durability;
import io.shardrouter.config.Settings.Endpoint;
import io.shardrouter.config.Settings.Limits;
import io.shardrouter.config.Settings.Pool;
import io.shardrouter.config.Settings.Proxy;
import io.shardrouter.config.Settings.Reads;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.Reshard;
import io.shardrouter.config.Settings.Secret;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.config.Settings.Tls;
import io.shardrouter.config.Settings.TlsMode;
import io.shardrouter.config.Settings.User;
import io.shardrouter.config.Settings.Writes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives each key its meaning, its default and its bounds. */
final class SettingsReader {

    private final Path folder;
    private final boolean forProxy;

    private enum TableType {
        SHARDED,
        BROADCAST
    }

    /** Relative paths start at {@code folder}. What only the proxy needs is demanded only {@code forProxy}. */
    SettingsReader(Path folder, boolean forProxy) {
        this.folder = folder;
        this.forProxy = forProxy;
    }

    /** The result is of use only if {@code root} has no problems afterwards. */
    Settings read(SettingsSection root) {
        return new Settings(
                requireNonNullElse(
                        root.required("database", "Name the database that clients use.", Values::database), ""),
                root.optional("zone", identity()),
                requireNonNullElse(root.required("username", "Name the router's MySQL account.", identity()), ""),
                root.secret("password"),
                root.value("initial-shards", "4", integer(1, 65_536)),
                replicaSets(root),
                tables(root),
                root.value("unlisted-tables", "home", choice(Settings.UnlistedTables.class)),
                tls(root.section("tls")),
                pool(root.section("pool")),
                reads(root.section("reads")),
                writes(root.section("writes")),
                limits(root.section("limits")),
                new Settings.Log(root.section("log").value("slow-statement", "10s", duration("0s"))),
                reshard(root.section("reshard")),
                budget(root.section("budget")),
                proxy(root.section("proxy")));
    }

    private static List<ReplicaSet> replicaSets(SettingsSection root) {
        if (!root.has("replica-sets")) {
            root.missing("replica-sets", "Add one, as replica-sets: {one: {servers: [{address: \"db1:3306\"}]}}.");
        }
        List<ReplicaSet> sets = new ArrayList<>();
        Map<String, String> owners = new HashMap<>();
        root.named("replica-sets", Values::replicaSetName)
                .forEach((name, set) -> sets.add(new ReplicaSet(name, servers(name, set, owners))));
        return List.copyOf(sets);
    }

    private static List<Server> servers(String name, SettingsSection set, Map<String, String> owners) {
        if (!set.has("servers")) {
            set.missing("servers", "List the primary and its replicas, as servers: [{address: \"db1:3306\"}].");
        }
        List<Server> servers = new ArrayList<>();
        for (SettingsSection item : set.list("servers", "address")) {
            Endpoint address = item.required("address", "Write host:port.", Values::serverAddress);
            String zone = item.optional("zone", identity());
            if (address == null) {
                continue;
            }
            Server server = new Server(address.host(), address.port(), zone);

            String owner = owners.putIfAbsent(server.place(), name);
            if (owner != null) {
                item.problem("address", server + " is already in replica set " + owner + ". List each server once.");
            }
            servers.add(server);
        }
        return List.copyOf(servers);
    }

    private static Map<String, TableRule> tables(SettingsSection root) {
        Map<String, TableRule> rules = new LinkedHashMap<>();
        root.named("tables", Values::identifier).forEach((name, table) -> rules.put(name, table(table)));
        return Collections.unmodifiableMap(rules);
    }

    private static TableRule table(SettingsSection table) {
        TableType type = table.optional("type", choice(TableType.class));
        boolean uniquePerShard = table.value("unique-per-shard", "false", Values::flag);
        List<String> globalIndexes = globalIndexes(table);
        if (type == TableType.BROADCAST) {
            if (globalIndexes != null && !globalIndexes.isEmpty()) {
                table.problem(
                        "global-indexes",
                        "a broadcast table is whole on every shard, and needs none. Remove the list.");
            }
            if (table.has("shard-key") || uniquePerShard) {
                table.problem("type", "a broadcast table is whole on every shard. Remove the type, or the other keys.");
            }
            return new TableRule(null, false);
        }
        String fix = "Name the column to shard by, or write type: broadcast. A table that is not listed lives in home.";
        boolean badType = type == null && table.has("type");
        return new TableRule(
                badType
                        ? table.optional("shard-key", Values::shardKey)
                        : table.required("shard-key", fix, Values::shardKey),
                uniquePerShard,
                globalIndexes);
    }

    private static @Nullable List<String> globalIndexes(SettingsSection table) {
        List<String> names = table.values("global-indexes", Values::identifier);
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (String name : requireNonNullElse(names, List.<String>of())) {
            if (!seen.add(name)) {
                table.problem("global-indexes", "the index " + name + " is listed twice. Keep one.");
            }
        }
        return names;
    }

    private Tls tls(SettingsSection tls) {
        TlsMode mode = tls.value("mode", "auto", choice(TlsMode.class));
        Path ca = tls.optional("ca", Values.path(folder).andThen(Values::readable));
        return new Tls(mode, ca);
    }

    private static Pool pool(SettingsSection pool) {
        return new Pool(
                pool.optional("max-size", integer(1, 100_000)),
                pool.value("borrow-timeout", "10s", duration("1ms")),
                pool.value("connect-timeout", "3s", duration("1ms")),
                pool.options("hikari"),
                pool.options("driver"));
    }

    private static Reads reads(SettingsSection reads) {
        return new Reads(
                reads.value("consistency", "read-your-writes", choice(Consistency.class)),
                reads.value("max-lag", "5s", duration("1ms")));
    }

    private static Writes writes(SettingsSection writes) {
        return new Writes(
                writes.value("durability", "local", choice(Durability.class)),
                writes.value("durability-timeout", "5s", duration("1ms")),
                writes.value("primary-wait", "10s", duration("0s")),
                // MySQL counts lock waits in whole seconds.
                writes.value("lock-wait", "5s", duration("1s")));
    }

    private static Limits limits(SettingsSection limits) {
        return new Limits(
                limits.value("max-gather", "256MB", size("1KB", "1024TB")),
                limits.value("max-spool", "4GB", size("1KB", "1024TB")),
                limits.value("max-table-lock", "1h", duration("1s")));
    }

    private static Reshard reshard(SettingsSection reshard) {
        Function<String, Long> diskSize = size("0B", "1024TB");
        Map<String, Long> diskSizes = new HashMap<>();
        reshard.options("disk-sizes").forEach((set, text) -> {
            try {
                diskSizes.put(Values.replicaSetName(set), diskSize.apply(text.strip()));
            } catch (IllegalArgumentException e) {
                reshard.problem(
                        "disk-sizes", "it takes a size for each replica set, as {one: 500GB}. " + e.getMessage());
            }
        });
        return new Reshard(
                reshard.value("threads", "4", integer(1, 64)),
                reshard.value("max-rate", "0B", size("0B", "1TB")),
                reshard.value("max-hold", "2s", duration("100ms")),
                reshard.value("keep-retired", "1h", duration("0s")),
                reshard.value("disk-size", "0B", diskSize),
                Map.copyOf(diskSizes));
    }

    private static Budget budget(SettingsSection budget) {
        return new Budget(
                budget.value("max-size", "250GB", size("1MB", "1024TB")),
                budget.value("restore-within", "15m", duration("1s")),
                budget.value("network", "2.5Gbps", Values::speed),
                budget.value("min-hit-rate", "0.99", Values::fraction),
                budget.value("check-every", "1m", duration("100ms")),
                budget.value("auto", "false", Values::flag));
    }

    private Proxy proxy(SettingsSection proxy) {
        Endpoint listen = proxy.value("listen", "127.0.0.1:3307", Values::listenAddress);
        Endpoint http = proxy.value("http", "127.0.0.1:8307", Values::listenAddress);
        if (listen.port() != 0 && listen.port() == http.port() && listen.host().equals(http.host())) {
            proxy.problem("http", "it is the same as listen. Give each a port of its own.");
        }
        // Only the proxy opens these files; other users of the same settings need not be able to.
        Function<String, Path> file = forProxy ? Values.path(folder).andThen(Values::readable) : Values.path(folder);
        Path certificate = proxy.optional("certificate", file);
        Path privateKey = proxy.optional("private-key", file);
        boolean requireTls = proxy.value("require-tls", "false", Values::flag);
        if (!proxy.has("certificate") && (proxy.has("private-key") || requireTls)) {
            proxy.missing("certificate", "TLS to clients needs a PEM certificate chain and its private-key.");
        }
        if (!proxy.has("private-key") && proxy.has("certificate")) {
            proxy.missing("private-key", "Name the PEM file with the certificate's key.");
        }
        return new Proxy(
                listen,
                http,
                users(proxy),
                certificate,
                privateKey,
                requireTls,
                proxy.value("max-connections", "10000", integer(1, 10_000_000)),
                proxy.value("max-packet", "64MB", size("1KB", "1GB")),
                proxy.value("max-prepared-statements", "1000", integer(0, 1_000_000)),
                proxy.value("login-timeout", "10s", duration("1ms")));
    }

    private List<User> users(SettingsSection proxy) {
        if (forProxy && !proxy.has("users")) {
            proxy.missing("users", "Name who may log in, as users: [{name: app, password: \"${APP_PASSWORD}\"}].");
        }
        List<User> users = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (SettingsSection item : proxy.list("users", null)) {
            String name = item.required("name", "Name the account that clients log in with.", identity());
            Secret password = item.secret("password");
            boolean readOnly = item.value("read-only", "false", Values::flag);
            boolean createDatabases = item.value("create-databases", "false", Values::flag);
            if (!item.isGiven("password")) {
                item.missing("password", "Give one, such as \"${APP_PASSWORD}\"; write \"\" to mean none.");
            }
            if (name != null && !names.add(name)) {
                item.problem("name", "the user " + name + " is listed twice. Keep one.");
            }
            users.add(new User(requireNonNullElse(name, ""), password, readOnly, createDatabases));
        }
        return List.copyOf(users);
    }
}
