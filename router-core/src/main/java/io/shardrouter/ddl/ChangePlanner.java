package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Works out what a statement does on the shards, and refuses it if it must. Nothing of the user's changes here. */
final class ChangePlanner {
    private final DdlText text;
    private final Catalog catalog;
    private final Layout layout;
    private final PrimaryConnections servers;
    private final SessionSettings session;
    private final String settings;

    ChangePlanner(DdlText text, Catalog catalog, Layout layout, PrimaryConnections servers, SessionSettings session) {
        this.text = text;
        this.catalog = catalog;
        this.layout = layout;
        this.servers = servers;
        this.session = session;
        this.settings = DdlSettings.forShards(session);
    }

    ChangePlan plan() throws SQLException {
        return switch (text.ddl().kind()) {
            case CREATE_TABLE ->
                text.isSpread(text.target()) && !home().exists(text.target()) ? create() : ChangePlan.of(null);
            case ALTER_TABLE, CREATE_INDEX, DROP_INDEX ->
                home().exists(text.target()) && (new Renames(text).touchShards() || hasShardedParent())
                        ? new AlterPlanner(text, catalog, layout, servers, session).plan()
                        : ChangePlan.of(null);
            case RENAME_TABLE -> ChangePlan.of(rename());
            case DROP_TABLE ->
                ChangePlan.of(
                        homeFirst(Change.Kind.DROP, "DROP TABLE IF EXISTS " + DdlText.list(text.spreadTargets())));
            case TRUNCATE_TABLE -> ChangePlan.of(homeFirst(Change.Kind.TRUNCATE, text.unqualified()));
            default -> ChangePlan.of(null);
        };
    }

    /** Before or after the statement. */
    private boolean hasShardedParent() throws SQLException {
        TableDefinition table = home().read(text.target());
        return !text.sharded(text.tables(Ddl.Role.REFERENCES)).isEmpty() || (table != null && text.failsInHome(table));
    }

    /** Home has every table and foreign key, so it rejects such a statement if any shard would. */
    private @Nullable Change homeFirst(Change.Kind kind, String shardStatement) {
        List<String> tables = text.spreadTargets();
        return tables.isEmpty()
                ? null
                : new Change(
                        kind, true, text.unqualified(), shardStatement, null, settings, tables, text.sharded(tables));
    }

    private @Nullable Change rename() throws SQLException {
        if (!home().exists(text.target())) {
            return null;
        }
        Renames renames = new Renames(text);
        if (!renames.touchShards()) {
            return null;
        }
        List<String> tables = renames.spreadNames();
        return new Change(
                Change.Kind.RENAME,
                true,
                text.unqualified(),
                renames.shardStatement(),
                null,
                settings,
                tables,
                text.sharded(tables));
    }

    /** Home comes last: a table that routers can see is on every shard. */
    private ChangePlan create() throws SQLException {
        String table = text.target();
        String statement = text.unqualified();
        String undo = "DROP TABLE " + Quote.name(table);
        List<String> tables = List.of(table);
        List<String> sharded = text.sharded(tables);
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), layout.home(), settings)) {
            scratch.fill(text);
            scratch.run(settings, statement);
            TableDefinition definition = scratch.checked(table);
            Table result = sharded.isEmpty() ? null : scratch.table(catalog, definition);
            Change change;
            if (text.tables(Ddl.Role.LIKE).stream().allMatch(text::isSpread)) {
                String onShards = new ShardStatement(text, scratch, settings).derive(null, "", definition);
                change = new Change(
                        Change.Kind.CREATE,
                        false,
                        statement,
                        Objects.requireNonNullElse(onShards, statement),
                        undo,
                        settings,
                        tables,
                        sharded);
            } else {
                // The shards lack the model.
                String like = "CREATE TABLE %s LIKE %s"
                        .formatted(Quote.name(table), DdlText.list(text.tables(Ddl.Role.LIKE)));
                change = new Change(
                        Change.Kind.CREATE,
                        false,
                        like,
                        scratch.createStatement(table),
                        undo,
                        TableReader.PLAIN_SESSION,
                        tables,
                        sharded);
            }
            return new ChangePlan(change, null, result, List.of(), KeyChecks.NONE, false);
        }
    }

    private TableReader home() throws SQLException {
        return new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
    }
}
