package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the definitions of one schema's tables from MySQL. */
public final class TableReader {
    /** Under these settings a {@link #createStatement} reads alike on every server, and can be run in any order. */
    public static final String PLAIN_SESSION = "SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00',"
            + " foreign_key_checks = 0, explicit_defaults_for_timestamp = ON, sql_quote_show_create = ON";

    private static final Pattern COUNTER = Pattern.compile("(?m)^(\\).*? ENGINE=\\w+) AUTO_INCREMENT=(\\d+)");

    private static final String OF_ONE_TABLE = "AND table_name = ?";
    private static final String COLUMNS = """
            SELECT column_name, ordinal_position, data_type, column_type, character_set_name, collation_name,
                character_maximum_length, is_nullable, column_default, extra, table_name
            FROM information_schema.columns WHERE table_schema = ? %s ORDER BY ordinal_position""";
    private static final String INDEX_PARTS = """
            SELECT index_name, non_unique, index_type, column_name, sub_part, table_name FROM information_schema.statistics
            WHERE table_schema = ? %s ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index""";

    /** As MySQL sorts the names of constraints. */
    private static final Comparator<String> BY_NAME = Comparator.<String, String>comparing(
                    name -> name.toUpperCase(Locale.ROOT))
            .thenComparing(Comparator.naturalOrder());

    private final Connection connection;
    private final String schema;

    public TableReader(Connection connection, String schema) {
        this.connection = connection;
        this.schema = schema;
    }

    public @Nullable TableDefinition read(String name) throws SQLException {
        Header header = header(name);
        if (header == null) {
            return null;
        }
        String table = header.name();
        List<ForeignKey> own = new ArrayList<>();
        List<ForeignKey> ofChildren = new ArrayList<>();
        for (ForeignKey key : foreignKeys(table)) {
            if (key.table().equals(table)) {
                own.add(key);
            }
            if (key.parentSchema().equalsIgnoreCase(schema) && key.parentTable().equalsIgnoreCase(table)) {
                ofChildren.add(key);
            }
        }
        return new TableDefinition(
                table, header.engine(), columns(table), indexes(table), List.copyOf(own), List.copyOf(ofChildren));
    }

    /** All tables, without the views, in a few queries however many there are. */
    public List<TableDefinition> readTables() throws SQLException {
        Map<String, List<TableColumn>> columns = byTable(COLUMNS.formatted(""), TableReader::column);
        Map<String, List<Index>> parts = byTable(INDEX_PARTS.formatted(""), TableReader::indexPart);
        List<ForeignKey> keys = allForeignKeys();
        Map<String, List<ForeignKey>> own = keys.stream().collect(Collectors.groupingBy(ForeignKey::table));
        Map<String, List<ForeignKey>> ofChildren = keys.stream()
                .filter(key -> key.parentSchema().equalsIgnoreCase(schema))
                .collect(Collectors.groupingBy(ForeignKey::parentTable));
        String tables =
                "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = ? AND table_type = 'BASE TABLE'";
        return Sql.list(connection, tables, row -> new Header(row.getString(1), row.getString(2)), schema).stream()
                .filter(table -> columns.containsKey(table.name()))
                .map(table -> new TableDefinition(
                        table.name(),
                        table.engine(),
                        columns.getOrDefault(table.name(), List.of()),
                        indexesOf(parts.getOrDefault(table.name(), List.of())),
                        own.getOrDefault(table.name(), List.of()),
                        ofChildren.getOrDefault(table.name(), List.of())))
                .toList();
    }

    private <T> Map<String, List<T>> byTable(String sql, Sql.Mapper<T> mapper) throws SQLException {
        return Sql.list(connection, sql, row -> Map.entry(row.getString("table_name"), mapper.map(row)), schema)
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    /** Of all tables and views. */
    public List<String> names() throws SQLException {
        return Sql.strings(
                connection, "SELECT table_name FROM information_schema.tables WHERE table_schema = ?", schema);
    }

    /** Those of these names that a table or view has, as MySQL spells them, with whether each is a view. */
    public Map<String, Boolean> existingWithViews(Collection<String> tables) throws SQLException {
        List<String> arguments = new ArrayList<>(tables);
        arguments.removeIf(TableReader::isImpossible);
        Map<String, Boolean> found = new LinkedHashMap<>();
        if (!arguments.isEmpty()) {
            String sql =
                    "SELECT table_name, table_type = 'VIEW' FROM information_schema.tables WHERE table_schema = ? AND table_name IN (?"
                            + ", ?".repeat(arguments.size() - 1) + ")";
            arguments.add(0, schema);
            Sql.list(connection, sql, row -> Map.entry(row.getString(1), row.getBoolean(2)), arguments.toArray())
                    .forEach(table -> found.put(table.getKey(), table.getValue()));
        }
        return found;
    }

    /** No table has such a name, but MySQL would fail on comparing the first kind and would pad the second. */
    private static boolean isImpossible(String name) {
        return name.chars().anyMatch(c -> Character.isSurrogate((char) c)) || name.endsWith(" ");
    }

    /** Whether there is a table or view of this name. */
    public boolean exists(String name) throws SQLException {
        return header(name) != null;
    }

    /**
     * {@code SHOW CREATE TABLE}, or null if there is no such table. The text depends on the connection's {@code sql_mode}
     * and time zone, and names the schema unless that is the connection's default.
     */
    public @Nullable String createStatement(String name) throws SQLException {
        if (isImpossible(name)) {
            return null;
        }
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SHOW CREATE TABLE " + Quote.name(schema, name))) {
            row.next();
            return row.getString(2);
        } catch (SQLException e) {
            // Under table locks, or for a name that no table can have, a missing table gives other errors.
            if (ErrorCode.NO_SUCH_TABLE.is(e) || (!ErrorKind.PASSING.covers(e) && !exists(name))) {
                return null;
            }
            throw e;
        }
    }

    /** The {@code AUTO_INCREMENT} option in a {@link #createStatement}, unsigned; 1 where it has none. */
    public static long counterOf(String createStatement) {
        Matcher matcher = COUNTER.matcher(createStatement);
        return matcher.find() ? Long.parseUnsignedLong(matcher.group(2)) : 1;
    }

    /** A {@link #createStatement} without the part that inserts change. */
    public static String withoutCounter(String createStatement) {
        return COUNTER.matcher(createStatement).replaceFirst("$1");
    }

    /** Whether a row meets the condition. */
    public boolean hasRow(String table, String condition) throws SQLException {
        String sql = "SELECT 1 FROM " + Quote.name(schema, table) + " WHERE " + condition + " LIMIT 1";
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            return row.next();
        }
    }

    private @Nullable Header header(String name) throws SQLException {
        if (isImpossible(name)) {
            return null;
        }
        List<Header> found = Sql.list(
                connection,
                "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                row -> new Header(row.getString(1), row.getString(2)),
                schema,
                name);
        return found.isEmpty() ? null : found.get(0);
    }

    private List<TableColumn> columns(String table) throws SQLException {
        return List.copyOf(Sql.list(connection, COLUMNS.formatted(OF_ONE_TABLE), TableReader::column, schema, table));
    }

    private static TableColumn column(ResultSet row) throws SQLException {
        String extra = row.getString(10);
        return new TableColumn(
                row.getString(1),
                row.getInt(2) - 1,
                row.getString(3),
                row.getString(4),
                row.getString(5),
                row.getString(6),
                row.getLong(7),
                row.getString(8).equals("YES"),
                row.getString(9),
                extra.contains("DEFAULT_GENERATED"),
                extra.contains("auto_increment"),
                extra.contains(" GENERATED"),
                extra.contains("INVISIBLE"),
                extra.contains("on update"));
    }

    public List<Index> indexes(String table) throws SQLException {
        return indexesOf(
                Sql.list(connection, INDEX_PARTS.formatted(OF_ONE_TABLE), TableReader::indexPart, schema, table));
    }

    private static Index indexPart(ResultSet row) throws SQLException {
        return new Index(
                row.getString(1),
                !row.getBoolean(2),
                row.getString(3),
                List.of(new Index.Part(row.getString(4), row.getInt(5))));
    }

    private static List<Index> indexesOf(List<Index> parts) {
        Map<String, Index> indexes = new LinkedHashMap<>();
        for (Index part : parts) {
            Index before = indexes.get(part.name());
            indexes.put(part.name(), before == null ? part : joined(before, part));
        }
        return List.copyOf(indexes.values());
    }

    private static Index joined(Index first, Index rest) {
        List<Index.Part> parts = new ArrayList<>(first.parts());
        parts.addAll(rest.parts());
        return new Index(first.name(), first.unique(), first.type(), List.copyOf(parts));
    }

    /** Those that lead from or to the table, by name. MySQL finds a key quickly only by its parent, and its columns only by its table. */
    public List<ForeignKey> foreignKeys(String table) throws SQLException {
        if (isImpossible(table)) {
            return List.of();
        }
        Map<String, List<KeyColumn>> columns = new HashMap<>();
        Set<List<String>> parents = new LinkedHashSet<>(Set.of(List.of(schema, table)));
        keyColumns(columns, table).forEach(column -> parents.add(List.of(column.parentSchema(), column.parent())));
        String sql = """
                SELECT constraint_name, table_name, unique_constraint_schema, referenced_table_name, update_rule, delete_rule
                FROM information_schema.referential_constraints
                WHERE unique_constraint_catalog = 'def' AND unique_constraint_schema = ? AND referenced_table_name = ?
                    AND constraint_schema = ? AND ? IN (table_name, referenced_table_name)""";
        Set<ForeignKey> keys = new TreeSet<>(Comparator.comparing(ForeignKey::name, BY_NAME));
        for (List<String> parent : parents) {
            keys.addAll(Sql.list(
                    connection,
                    sql,
                    row -> {
                        String name = row.getString(1);
                        return foreignKey(
                                row,
                                keyColumns(columns, row.getString(2)).stream()
                                        .filter(column -> column.key().equals(name))
                                        .map(column -> Map.entry(column.name(), column.parentColumn()))
                                        .toList());
                    },
                    parent.get(0),
                    parent.get(1),
                    schema,
                    table));
        }
        return whole(List.copyOf(keys));
    }

    /** The tables that a foreign key leads to from this one, or from which one leads to it. */
    public List<String> relatives(String table) throws SQLException {
        String sql = """
                SELECT referenced_table_name FROM information_schema.key_column_usage
                WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL
                UNION ALL
                SELECT table_name FROM information_schema.referential_constraints
                WHERE unique_constraint_catalog = 'def' AND unique_constraint_schema = ? AND referenced_table_name = ?
                    AND constraint_schema = ?""";
        return isImpossible(table) ? List.of() : Sql.strings(connection, sql, schema, table, schema, table, schema);
    }

    /** Those of all tables, in two queries. */
    List<ForeignKey> allForeignKeys() throws SQLException {
        String keys = """
         SELECT constraint_name, table_name, unique_constraint_schema, referenced_table_name, update_rule, delete_rule
         FROM information_schema.referential_constraints WHERE constraint_schema = ?""";
        String columns = """
         SELECT constraint_name, column_name, referenced_column_name FROM information_schema.key_column_usage
         WHERE table_schema = ? AND referenced_table_name IS NOT NULL ORDER BY ordinal_position""";
        Map<String, List<Map.Entry<String, String>>> pairs = new HashMap<>();
        Sql.Mapper<Boolean> collect = row -> pairs.computeIfAbsent(row.getString(1), name -> new ArrayList<>())
                .add(Map.entry(row.getString(2), row.getString(3)));
        return whole(Sql.list(
                connection,
                keys,
                row -> {
                    if (row.isFirst()) {
                        Sql.list(connection, columns, collect, schema);
                    }
                    return foreignKey(row, pairs.getOrDefault(row.getString(1), List.of()));
                },
                schema));
    }

    private static ForeignKey foreignKey(ResultSet row, List<Map.Entry<String, String>> pairs) throws SQLException {
        return new ForeignKey(
                row.getString(1),
                row.getString(2),
                pairs.stream().map(Map.Entry::getKey).toList(),
                row.getString(3),
                row.getString(4),
                pairs.stream().map(Map.Entry::getValue).toList(),
                row.getString(5),
                row.getString(6));
    }

    /** A key without columns has just been dropped. */
    private static List<ForeignKey> whole(List<ForeignKey> keys) {
        return keys.stream().filter(key -> !key.columns().isEmpty()).toList();
    }

    /** Those of a table's own foreign keys, unless they are known. */
    private List<KeyColumn> keyColumns(Map<String, List<KeyColumn>> known, String table) throws SQLException {
        String sql = """
                SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
                FROM information_schema.key_column_usage
                WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL
                ORDER BY ordinal_position""";
        List<KeyColumn> columns = known.get(table);
        if (columns == null) {
            columns = Sql.list(
                    connection,
                    sql,
                    row -> new KeyColumn(
                            row.getString(1), row.getString(2), row.getString(3), row.getString(4), row.getString(5)),
                    schema,
                    table);
            known.put(table, columns);
        }
        return columns;
    }

    private record KeyColumn(String key, String name, String parentSchema, String parent, String parentColumn) {}

    private record Header(String name, @Nullable String engine) {}
}
