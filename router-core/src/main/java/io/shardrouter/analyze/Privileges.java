package io.shardrouter.analyze;

import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What a client may do through the router, in the terms of MySQL's grants. The router's own account reaches further.
 *
 * @param user as {@code name@host}
 */
public record Privileges(String user, List<String> databases, boolean readOnly, boolean createsDatabases) {
    private static final List<String> TO_READ = List.of("SELECT", "SHOW VIEW");
    private static final List<String> ALL = List.of(
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
            "CREATE",
            "DROP",
            "REFERENCES",
            "INDEX",
            "ALTER",
            "CREATE TEMPORARY TABLES",
            "LOCK TABLES",
            "EXECUTE",
            "CREATE VIEW",
            "SHOW VIEW",
            "CREATE ROUTINE",
            "ALTER ROUTINE",
            "EVENT",
            "TRIGGER");

    public String name() {
        return user.substring(0, user.lastIndexOf('@'));
    }

    private String host() {
        return user.substring(user.lastIndexOf('@') + 1);
    }

    /** The rows of {@code SHOW GRANTS}. */
    public List<String> grants() {
        String to = " TO " + Quote.name(name()) + "@" + Quote.name(host());
        List<String> grants = new ArrayList<>(List.of("GRANT " + onServer() + " ON *.*" + to));
        databases.forEach(database -> grants.add("GRANT " + (readOnly ? String.join(", ", TO_READ) : "ALL PRIVILEGES")
                + " ON " + Quote.name(database) + ".*" + to));
        return grants;
    }

    private String onServer() {
        return createsDatabases && !readOnly ? "CREATE" : "USAGE";
    }

    /** The query that stands for {@code USER_PRIVILEGES}. */
    String ofUser() {
        return "SELECT * FROM information_schema.USER_PRIVILEGES WHERE FALSE UNION ALL SELECT %s, 'def', '%s', 'NO'"
                .formatted(grantee(), onServer());
    }

    /** The one for {@code SCHEMA_PRIVILEGES}. */
    String ofSchemas() {
        return "SELECT * FROM information_schema.SCHEMA_PRIVILEGES WHERE FALSE UNION ALL SELECT %s, 'def', d.name, p.name, 'NO' FROM (%s) AS d JOIN (%s) AS p"
                .formatted(grantee(), rows(databases), rows(readOnly ? TO_READ : ALL));
    }

    private String grantee() {
        return Quote.text("'" + name() + "'@'" + host() + "'");
    }

    private static String rows(List<String> names) {
        return names.stream()
                .map(name -> "SELECT " + Quote.text(name) + " AS name")
                .collect(Collectors.joining(" UNION ALL "));
    }
}
