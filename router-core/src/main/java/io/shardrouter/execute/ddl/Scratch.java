package io.shardrouter.execute.ddl;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.shard.Location;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** A schema beside home with empty copies of some tables, where DDL is tried so that its result can be judged. */
final class Scratch implements AutoCloseable {
    private final Servers servers;
    private final Layout layout;
    private final Location location;
    private final Connection connection;

    Scratch(Servers servers, Layout layout, PhysicalNames names) throws SQLException {
        this.servers = servers;
        this.layout = layout;
        this.location = new Location.Home(layout.home().replicaSet(), names.scratch());
        this.connection = servers.on(location.replicaSet());
    }

    /** Copies those of the tables that exist, and the tables that foreign keys tie them to. */
    void fill(Collection<String> tables) throws SQLException {
        TableReader home = new TableReader(
                servers.at(layout.home(), TableReader.PLAIN_SESSION),
                layout.home().schema());
        Set<String> wanted = new LinkedHashSet<>(tables);
        for (String table : tables) {
            TableDefinition definition = home.read(table);
            if (definition != null) {
                definition.foreignKeys().forEach(key -> wanted.add(key.parentTable()));
                definition.referencedBy().forEach(key -> wanted.add(key.table()));
            }
        }
        Map<String, String> statements = new LinkedHashMap<>();
        for (String table : wanted) {
            String statement = home.createStatement(table);
            if (statement != null && statement.startsWith("CREATE TABLE")) {
                statements.put(layout.schema().defaults().fold(table), statement);
            }
        }
        drop();
        String collation = layout.schema().defaults().collation();
        Sql.execute(connection, "CREATE SCHEMA " + Quote.name(schema()) + " COLLATE " + Quote.name(collation));
        servers.at(location, TableReader.PLAIN_SESSION);
        for (String statement : statements.values()) {
            Sql.execute(connection, statement);
        }
    }

    String schema() {
        return location.schema();
    }

    void run(String settings, String statement) throws SQLException {
        servers.at(location, settings);
        servers.run(location, statement);
        servers.at(location, TableReader.PLAIN_SESSION);
    }

    /** Of a table that exists. */
    TableDefinition definition(String table) throws SQLException {
        return Objects.requireNonNull(new TableReader(connection, schema()).read(table), table);
    }

    /** Of a table that exists. */
    String createStatement(String table) throws SQLException {
        return Objects.requireNonNull(new TableReader(connection, schema()).createStatement(table), table);
    }

    private void drop() throws SQLException {
        Sql.execute(connection, "DROP SCHEMA IF EXISTS " + Quote.name(schema()));
    }

    @Override
    public void close() throws SQLException {
        drop();
    }
}
