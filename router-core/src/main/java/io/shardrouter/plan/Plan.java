package io.shardrouter.plan;

import io.shardrouter.shard.Location;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** How one execution of a statement is carried out. The session forwards a {@link Route}; the executor runs the rest. */
public interface Plan {

    /**
     * Tier 1: one location answers the statement as it is.
     *
     * @param location null where any shard, or home, will do
     * @param keyHash present if all of its sharded tables are read or written for one key only
     */
    record Route(
            Analysis analysis, Bindings bindings, @Nullable Location location, OptionalLong keyHash) implements Plan {

        /** False if it names no table, so that any server will do. */
        public boolean needsTables() {
            return analysis.needsTables();
        }

        /** With the client's markers. For a prepared statement, it tends to be the same instance each time. */
        public String sql(Location at) {
            return analysis.sql(bindings, at, false);
        }

        /** With the parameters as literals. */
        public String textSql(Location at) {
            return analysis.sql(bindings, at, true);
        }
    }

    /** A query that spans locations. Its tier is chosen when it runs, since that may take a question to MySQL. */
    record Spread(Analysis analysis, Bindings bindings) implements Plan {}

    /** {@code EXPLAIN}: the rows describe the other plan, which does not run. */
    record Explain(Plan explained) implements Plan {}
}
