package io.shardrouter.engine;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ClientDefaults;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.session.UserVariables;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the defaults of home's primary, so that a {@code SET GLOBAL} there reaches new clients as it would on one MySQL. */
final class DefaultsWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DefaultsWatch.class);
    private static final int INTERVAL_SECONDS = 1;
    private static final String INIT_CONNECT = "init_connect";
    private static final String NOTE = "@shard_router_";
    /** It may find too many, which are then NULL. */
    private static final Pattern USER_VARIABLE = Pattern.compile("(?<!@)@[`'\"]?([\\w$.]{1,64})");

    private static final List<String> SETTABLE = settable();

    private final Settings settings;
    private final Topology topology;
    private final ReplicaSetState home;
    private final ScheduledExecutorService thread;
    private volatile ClientDefaults current;

    // Only the thread uses these.
    private ServerGlobals last;
    private boolean failing;

    private record ServerGlobals(Server server, Map<String, String> globals) {}

    /** The first reading blocks. */
    @SuppressWarnings("FutureReturnValueIgnored") // A refresh handles its own failures.
    DefaultsWatch(Settings settings, Topology topology) throws SQLException {
        this.settings = settings;
        this.topology = topology;
        this.home = topology.set(settings.replicaSets().get(0).name());
        Server primary = home.awaitWritable().server();
        try (Connection connection = topology.control(primary)) {
            this.last = read(primary, connection);
            this.current = interpret(last, connection);
        }
        this.thread = Background.scheduler("defaults");
        thread.scheduleWithFixedDelay(this::refresh, INTERVAL_SECONDS, INTERVAL_SECONDS, TimeUnit.SECONDS);
    }

    /** Never blocks. */
    ClientDefaults current() {
        return current;
    }

    @Override
    public void close() {
        Background.stop(thread);
    }

    /** After a failure the last defaults go on, which are as alike on all servers as new ones. */
    private void refresh() {
        Member primary = home.primary();
        if (primary == null) {
            return;
        }
        try (Connection connection = topology.control(primary.server())) {
            ServerGlobals reading = read(primary.server(), connection);
            if (!reading.equals(last)) {
                current = interpret(reading, connection);
                last = reading;
            }
            failing = false;
        } catch (SQLException | RuntimeException e) {
            if (!failing
                    && !thread.isShutdown()
                    && !(e instanceof SQLException error && ErrorKind.OUTAGE.covers(error))) {
                LOG.warn("Cannot read home's defaults; clients get the last known. {}", e.getMessage());
                failing = true;
            }
        }
    }

    private static ServerGlobals read(Server primary, Connection connection) throws SQLException {
        List<String> names = new ArrayList<>(SETTABLE);
        names.add(INIT_CONNECT);
        return new ServerGlobals(primary, select(connection, "@@GLOBAL.", names));
    }

    private ClientDefaults interpret(ServerGlobals reading, Connection connection) throws SQLException {
        Map<String, String> global = new TreeMap<>(reading.globals());
        Map<String, String> atLogin = "''".equals(global.remove(INIT_CONNECT)) ? global : afterLogin(reading.server());
        if ((differInRestricted(global) || differInRestricted(atLogin)) && !DriverSettings.setRestricted(connection)) {
            // Every connection keeps its server's values, and would fail to set them.
            global.keySet().removeAll(SessionVariables.RESTRICTED);
            atLogin.keySet().removeAll(SessionVariables.RESTRICTED);
        }
        return new ClientDefaults(atLogin, global, HostZone.read(connection));
    }

    /** A new connection notes what init_connect has left, before it takes the baseline. */
    private Map<String, String> afterLogin(Server primary) throws SQLException {
        StringJoiner notes = new StringJoiner(", ");
        SETTABLE.forEach(name -> notes.add(NOTE + name + " = @@SESSION." + name));
        Properties properties = DriverSettings.properties(settings, primary);
        properties.setProperty("sessionVariables", notes + ", " + properties.getProperty("sessionVariables"));
        try (Connection fresh = DriverSettings.connect(primary, properties)) {
            Map<String, String> values = select(fresh, NOTE, SETTABLE);
            Matcher mention = USER_VARIABLE.matcher(String.valueOf(Sql.string(fresh, "SELECT @@" + INIT_CONNECT)));
            while (mention.find()) {
                String key = UserVariables.key(mention.group(1));
                String literal = UserVariables.read(fresh, key);
                if (literal != null) {
                    values.put(key, literal);
                }
            }
            return values;
        }
    }

    private static boolean differInRestricted(Map<String, String> values) {
        for (String name : SessionVariables.RESTRICTED) {
            String value = values.get(name);
            if (value != null && !value.equals(SessionVariables.BASELINE.get(name))) {
                return true;
            }
        }
        return false;
    }

    private static Map<String, String> select(Connection connection, String prefix, List<String> names)
            throws SQLException {
        String sql = "SELECT " + prefix + String.join(", " + prefix, names);
        return Sql.list(connection, sql, row -> literals(row, names)).get(0);
    }

    private static Map<String, String> literals(ResultSet row, List<String> names) throws SQLException {
        Map<String, String> literals = new TreeMap<>();
        for (int i = 0; i < names.size(); i++) {
            String text = row.getString(i + 1);
            literals.put(
                    names.get(i),
                    text == null ? "NULL" : row.getObject(i + 1) instanceof Number ? text : Quote.text(text));
        }
        return literals;
    }

    private static List<String> settable() {
        List<String> names = new ArrayList<>(SessionVariables.BASELINE.keySet());
        names.removeIf(SessionVariables::isFixed);
        return names;
    }
}
