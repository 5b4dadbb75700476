package io.shardrouter.plan;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.GivenId;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** How one execution of a statement is carried out. The session forwards a {@link Route}; the executor runs the rest. */
public interface Plan {

    /** A plan that holds its statement. */
    interface Bound extends Plan {
        Analysis analysis();

        Bindings bindings();
    }

    /**
     * Tier 1: one location answers the statement as it is.
     *
     * @param location null where any shard, or home, will do
     * @param keyHash present if all of its sharded tables are read or written for one key only
     * @param generatedId what the router gave the one row of an INSERT, or 0
     * @param parents what the one row of an INSERT must find there
     */
    record Route(
            Analysis analysis,
            Bindings bindings,
            @Nullable Location location,
            OptionalLong keyHash,
            long generatedId,
            @Nullable ParentCheck parents)
            implements Bound {

        public Route(Analysis analysis, Bindings bindings, @Nullable Location location, OptionalLong keyHash) {
            this(analysis, bindings, location, keyHash, 0, null);
        }

        /** If not, it has only {@link #textSql}. */
        public boolean keepsMarkers() {
            return generatedId == 0 && parents == null;
        }

        /** False if it names no table, so that any server will do. */
        public boolean needsTables() {
            return analysis.needsTables();
        }

        /** With the client's markers. For a prepared statement, it tends to be the same instance each time. */
        public String sql(Location at) {
            if (!keepsMarkers() && bindings.tokens().parameterCount() > 0) {
                throw new IllegalStateException("A value of the router's may have taken the place of a marker.");
            }
            return keepsMarkers() ? analysis.sql(bindings, at, false) : textSql(at);
        }

        /** With the parameters as literals. */
        public String textSql(Location at) {
            if (parents != null) {
                return analysis.sqlWithValue(bindings, at, parents.replaced(), parents.sql());
            }
            return generatedId != 0 ? analysis.sqlWithId(bindings, at, generatedId) : analysis.sql(bindings, at, true);
        }
    }

    /**
     * Tier 1, for a write that first needs its table's sequence: to take an id, or to move past an explicit one.
     * Planning takes nothing, so that it can be repeated.
     *
     * @param route without a location if the id to be generated is the shard key
     * @param explicitId the highest one, or 0 if an id is to be generated
     */
    record Numbered(Route route, Table table, long explicitId) implements Plan {
        public Route withId(long id) {
            Bindings bindings = route.bindings();
            if (route.location() != null) {
                return new Route(route.analysis(), bindings, route.location(), route.keyHash(), id, null);
            }
            long hash = GivenId.hashOf(id, table);
            return new Route(
                    route.analysis(),
                    bindings,
                    bindings.layout().shards().shardOf(hash),
                    OptionalLong.of(hash),
                    id,
                    null);
        }
    }

    /** A write that no location can do alone, or whose location only MySQL can tell. */
    record SpreadWrite(Analysis analysis, Bindings bindings) implements Bound {}

    /** A query that spans locations. Its tier is chosen when it runs, since that may take a question to MySQL. */
    record Spread(Analysis analysis, Bindings bindings) implements Bound {}

    /** {@code EXPLAIN}: the rows describe the other plan, which runs only if it is to be analyzed. */
    record Explain(Plan explained, Format format, boolean analyze) implements Plan {
        public enum Format {
            TRADITIONAL,
            TREE,
            JSON
        }
    }
}
