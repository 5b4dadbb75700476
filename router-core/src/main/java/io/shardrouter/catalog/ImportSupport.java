package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a router does at its start, for tables and servers that come from outside. */
public final class ImportSupport {
    private ImportSupport() {}

    /** What is wrong with a server's version and binary log, and which privileges the connection's account lacks. */
    public static List<String> serverProblems(
            Connection connection, Server server, List<String> onServer, String schema, List<String> onSchema)
            throws SQLException {
        List<String> problems = new ArrayList<>(ServerChecks.judge(server, ServerChecks.variables(connection)));
        Grants grants = new Grants(Sql.strings(connection, "SHOW GRANTS"));
        List<String> missing = new ArrayList<>(grants.missingOnServer(onServer));
        missing.addAll(grants.missingOn(schema, onSchema));
        for (String grant : missing) {
            problems.add("The account on %s lacks privileges. GRANT it %s.".formatted(server, grant));
        }
        return problems;
    }

    /** What the account lacks on home and on the router's other schemas, each as the middle of a {@code GRANT}. */
    public static List<String> missingGrants(
            Connection connection, PhysicalNames names, List<String> onHome, List<String> onOthers)
            throws SQLException {
        return new Grants(Sql.strings(connection, "SHOW GRANTS")).missingOn(names, onHome, onOthers);
    }

    public static boolean holdsOnServer(Connection connection, String privilege) throws SQLException {
        return new Grants(Sql.strings(connection, "SHOW GRANTS"))
                .missingOnServer(List.of(privilege))
                .isEmpty();
    }

    /** The catalog's rules with those that the settings add, by folded name. Conflicts go into {@code problems}. */
    public static Map<String, TableRule> mergeRules(
            Catalog catalog, Map<String, TableRule> wanted, List<String> problems) throws SQLException {
        Schema schema = catalog.reload().schema();
        RuleChanges changes = new RuleChanges(wanted, schema.rules(), Map.of(), schema.defaults());
        problems.addAll(changes.conflicts(catalog.names()));
        return changes.merged();
    }

    /** For a table that does not exist yet. It counts from the next schema version on. */
    public static void putRule(Catalog catalog, CatalogLock lock, String table, TableRule rule) throws SQLException {
        ServerDefaults defaults = catalog.layout().schema().defaults();
        new RuleStore(lock.connection(), catalog.names()).put(defaults.fold(table), rule);
        GlobalIndexStore indexes = new GlobalIndexStore(lock.connection(), catalog.names());
        for (GlobalIndex leftOver : indexes.of(List.of(table), defaults)) {
            indexes.remove(leftOver);
        }
    }
}
