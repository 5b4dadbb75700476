package io.shardrouter.analyze;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Quote;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * The tables that a statement may read and write, with those that its text does not show.
 *
 * @param named the tables and views that it names, other than as a target
 */
public record Footprint(List<Table> named, TableGroups read, TableGroups written) {
    /** For what the router does not look into, such as a routine. */
    public static final Footprint ANY = new Footprint(List.of(), TableGroups.ALL, TableGroups.ALL);

    static Footprint of(Traits traits) {
        TableGroups unseen = !traits.unknownTables().isEmpty() ? TableGroups.ALL : TableGroups.NONE;
        TableGroups read = unseen;
        for (Table table : traits.read()) {
            read = read.and(table.isView() ? TableGroups.ALL : TableGroups.of(table.name()));
        }
        TableGroups written = unseen;
        for (Table table : traits.written()) {
            boolean reachesOthers =
                    table.isView() || table.referencedBy().stream().anyMatch(ForeignKey::cascades);
            written = written.and(reachesOthers ? TableGroups.ALL : TableGroups.of(table.name()));
        }
        return new Footprint(List.copyOf(traits.read()), read, written);
    }

    /** A session's temporary tables, which nobody else can lock. */
    public Footprint without(Collection<Table> temporary) {
        return temporary.isEmpty()
                ? this
                : new Footprint(
                        named.stream()
                                .filter(table -> !temporary.contains(table))
                                .toList(),
                        read,
                        written);
    }

    /** The named tables that lie in a location, as SQL. */
    public Stream<String> tablesIn(Location location) {
        return named.stream()
                .filter(table -> location instanceof Location.Home || table.placement() != Placement.HOME)
                .map(table -> Quote.name(location.schema(), table.name()));
    }
}
