package io.shardrouter.proxy.suggest;

import io.shardrouter.catalog.ExpressionReader;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads a live database, and suggests its table settings. It changes nothing there. */
public final class SourceSurvey {
    private static final String SIZES = """
        SELECT table_name, table_rows, data_length + index_length FROM information_schema.tables
        WHERE table_schema = ? AND table_type = 'BASE TABLE'""";

    private SourceSurvey() {}

    public static Suggestion suggest(Connection source, String database) throws SQLException {
        // The cached sizes can be a day old, and renewing them would be a change.
        Sql.execute(source, "SET information_schema_stats_expiry = 0, transaction_read_only = ON");
        SourceSchema schema = read(source, database);
        List<String> notes = new ArrayList<>();
        Suggester suggester = new Suggester(schema, DigestReader.read(source, database, notes));
        notes.addAll(suggester.makeRoomFor(SourcePrograms.read(source, schema)));
        return suggester.suggestion(new SkewSampler(source, schema).sample(suggester.shardKeys(), notes), notes);
    }

    private static SourceSchema read(Connection source, String database) throws SQLException {
        List<ServerDefaults> defaults = Sql.list(
                source,
                "SELECT @@version, default_character_set_name, default_collation_name, @@lower_case_table_names FROM information_schema.schemata WHERE schema_name = ?",
                row -> new ServerDefaults(row.getString(1), row.getString(2), row.getString(3), row.getInt(4) != 0),
                database);
        if (defaults.isEmpty()) {
            throw new SQLException("There is no such database, or the account lacks SELECT on it.");
        }
        List<Table> tables = new ArrayList<>();
        for (TableDefinition table : new TableReader(source, database).readTables()) {
            boolean computes = table.columns().stream().anyMatch(TableColumn::generated)
                    || table.indexes().stream()
                            .anyMatch(index ->
                                    index.columns().size() < index.parts().size());
            tables.add(new Table(
                    table,
                    null,
                    null,
                    computes ? ExpressionReader.read(source, database, table) : Expressions.NONE,
                    List.of()));
        }
        if (tables.isEmpty()) {
            throw new SQLException("It has no tables, or the account lacks SELECT on them.");
        }
        return new SourceSchema(
                database,
                defaults.get(0),
                tables,
                byName(source, SIZES, row -> new SourceSchema.Size(row.getLong(2), row.getLong(3)), database),
                byName(
                        source,
                        "SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = ? AND view_definition <> ''",
                        row -> row.getString(2),
                        database));
    }

    private static <T> Map<String, T> byName(Connection source, String sql, Sql.Mapper<T> value, String database)
            throws SQLException {
        return Sql.list(source, sql, row -> Map.entry(row.getString(1), value.map(row)), database).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
