package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds everything that is wrong with servers, so that one failed start names it all. */
final class ServerChecks {
    private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)");
    private static final int[] OLDEST = {8, 0, 30};
    private static final int READ_TIMEOUT_MILLIS = 30_000;
    private static final String NAME_CASE = "lower_case_table_names";

    private final Topology topology;
    private final PhysicalNames names;
    private final List<String> furtherPrivileges;

    private record Findings(List<String> problems, Map<String, String> variables) {}

    ServerChecks(Topology topology, PhysicalNames names) {
        this(topology, names, List.of());
    }

    ServerChecks(Topology topology, PhysicalNames names, List<String> furtherPrivileges) {
        this.furtherPrivileges = furtherPrivileges;
        this.topology = topology;
        this.names = names;
    }

    List<String> problems(List<ReplicaSet> sets) {
        Map<Server, CompletableFuture<Findings>> running = new LinkedHashMap<>();
        for (ReplicaSet set : sets) {
            for (Server server : set.servers()) {
                running.put(
                        server,
                        CompletableFuture.supplyAsync(
                                () -> inspect(server), check -> Background.start("server-check", check)));
            }
        }
        List<String> problems = new ArrayList<>();
        Map<String, Map<String, List<Server>>> byValue = new TreeMap<>();
        running.forEach((server, future) -> {
            Findings findings = future.join();
            problems.addAll(findings.problems());
            findings.variables()
                    .forEach((name, value) -> byValue.computeIfAbsent(name, key -> new LinkedHashMap<>())
                            .computeIfAbsent(value, key -> new ArrayList<>())
                            .add(server));
        });
        byValue.forEach((name, servers) -> {
            if (servers.size() > 1 && (name.equals(NAME_CASE) || SessionVariables.RESTRICTED.contains(name))) {
                String remedy = name.equals(NAME_CASE)
                        ? "Initialise them all with one value."
                        : "Give them one value, or GRANT the router's account SESSION_VARIABLES_ADMIN ON *.*.";
                problems.add("The servers differ in %s: %s. %s".formatted(name, servers, remedy));
            }
        });
        return problems;
    }

    private Findings inspect(Server server) {
        Map<String, String> variables = new HashMap<>();
        try (Connection connection = topology.dedicated(server)) {
            connection.setNetworkTimeout(Runnable::run, READ_TIMEOUT_MILLIS);
            variables.putAll(variables(connection));
            // As the router's connections have them.
            variables.putAll(show(
                    connection,
                    "SHOW SESSION VARIABLES WHERE variable_name IN ('%s')"
                            .formatted(String.join("', '", SessionVariables.RESTRICTED))));
            List<String> problems = new ArrayList<>(judge(server, variables));
            Grants grants = new Grants(Sql.strings(connection, "SHOW GRANTS"));
            List<String> missing = new ArrayList<>(grants.missing(names));
            missing.addAll(grants.missingOnServer(furtherPrivileges));
            if (isGrouped(variables)) {
                missing.addAll(grants.missingOn("performance_schema", List.of("SELECT")));
            }
            for (String grant : missing) {
                problems.add("The router's account on %s lacks privileges. GRANT it %s.".formatted(server, grant));
            }
            return new Findings(problems, variables);
        } catch (SQLException e) {
            String message = Objects.requireNonNullElse(e.getMessage(), e.toString());
            return new Findings(
                    List.of(message.contains(server.address()) ? message : server + ": " + message), variables);
        }
    }

    /** Those that the checks judge. */
    static Map<String, String> variables(Connection connection) throws SQLException {
        String sql = """
                SHOW GLOBAL VARIABLES WHERE variable_name IN
                ('version', 'gtid_mode', 'log_bin', 'binlog_format', 'lower_case_table_names',
                'group_replication_group_name', 'group_replication_single_primary_mode')""";
        return show(connection, sql);
    }

    private static Map<String, String> show(Connection connection, String sql) throws SQLException {
        Map<String, String> variables = new HashMap<>();
        Sql.list(connection, sql, row -> Map.entry(row.getString(1), row.getString(2)))
                .forEach(variable -> variables.put(variable.getKey(), variable.getValue()));
        return variables;
    }

    static List<String> judge(Server server, Map<String, String> variables) {
        String version = variables.getOrDefault("version", "");
        if (version.contains("MariaDB")) {
            return List.of("%s runs MariaDB (%s). Use MySQL 8.0.30 or later.".formatted(server, version));
        }
        List<String> problems = new ArrayList<>();
        if (!isRecent(version)) {
            problems.add("%s runs MySQL %s. Upgrade it to 8.0.30 or later.".formatted(server, version));
        }
        if (!"ON".equals(variables.get("gtid_mode"))) {
            problems.add("%s has gtid_mode = %s. Start it with gtid_mode = ON and enforce_gtid_consistency = ON."
                    .formatted(server, variables.get("gtid_mode")));
        }
        if (!"ON".equals(variables.get("log_bin"))) {
            problems.add(server + " writes no binary log. Start it with log_bin.");
        }
        // Servers that no longer have the variable always log rows.
        String format = variables.getOrDefault("binlog_format", "ROW");
        if (!format.equals("ROW")) {
            problems.add("%s has binlog_format = %s. Set it to ROW.".formatted(server, format));
        }
        if (isGrouped(variables) && !"ON".equals(variables.get("group_replication_single_primary_mode"))) {
            problems.add(
                    server
                            + " is in a group with several primaries. Run SELECT group_replication_switch_to_single_primary_mode().");
        }
        return problems;
    }

    private static boolean isGrouped(Map<String, String> variables) {
        return !variables.getOrDefault("group_replication_group_name", "").isEmpty();
    }

    private static boolean isRecent(String version) {
        Matcher matcher = VERSION.matcher(version);
        if (!matcher.lookingAt()) {
            return false;
        }
        int[] parts = new int[OLDEST.length];
        Arrays.setAll(parts, i -> Integer.parseInt(matcher.group(i + 1)));
        return Arrays.compare(parts, OLDEST) >= 0;
    }
}
