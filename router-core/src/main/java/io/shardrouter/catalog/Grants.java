package io.shardrouter.catalog;

import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code SHOW GRANTS} says that an account may do. */
public record Grants(List<String> lines) {
    private static final Pattern GRANT = Pattern.compile("GRANT (.+?) ON (?:\\*|[`\"](.+)[`\"])\\.\\* TO .*");
    private static final List<String> ON_SERVER = List.of("REPLICATION CLIENT", "XA_RECOVER_ADMIN");
    private static final List<String> ON_SCHEMAS = List.of(
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
            "CREATE",
            "DROP",
            "ALTER",
            "INDEX",
            "REFERENCES",
            "CREATE TEMPORARY TABLES");

    /** The privileges that the router needs and lacks, each as the middle of a {@code GRANT} statement. */
    List<String> missing(PhysicalNames names) {
        List<String> missing = new ArrayList<>(missingOnServer(ON_SERVER));
        missing.addAll(missingOn(names, ON_SCHEMAS, ON_SCHEMAS));
        return missing;
    }

    /** On home, and on the router's other schemas. */
    List<String> missingOn(PhysicalNames names, List<String> onHome, List<String> onOthers) {
        List<String> missing = new ArrayList<>();
        addMissing(missing, onHome, names.database(), "`" + names.database() + "`.*");
        addMissing(missing, onOthers, names.shard("s0"), "`" + names.prefix().replace("_", "\\_") + "%`.*");
        return missing;
    }

    public List<String> missingOnServer(List<String> needed) {
        List<String> missing = new ArrayList<>();
        addMissing(missing, needed, "", "*.*");
        return missing;
    }

    public List<String> missingOn(String schema, List<String> needed) {
        List<String> missing = new ArrayList<>();
        addMissing(missing, needed, schema, Quote.name(schema) + ".*");
        return missing;
    }

    private void addMissing(List<String> missing, List<String> needed, String schema, String target) {
        Set<String> held = new HashSet<>();
        for (String line : lines) {
            Matcher grant = GRANT.matcher(line);
            if (grant.matches() && (grant.group(2) == null || (!schema.isEmpty() && matches(grant.group(2), schema)))) {
                held.addAll(List.of(grant.group(1).split(", ?")));
            }
        }
        List<String> lacking = needed.stream().filter(it -> !held.contains(it)).toList();
        if (!lacking.isEmpty() && !held.contains("ALL PRIVILEGES")) {
            missing.add(String.join(", ", lacking) + " ON " + target);
        }
    }

    private static boolean matches(String likePattern, String schema) {
        StringBuilder regex = new StringBuilder();
        boolean escaped = false;
        for (int i = 0; i < likePattern.length(); i++) {
            char c = likePattern.charAt(i);
            if (escaped || c != '\\') {
                regex.append(
                        !escaped && c == '%' ? ".*" : !escaped && c == '_' ? "." : Pattern.quote(String.valueOf(c)));
            }
            escaped = !escaped && c == '\\';
        }
        return Pattern.compile(regex.toString(), Pattern.CASE_INSENSITIVE)
                .matcher(schema)
                .matches();
    }
}
