package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A table before or after a change, as home has it.
 *
 * @param create exact, and without foreign keys
 * @param keys the table's own foreign keys
 * @param rule null for a table in home
 */
public record TableVersion(
        String name,
        String create,
        List<ForeignKey> keys,
        @Nullable TableRule rule) {

    /** Of a table in any schema on home's server. It refuses one whose text MySQL cannot print. */
    public static TableVersion read(Connection home, String schema, TableDefinition table, @Nullable TableRule rule)
            throws SQLException {
        Sql.execute(home, "USE " + Quote.name(schema));
        Sql.execute(home, TableReader.PLAIN_SESSION);
        List<String> problems = new ArrayList<>();
        String text = new ExactDefinition(home, schema, schema, table)
                .from(Objects.requireNonNull(new TableReader(home, schema).createStatement(table.name())), problems);
        if (!problems.isEmpty()) {
            throw Refusal.of(problems.get(0));
        }
        return new TableVersion(table.name(), ShardText.without(text, table.foreignKeys()), table.foreignKeys(), rule);
    }

    /** The same name and rule without a table: after a {@code DROP}, or before its undo. */
    public TableVersion absent() {
        return new TableVersion(name, "", List.of(), rule);
    }

    public boolean exists() {
        return !create.isEmpty();
    }

    /** With {@code next} as the next id, if it has ids. */
    public TableVersion countingFrom(long next) {
        String text = TableReader.withoutCounter(create);
        return new TableVersion(
                name,
                next == 1
                        ? text
                        : text.replaceFirst(
                                "(?m)^\\).*? ENGINE=\\w+", "$0 AUTO_INCREMENT=" + Long.toUnsignedString(next)),
                keys,
                rule);
    }

    public TableVersion under(@Nullable TableRule other) {
        return new TableVersion(name, create, keys, other);
    }

    public Placement placement() {
        return Placement.of(rule);
    }

    /** Those that have the table, home's empty copy included. */
    public List<Location> locations(Layout layout) {
        return rule == null ? List.of(layout.home()) : layout.locations();
    }

    /** Those that have rows of it. */
    public List<? extends Location> holders(Layout layout) {
        return placement() == Placement.SHARDED ? layout.shards().shards() : locations(layout);
    }

    /** Those that have each of its rows once. */
    public List<? extends Location> owners(Layout layout) {
        return placement() == Placement.SHARDED ? layout.shards().shards() : List.of(layout.home());
    }
}
