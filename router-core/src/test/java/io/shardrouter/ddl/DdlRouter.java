package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The part of a router that keeps the catalog and runs DDL, with direct access to the schemas behind it. */
public final class DdlRouter implements AutoCloseable {
    private final Topology topology;
    private final Catalog catalog;
    private final IdBlocks ids;
    private final SchemaChanges changes;
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private volatile Consumer<CrashPoint> crashPoints = CrashPoint.SURVIVE;
    private volatile Runnable cancel = () -> {};

    public DdlRouter(Settings settings) throws SQLException {
        topology = new Topology(settings);
        try {
            catalog = Catalog.open(settings, topology);
        } catch (SQLException e) {
            topology.close();
            throw e;
        }
        ids = IdBlocks.attachTo(catalog);
        changes = new SchemaChanges(new JobDatabase(settings, topology, catalog), point -> crashPoints.accept(point));
    }

    TableJobs jobs() {
        return changes.tableJobs();
    }

    public Catalog catalog() {
        return catalog;
    }

    public long nextId(String table, int count) throws SQLException {
        try (IdUse use = useIds(table)) {
            return use.next(count);
        }
    }

    public void giveIds(String table, long... explicit) throws SQLException {
        try (IdUse use = useIds(table)) {
            use.fence(explicit);
        }
    }

    public IdUse useIds(String table) throws SQLException {
        return ids.use(table(table), () -> {});
    }

    public IdBlocks ids() {
        return ids;
    }

    public Topology topology() {
        return topology;
    }

    public void ddl(String... statements) throws SQLException {
        for (String sql : statements) {
            run(SessionSettings.DEFAULT, sql).close();
        }
    }

    Rows run(SessionSettings session, String sql) throws SQLException {
        warnings.clear();
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        return changes.run((Ddl) Parser.parse(tokens), tokens, new DdlClient() {
            @Override
            public SessionSettings settings() {
                return session;
            }

            @Override
            public void warn(Warning warning) {
                warnings.add(warning.code() + " " + warning.message());
            }

            @Override
            public void wroteOn(String replicaSet) {}

            @Override
            public void onCancel(Runnable action) {
                cancel = action;
            }

            @Override
            public boolean hasLeft() {
                return false;
            }
        });
    }

    /** Of the last statement. */
    List<String> warnings() {
        return warnings;
    }

    void completeIndexes() throws SQLException {
        changes.completeIndexes(() -> {});
    }

    void cancel() {
        cancel.run();
    }

    void atCrashPoints(Consumer<CrashPoint> action) {
        crashPoints = action;
    }

    public @Nullable Table find(String table) throws SQLException {
        return catalog.layout().schema().loadTable(table);
    }

    public Table table(String name) throws SQLException {
        return Objects.requireNonNull(find(name), name);
    }

    public Location home() {
        return catalog.layout().home();
    }

    public List<Shard> shards() {
        return catalog.layout().shards().shards();
    }

    /** A new connection with the location as its default schema. */
    public Connection connect(Location location) throws SQLException {
        return TestServers.connect(topology.primary(location.replicaSet()), location.schema());
    }

    /** Behind the router's back. */
    public void execute(Location location, String... statements) throws SQLException {
        try (Connection connection = connect(location)) {
            for (String sql : statements) {
                Sql.execute(connection, sql);
            }
        }
    }

    public List<String> query(Location location, String sql) throws SQLException {
        try (Connection connection = connect(location)) {
            return Sql.strings(connection, sql);
        }
    }

    /** The table's definition in home and on each shard; empty text where it is missing. */
    public List<String> copiesOf(String table) throws SQLException {
        List<String> copies = new ArrayList<>();
        for (Location location : catalog.layout().locations()) {
            try (Connection connection = topology.control(topology.primary(location.replicaSet()))) {
                Sql.execute(connection, "USE " + Quote.name(location.schema()));
                copies.add(definition(connection, location.schema(), table));
            }
        }
        return copies;
    }

    static String definition(Connection connection, String schema, String table) throws SQLException {
        String statement = new TableReader(connection, schema).createStatement(table);
        return statement == null ? "" : CreateText.of(statement).toString();
    }

    /** The states of the changes that the catalog still has. */
    List<String> unfinished() throws SQLException {
        return query(home(), "SELECT state FROM " + catalog.names().table("schema_changes"));
    }

    @Override
    public void close() {
        changes.close();
        catalog.close();
        topology.close();
    }
}
