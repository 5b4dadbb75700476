package io.shardrouter.proxy.shardingsphere;

import com.mysql.cj.conf.ConnectionUrl;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.exceptions.CJException;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Secret;
import io.shardrouter.reshard.importing.Origin;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** An entry of {@code dataSources}. Of its URL only the server, the database and the login count. */
record DataSource(Origin origin, String username, Secret password) {

    static DataSource of(String name, Map<String, Object> keys) {
        String url = Objects.toString(keys.getOrDefault("jdbcUrl", keys.get("url")), "");
        HostInfo host = parse(name, url.replaceFirst("^jdbc:mariadb:", "jdbc:mysql:"));
        return new DataSource(
                new Origin(
                        new Server(host.getHost().replaceAll("[\\[\\]]", ""), host.getPort(), null),
                        host.getDatabase()),
                Objects.toString(keys.get("username"), Objects.toString(host.getUser(), "")),
                new Secret(Objects.toString(keys.get("password"), Objects.toString(host.getPassword(), ""))));
    }

    private static HostInfo parse(String name, String url) {
        BadRules unusable = new BadRules(
                "Data source %s needs a jdbcUrl like jdbc:mysql://HOST:PORT/DATABASE, with its primary alone."
                        .formatted(name));
        try {
            ConnectionUrl parsed = ConnectionUrl.getConnectionUrlInstance(url, new Properties());
            if (parsed.getType() != ConnectionUrl.Type.SINGLE_CONNECTION
                    || Objects.toString(parsed.getMainHost().getDatabase(), "").isEmpty()) {
                throw unusable;
            }
            return parsed.getMainHost();
        } catch (CJException | IllegalArgumentException e) {
            throw unusable;
        }
    }
}
