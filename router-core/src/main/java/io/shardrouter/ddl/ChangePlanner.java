package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Works out what a statement does on the shards, and refuses it if it must. Nothing of the user's changes here. */
final class ChangePlanner {
    private final DdlText text;
    private final JobDatabase database;
    private final Catalog catalog;
    private final Layout layout;
    private final PrimaryConnections servers;
    private final SessionSettings session;
    private final String settings;

    ChangePlanner(
            DdlText text, JobDatabase database, Layout layout, PrimaryConnections servers, SessionSettings session) {
        this.text = text;
        this.database = database;
        this.catalog = database.catalog();
        this.layout = layout;
        this.servers = servers;
        this.session = session;
        this.settings = DdlSettings.forShards(session);
    }

    ChangePlan plan() throws SQLException {
        return switch (text.ddl().kind()) {
            case CREATE_TABLE ->
                CreatePlanner.maySpread(text, catalog) && !home().exists(text.target())
                        ? new CreatePlanner(text, catalog, layout, servers, settings).plan()
                        : ChangePlan.of(null);
            case ALTER_TABLE, CREATE_INDEX, DROP_INDEX ->
                home().exists(text.target()) && (new Renames(text).touchShards() || needsPlanInHome())
                        ? new AlterPlanner(text, database, layout, servers, session).plan()
                        : ChangePlan.of(null);
            case RENAME_TABLE -> ChangePlan.of(rename());
            case DROP_TABLE -> ChangePlan.of(drop());
            case TRUNCATE_TABLE -> ChangePlan.of(homeFirst(Change.Kind.TRUNCATE, text.unqualified()));
            default -> ChangePlan.of(null);
        };
    }

    /** MySQL itself changes any other table of home: at once, or as nothing else could. */
    private boolean needsPlanInHome() throws SQLException {
        TableDefinition table = home().read(text.target());
        if (table == null || table.engine() == null) {
            return false;
        }
        TableStock stock = new TableStock(servers, layout, table.name());
        return !text.sharded(text.tables(Ddl.Role.REFERENCES)).isEmpty()
                || text.failsInHome(table)
                || (text.tables(Ddl.Role.EXCHANGE).isEmpty() && stock.any("TRUE") && stock.canBeCopied(table));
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
        RuleEdits rules =
                renames.rules(new GlobalIndexStore(servers.on(layout.home().replicaSet()), catalog.names()));
        List<String> tables = renames.names();
        List<String> sharded = tables.stream()
                .filter(table ->
                        text.shardKey(table) != null || text.under(rules).shardKey(table) != null)
                .toList();
        return new Change(
                        Change.Kind.RENAME,
                        true,
                        text.unqualified(),
                        renames.shardStatement(),
                        null,
                        settings,
                        tables,
                        sharded)
                .with(rules);
    }

    private @Nullable Change drop() {
        RuleEdits rules = RuleEdits.NONE;
        for (String table : text.spreadTargets()) {
            if (Objects.requireNonNull(text.schema().rule(table)).derived()) {
                rules = rules.and(text.schema(), table, null, List.of());
            }
        }
        Change change = homeFirst(Change.Kind.DROP, "DROP TABLE IF EXISTS " + DdlText.list(text.spreadTargets()));
        return change == null ? null : change.with(rules);
    }

    private TableReader home() throws SQLException {
        return new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
    }
}
