package io.shardrouter.analyze;

import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.TableRef;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** The views of {@code information_schema} that clients may read, each cut down to the databases that the client may use. */
final class SystemViews {
    private static final String SCHEMA = "information_schema";

    /** For each view, the column that names a row's schema; empty where rows belong to none. */
    private static final Map<String, String> VIEWS = views(Map.of(
            "",
            "CHARACTER_SETS COLLATIONS COLLATION_CHARACTER_SET_APPLICABILITY ENGINES KEYWORDS PLUGINS "
                    + "ST_SPATIAL_REFERENCE_SYSTEMS ST_UNITS_OF_MEASURE",
            "TABLE_SCHEMA",
            "COLUMNS COLUMNS_EXTENSIONS COLUMN_PRIVILEGES FILES KEY_COLUMN_USAGE PARTITIONS STATISTICS "
                    + "ST_GEOMETRY_COLUMNS TABLES TABLES_EXTENSIONS TABLE_CONSTRAINTS TABLE_PRIVILEGES VIEWS "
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

    private SystemViews() {}

    static boolean isSchema(String name) {
        return name.equalsIgnoreCase(SCHEMA);
    }

    static void requireServed(String view) {
        if (!VIEWS.containsKey(view.toUpperCase(Locale.ROOT))) {
            throw Refusal.of("information_schema.%s is not served through the router. Connect to MySQL itself."
                    .formatted(Quote.name(view)));
        }
    }

    /** The FROM entry that takes the place of this one. */
    static String replacement(TableRef.Table ref, List<String> databases) {
        String view = ref.name().name().text().toUpperCase(Locale.ROOT);
        String column = Objects.requireNonNull(VIEWS.get(view));
        String table = Quote.name(SCHEMA, view);
        String rows = column.isEmpty()
                ? table
                : "(SELECT * FROM %s WHERE %s IN (%s, '%s'))"
                        .formatted(
                                table,
                                column,
                                databases.stream().map(Quote::text).collect(Collectors.joining(", ")),
                                SCHEMA);
        return rows + " AS " + Quote.name(ref.exposedName().text());
    }

    private static Map<String, String> views(Map<String, String> byColumn) {
        Map<String, String> views = new HashMap<>();
        byColumn.forEach((column, names) -> Arrays.stream(names.split(" ")).forEach(name -> views.put(name, column)));
        return Map.copyOf(views);
    }
}
