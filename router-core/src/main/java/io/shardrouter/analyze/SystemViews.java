package io.shardrouter.analyze;

import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.TableRef;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What clients may read of MySQL's own schemas, each cut down to the databases that the client may use. */
final class SystemViews {
    private static final String SCHEMA = "information_schema";

    /** For each view, the column that names a row's schema; empty where rows belong to none. */
    private static final Map<String, String> VIEWS = views(Map.of(
            "",
            "CHARACTER_SETS COLLATIONS COLLATION_CHARACTER_SET_APPLICABILITY ENGINES KEYWORDS PLUGINS "
                    + "ST_SPATIAL_REFERENCE_SYSTEMS ST_UNITS_OF_MEASURE USER_PRIVILEGES SCHEMA_PRIVILEGES",
            "TABLE_SCHEMA",
            "COLUMNS COLUMNS_EXTENSIONS FILES KEY_COLUMN_USAGE PARTITIONS STATISTICS "
                    + "ST_GEOMETRY_COLUMNS TABLES TABLES_EXTENSIONS TABLE_CONSTRAINTS VIEWS "
                    + "VIEW_ROUTINE_USAGE",
            "CONSTRAINT_SCHEMA",
            "CHECK_CONSTRAINTS REFERENTIAL_CONSTRAINTS TABLE_CONSTRAINTS_EXTENSIONS",
            "SCHEMA_NAME",
            "COLUMN_STATISTICS SCHEMATA SCHEMATA_EXTENSIONS",
            "EVENT_SCHEMA",
            "EVENTS",
            "SPECIFIC_SCHEMA",
            "PARAMETERS",
            "ROUTINE_SCHEMA",
            "ROUTINES",
            "TRIGGER_SCHEMA",
            "TRIGGERS",
            "VIEW_SCHEMA",
            "VIEW_TABLE_USAGE"));

    /** They would show the router's own account. A client has no roles, and no grants on single tables. */
    private static final Set<String> EMPTY = Set.of(
            "ADMINISTRABLE_ROLE_AUTHORIZATIONS",
            "APPLICABLE_ROLES",
            "COLUMN_PRIVILEGES",
            "ENABLED_ROLES",
            "ROLE_COLUMN_GRANTS",
            "ROLE_ROUTINE_GRANTS",
            "ROLE_TABLE_GRANTS",
            "TABLE_PRIVILEGES");

    /** In other schemas: the time zones, and what {@code SHOW VARIABLES} and {@code SHOW STATUS} tell anyway. */
    private static final Set<String> ELSEWHERE = Set.of(
            "mysql.time_zone",
            "mysql.time_zone_leap_second",
            "mysql.time_zone_name",
            "mysql.time_zone_transition",
            "mysql.time_zone_transition_type",
            "performance_schema.global_status",
            "performance_schema.global_variables",
            "performance_schema.session_status",
            "performance_schema.session_variables");

    private SystemViews() {}

    static boolean isSchema(String name) {
        return name.equalsIgnoreCase(SCHEMA);
    }

    /** Whether it is in {@code information_schema}, or is one of the few others. */
    static boolean has(Name schema, Name table) {
        return isSchema(schema.text()) || ELSEWHERE.contains(fullName(schema, table));
    }

    private static String fullName(Name schema, Name table) {
        return (schema.text() + "." + table.text()).toLowerCase(Locale.ROOT);
    }

    static void requireServed(TableName name, boolean written) {
        String full = fullName(Objects.requireNonNull(name.schema()), name.name());
        String view = name.name().text().toUpperCase(Locale.ROOT);
        if (ELSEWHERE.contains(full) && written) {
            throw Refusal.of(full + " can only be read through the router. Connect to MySQL itself.");
        } else if (!ELSEWHERE.contains(full) && !VIEWS.containsKey(view) && !EMPTY.contains(view)) {
            throw Refusal.of("information_schema.%s is not served through the router. Connect to MySQL itself."
                    .formatted(Quote.name(name.name().text())));
        }
    }

    /** The FROM entry that takes the place of this one. */
    static String replacement(TableRef.Table ref, Bindings bindings) {
        return rows(ref, bindings) + " AS " + Quote.name(ref.exposedName().text());
    }

    private static String rows(TableRef.Table ref, Bindings bindings) {
        SessionFacts facts = bindings.facts();
        String full =
                fullName(Objects.requireNonNull(ref.name().schema()), ref.name().name());
        if (ELSEWHERE.contains(full)) {
            return full.endsWith(".session_variables") ? sessionVariables(ref, bindings) : full;
        }
        String view = ref.name().name().text().toUpperCase(Locale.ROOT);
        String table = Quote.name(SCHEMA, view);
        Privileges privileges = facts.privileges();
        if (privileges != null && (view.equals("USER_PRIVILEGES") || view.equals("SCHEMA_PRIVILEGES"))) {
            return "(" + (view.equals("USER_PRIVILEGES") ? privileges.ofUser() : privileges.ofSchemas()) + ")";
        } else if (EMPTY.contains(view)) {
            return "(SELECT * FROM " + table + " WHERE FALSE)";
        }
        String column = Objects.requireNonNull(VIEWS.get(view));
        List<String> databases =
                facts.databases().isEmpty() ? List.of(bindings.layout().schema().database()) : facts.databases();
        ShardTotals totals = facts.totalsFor(ref);
        return column.isEmpty()
                ? table
                : "(SELECT %s FROM %s WHERE %s IN (%s, '%s'))"
                        .formatted(
                                totals == null ? "*" : totals.selectList(),
                                table,
                                column,
                                databases.stream().map(Quote::text).collect(Collectors.joining(", ")),
                                SCHEMA);
    }

    /** A pooled connection does not have the variables that the router keeps. */
    private static String sessionVariables(TableRef ref, Bindings bindings) {
        StringBuilder value = new StringBuilder();
        bindings.facts()
                .shownVariables()
                .forEach((name, shown) -> value.append(" WHEN ")
                        .append(Quote.text(name))
                        .append(" THEN ")
                        .append(Quote.text(shown)));
        return "(SELECT VARIABLE_NAME AS %s, %s AS %s FROM performance_schema.session_variables)"
                .formatted(
                        asSelected("VARIABLE_NAME", ref, bindings.tokens()),
                        value.isEmpty() ? "VARIABLE_VALUE" : "CASE VARIABLE_NAME" + value + " ELSE VARIABLE_VALUE END",
                        asSelected("VARIABLE_VALUE", ref, bindings.tokens()));
    }

    /** A table's column is labelled as the client spells it, but a derived table's as that does. */
    private static String asSelected(String column, TableRef ref, Tokens tokens) {
        return Quote.name(IntStream.range(0, ref.first())
                .filter(tokens::isName)
                .mapToObj(tokens::name)
                .filter(column::equalsIgnoreCase)
                .findFirst()
                .orElse(column));
    }

    private static Map<String, String> views(Map<String, String> byColumn) {
        Map<String, String> views = new HashMap<>();
        byColumn.forEach((column, names) -> Arrays.stream(names.split(" ")).forEach(name -> views.put(name, column)));
        return Map.copyOf(views);
    }
}
