package io.shardrouter.proxy.cli;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.Cluster;
import io.shardrouter.local.ClusterShape;
import io.shardrouter.local.Folders;
import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.local.Ports;
import io.shardrouter.local.RouterConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "dev",
        description = {
            "Starts four local MySQL servers and the proxy, with a sample shop.",
            "Ctrl-C stops them all. The data stays for the next start."
        })
final class DevCommand extends BaseCommand {
    private static final int PROXY_PORT = 3307;
    private static final int FIRST_PORT = 3311;
    private static final long MEMORY = 512L << 20;
    private static final String PASSWORD = "app";

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "Where the data and settings lie (default: ${DEFAULT-VALUE}).")
    private Path folder = Path.of(".shard-router", "dev");

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The proxy's port (default: 3307, or as in the folder's settings).")
    private @Nullable Integer port;

    @Option(
            names = "--first-port",
            paramLabel = "PORT",
            description = "MySQL takes four ports from here on (default: 3311).")
    private @Nullable Integer firstPort;

    @Override
    void run() throws SQLException {
        try (Cluster cluster = new Cluster(folder, this::progress)) {
            cluster.lock();
            int proxyPort = freeProxyPort(cluster.configFile());
            int first = Objects.requireNonNullElse(
                    firstPort, cluster.shape().map(ClusterShape::firstPort).orElse(FIRST_PORT));
            MysqlInstallation mysql = MysqlInstallation.findOrInstall(this::progress);
            cluster.up(
                    mysql,
                    new ClusterShape(2, 1, first, List.of("a", "b"), false),
                    MEMORY,
                    new RouterConfig(SampleShop.DATABASE, PASSWORD, proxyPort, SampleShop.TABLE_RULES),
                    Cluster.Lifetime.ATTACHED);
            try {
                serve(cluster.configFile(), proxyPort, mysql);
            } finally {
                cluster.down();
            }
            progress("Stopped. The data stays in "
                    + Shell.brief(cluster.configFile().resolveSibling("")));
        }
    }

    /** Checked first, because everything after it is slow. */
    private int freeProxyPort(Path config) {
        int saved = Files.exists(config)
                ? SettingsLoader.loadForProxy(config).proxy().listen().port()
                : PROXY_PORT;
        int wanted = Objects.requireNonNullElse(port, saved);
        if (wanted < 0 || wanted > 65_535) {
            throw new CommandFailure("--port must lie between 0 and 65535.");
        }
        if (!Ports.isFree(wanted)) {
            throw new CommandFailure(
                    "Port " + wanted + " is in use by another program. Stop that, or choose another with --port.");
        }
        return wanted;
    }

    private void serve(Path config, int proxyPort, MysqlInstallation mysql) throws SQLException {
        Settings settings = listeningOn(proxyPort, SettingsLoader.loadForProxy(config));
        Path loaded = config.resolveSibling("sample-loaded");
        if (!Files.exists(loaded)) {
            progress("Loading the sample shop");
            SampleShop.load(settings);
            Folders.write(loaded, "");
        }
        ProxyApplication.serve(
                settings,
                (address, page) -> print(welcome(settings, address, page, config, mysql)),
                () -> progress("Stopping"));
    }

    private static String welcome(Settings settings, Server proxy, String page, Path config, MysqlInstallation mysql) {
        Settings.User user = settings.proxy().users().get(0);
        // A password of the user's own is asked for, not shown.
        String password = user.password().reveal().equals(PASSWORD) ? "-p" + PASSWORD : "-p";
        return """

                Ready. In another terminal:

                  %s

                and try:

                %s
                The status page: %s
                The shards and servers: %s
                Ctrl-C stops everything.
                """.formatted(
                        Shell.line(
                                mysql.client(),
                                "-h" + proxy.host(),
                                "-P" + proxy.port(),
                                "-u" + user.name(),
                                password,
                                settings.database()),
                        SampleShop.EXAMPLES.indent(2),
                        page,
                        Shell.self("status", "--config", Shell.brief(config)));
    }

    private static Settings listeningOn(int port, Settings all) {
        Settings.Proxy old = all.proxy();
        Settings.Proxy proxy = new Settings.Proxy(
                new Settings.Endpoint(old.listen().host(), port),
                // The page is no reason to fail, since its address is printed.
                Ports.isFree(old.http().port()) && old.http().port() != port
                        ? old.http()
                        : new Settings.Endpoint(old.http().host(), 0),
                old.users().stream()
                        .map(user -> new Settings.User(user.name(), user.password(), user.readOnly(), true))
                        .toList(),
                old.certificate(),
                old.privateKey(),
                old.requireTls(),
                old.maxConnections(),
                old.maxPacket(),
                old.maxPreparedStatements(),
                old.loginTimeout());
        return new Settings(
                all.database(),
                all.zone(),
                all.username(),
                all.password(),
                all.initialShards(),
                all.replicaSets(),
                all.tables(),
                all.unlistedTables(),
                all.tls(),
                all.pool(),
                all.reads(),
                all.writes(),
                all.limits(),
                all.log(),
                all.reshard(),
                all.budget(),
                proxy);
    }
}
