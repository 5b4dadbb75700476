package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.schema.View;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables for one version of the schema. They come from home's primary; while that is away, from a replica of it
 * that has this version, or from a shard. So a table that was never used before can still be routed.
 */
final class SchemaDefinitions implements Schema.Source {
    private final Reach reach;
    private final PhysicalNames names;
    private final WeightReader weights;
    private final Supplier<Layout> layouts;
    private final Gate gate;
    private final HomeOnly homeOnly;
    private volatile boolean borrowed;
    private volatile @Nullable Programs programs;

    /** Waits, or throws, while home's definition of a table is known to be out of date. */
    interface Gate {
        void await(String table) throws SQLException;
    }

    /** Both are null where there is no such table. */
    record Found(
            @Nullable TableDefinition definition,
            @Nullable TableRule rule,
            Expressions expressions,
            List<GlobalIndex> indexes,
            @Nullable View view) {
        static Found in(
                Connection server,
                String schema,
                @Nullable TableDefinition definition,
                @Nullable TableRule rule,
                List<GlobalIndex> indexes)
                throws SQLException {
            return new Found(
                    definition,
                    rule,
                    definition == null ? Expressions.NONE : ExpressionReader.read(server, schema, definition),
                    indexes,
                    definition == null || definition.engine() != null
                            ? null
                            : ViewReader.read(server, schema, definition.name()));
        }

        Table table(ShardKeys.Collations weights) throws SQLException {
            TableDefinition table = Objects.requireNonNull(definition);
            if (view != null && rule == null) {
                return Table.ofView(table, view);
            }
            String key = rule == null ? null : rule.shardKey();
            KeyHasher hasher = key == null ? null : ShardKeys.hasher(ShardKeys.require(table, key), weights);
            List<GlobalKey> keys =
                    rule == null ? List.of() : new GlobalKeys(table, rule, expressions).with(indexes, weights);
            return new Table(table, rule, hasher, expressions, keys);
        }
    }

    SchemaDefinitions(
            Reach reach,
            PhysicalNames names,
            WeightReader weights,
            Supplier<Layout> layouts,
            Gate gate,
            HomeOnly homeOnly) {
        this.homeOnly = homeOnly;
        this.gate = gate;
        this.reach = reach;
        this.names = names;
        this.weights = weights;
        this.layouts = layouts;
    }

    /** Whether a definition came from a shard, which knows nothing of the foreign keys that MySQL keeps in home. */
    boolean borrowed() {
        return borrowed;
    }

    @Override
    public @Nullable Table read(String name) throws SQLException {
        gate.await(name);
        Found found = find(name, layouts.get());
        return found.definition() == null ? null : found.table(weights);
    }

    /** Throws {@link NotLoaded} the first time. */
    Programs programs() {
        Programs known = programs;
        if (known == null) {
            throw new NotLoaded(() -> programs = findPrograms(layouts.get()));
        }
        return known;
    }

    private Programs findPrograms(Layout layout) throws SQLException {
        String homeSet = layout.home().replicaSet();
        ServerDefaults defaults = layout.schema().defaults();
        Reach.Query<Programs> inHome = home -> new ProgramReader(home, names.database()).all(defaults);
        Programs found = Sql.unlessOutage(() -> reach.primary(homeSet, inHome));
        found = found != null ? found : onCurrentReplica(layout, inHome);
        for (Shard shard : found == null ? layout.shards().shards() : List.<Shard>of()) {
            // A shard has all that a statement without home can set off.
            found = Sql.unlessOutage(() -> reach.primary(
                    shard.replicaSet(), primary -> new ProgramReader(primary, shard.schema()).all(defaults)));
            if (found != null) {
                borrowed = true;
                return found;
            }
        }
        return found != null ? found : reach.patiently(homeSet, () -> reach.primary(homeSet, inHome));
    }

    private Found find(String name, Layout layout) throws SQLException {
        String homeSet = layout.home().replicaSet();
        Sql.Work<Found> fromPrimary = () -> reach.primary(homeSet, home -> inHome(home, name, layout));
        Found found = Sql.unlessOutage(fromPrimary);
        if (found == null) {
            found = onCurrentReplica(layout, replica -> inHome(replica, name, layout));
        }
        if (found == null) {
            found = fromShard(name, layout);
        }
        return found != null ? found : reach.patiently(homeSet, fromPrimary);
    }

    private Found inHome(Connection home, String name, Layout layout) throws SQLException {
        TableDefinition definition = new TableReader(home, names.database()).read(name);
        // Read after the table: one that was just made must not lack its rule or its indexes.
        TableRule rule = definition == null ? null : new RuleStore(home, names).of(name);
        List<GlobalIndex> indexes = definition == null || Placement.of(rule) != Placement.SHARDED
                ? List.of()
                : new GlobalIndexStore(home, names).of(definition.name());
        if (!indexes.isEmpty()
                && new CatalogStore(home, names).state().schemaVersion()
                        > layout.schema().version()) {
            // Replicas and snapshots are judged by the version, and one as old as this may show an index half filled.
            indexes = indexes.stream().map(GlobalIndex::unread).toList();
        }
        return Found.in(home, names.database(), definition, rule, indexes);
    }

    private <T> @Nullable T onCurrentReplica(Layout layout, Reach.Query<T> query) throws SQLException {
        for (Topology.ServerStatus server : reach.answering()) {
            if (server.replicaSet().equals(layout.home().replicaSet())) {
                Reach.Query<List<T>> ifCurrent = replica -> {
                    CatalogStore.State state = new CatalogStore(replica, names).findState();
                    boolean current = state != null
                            && state.schemaVersion() >= layout.schema().version();
                    return current ? List.of(query.run(replica)) : List.of();
                };
                List<T> found = Sql.unlessOutage(() -> reach.server(server, ifCurrent));
                if (found != null && !found.isEmpty()) {
                    return found.get(0);
                }
            }
        }
        return null;
    }

    private @Nullable Found fromShard(String name, Layout layout) throws SQLException {
        TableRule rule = layout.schema().rule(name);
        if (rule == null) {
            return null;
        }
        for (Shard shard : layout.shards().shards()) {
            Found found = Sql.unlessOutage(() -> reach.primary(
                    shard.replicaSet(),
                    primary -> Found.in(
                            primary,
                            shard.schema(),
                            new TableReader(primary, shard.schema()).read(name),
                            rule,
                            homeOnly.indexes())));
            if (found != null) {
                borrowed = true;
                TableDefinition definition = found.definition();
                return definition == null
                        ? found
                        : new Found(
                                homeOnly.complete(definition, layout.schema()),
                                rule,
                                found.expressions(),
                                found.indexes(),
                                null);
            }
        }
        return null;
    }
}
