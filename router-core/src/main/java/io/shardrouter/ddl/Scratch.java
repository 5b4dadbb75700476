package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.ExpressionReader;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Constraints;
import io.shardrouter.schema.DerivedRule;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** A schema beside home with empty copies of some of its tables, where DDL is tried so that it can be judged. */
final class Scratch implements AutoCloseable {
    private final PrimaryConnections servers;
    private final Layout layout;
    private final Location source;
    private final Location location;
    private final Connection connection;

    /** {@code settings} bound its waits for locks. */
    Scratch(PrimaryConnections servers, Layout layout, PhysicalNames names, String settings) throws SQLException {
        this.servers = servers;
        this.layout = layout;
        this.source = layout.home();
        this.location = new Location.Home(source.replicaSet(), names.scratch());
        this.connection = servers.at(source, settings);
    }

    /** Makes empty copies of those of the statement's tables that exist, and of those that foreign keys tie its target to. */
    void fill(DdlText text) throws SQLException {
        fill(text, List.of());
    }

    /** Without the target's parents and children where they cannot bear on the trial: a table can have hundreds. */
    void fillSparingly(DdlText text) throws SQLException {
        if (text.onlyAdds()) {
            fill(new LinkedHashSet<>(text.allTables()));
        } else {
            fill(text);
        }
    }

    void fill(DdlText text, List<String> more) throws SQLException {
        Set<String> tables = withRelatives(new TableReader(connection, source.schema()), List.of(text.target()));
        tables.addAll(text.allTables());
        tables.addAll(more);
        fill(tables);
    }

    /** Makes empty copies of just these, if they exist. */
    void fill(Collection<String> tables) throws SQLException {
        TableReader reader = new TableReader(servers.at(source, TableReader.PLAIN_SESSION), source.schema());
        Map<String, String> statements = new LinkedHashMap<>();
        for (String table : tables) {
            String statement = reader.createStatement(table);
            if (statement != null && statement.startsWith("CREATE TABLE")) {
                statements.put(
                        layout.schema().defaults().fold(table),
                        CreateText.asFirstWritten(
                                ExactDefinition.mayBeNeeded(statement) ? exact(reader, table, statement) : statement));
            }
        }
        clear();
        for (String statement : statements.values()) {
            Sql.execute(connection, statement);
        }
    }

    /** Makes the schema anew. */
    void clear() throws SQLException {
        drop();
        String collation = layout.schema().defaults().collation();
        Sql.execute(connection, "CREATE SCHEMA " + Quote.name(schema()) + " COLLATE " + Quote.name(collation));
        servers.at(location, TableReader.PLAIN_SESSION);
    }

    /** The tables, their parents and their children. */
    static Set<String> withRelatives(TableReader reader, Collection<String> tables) throws SQLException {
        Set<String> all = new LinkedHashSet<>(tables);
        for (String table : tables) {
            all.addAll(reader.relatives(table));
        }
        return all;
    }

    private String exact(TableReader reader, String table, String statement) throws SQLException {
        TableDefinition definition = Objects.requireNonNull(reader.read(table), table);
        return new ExactDefinition(connection, source.schema(), source.schema(), definition)
                .from(statement, new ArrayList<>());
    }

    /** The source's tables that have a constraint named like one here. Such names are unique in a whole schema. */
    List<String> tablesSharingConstraintNames() throws SQLException {
        String sql = """
                SELECT constraint_name, table_name FROM information_schema.table_constraints
                WHERE table_schema = ? AND constraint_type IN ('FOREIGN KEY', 'CHECK')""";
        Set<String> here = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        here.addAll(Sql.strings(connection, sql, schema()));
        return here.isEmpty()
                ? List.of()
                : Sql.list(connection, sql, row -> Map.entry(row.getString(1), row.getString(2)), source.schema())
                        .stream()
                        .filter(constraint -> here.contains(constraint.getKey()))
                        .map(Map.Entry::getValue)
                        .toList();
    }

    String schema() {
        return location.schema();
    }

    DdlOutcome run(String settings, String statement) throws SQLException {
        servers.at(location, settings);
        DdlOutcome answer = servers.run(location, statement);
        servers.at(location, TableReader.PLAIN_SESSION);
        return answer;
    }

    /** Of a table that exists. */
    TableDefinition definition(String table) throws SQLException {
        return Objects.requireNonNull(new TableReader(connection, schema()).read(table), table);
    }

    /** With its keys, but without their indexes. */
    Table table(Catalog catalog, Schema rules, TableDefinition definition) throws SQLException {
        return catalog.describe(connection, schema(), definition, rules.rule(definition.name()), List.of());
    }

    DerivedRule derivedRule(TableDefinition definition) throws SQLException {
        return DerivedRule.of(definition, ExpressionReader.read(connection, schema(), definition), schema());
    }

    /** Throws a {@link Refusal} if the table could not keep its promises across shards. */
    void check(Schema rules, TableDefinition definition) throws SQLException {
        new Constraints(rules::rule)
                .check(definition, ExpressionReader.read(connection, schema(), definition), schema());
    }

    /** Of a table that exists. */
    String createStatement(String table) throws SQLException {
        return Objects.requireNonNull(new TableReader(connection, schema()).createStatement(table), table);
    }

    /** Whether none of an index's first parts is {@code DESC}. */
    boolean ascends(String table, Index index, int parts) throws SQLException {
        String sql =
                "SELECT 1 FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND index_name = ? AND seq_in_index <= ? AND collation = 'D'";
        return Sql.string(connection, sql, schema(), table, index.name(), parts) == null;
    }

    private void drop() throws SQLException {
        Sql.execute(connection, "DROP SCHEMA IF EXISTS " + Quote.name(schema()));
    }

    @Override
    public void close() throws SQLException {
        drop();
    }
}
