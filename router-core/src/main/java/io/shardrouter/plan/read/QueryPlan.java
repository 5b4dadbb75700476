package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import io.shardrouter.plan.Leg;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a query that spans shards is answered: a small tree, with every value already in its SQL. */
public sealed interface QueryPlan {

    int tier();

    /** The legs' rows, one leg after the other. */
    record Scatter(List<Leg> legs) implements QueryPlan {
        @Override
        public int tier() {
            return 2;
        }
    }

    /**
     * Merges legs that are sorted by the keys.
     *
     * @param distinct whether to keep one of the rows that are equal in all keys
     */
    record Merge(Scatter input, Shape shape, List<SortKey> keys, boolean distinct) implements QueryPlan {
        @Override
        public int tier() {
            return 2;
        }
    }

    /** Combines one row of each leg into one row, with a part for each of the client's columns. */
    record Total(Scatter input, Shape shape, List<Part> parts) implements QueryPlan {
        @Override
        public int tier() {
            return 2;
        }

        /** Takes the value of the row that comes first by a key, or without a key adds the values up. */
        public record Part(@Nullable SortKey first) {}
    }

    /**
     * The client's columns come first in a leg's rows; those after them serve only to order them.
     *
     * @param starNames for each of the client's columns, the name that a {@code *} is expected to put there, or ""
     */
    record Shape(List<String> starNames, int hidden) {
        public int visible() {
            return starNames.size();
        }
    }

    record Limit(QueryPlan input, long offset, long count) implements QueryPlan {
        @Override
        public int tier() {
            return input.tier();
        }
    }

    /**
     * {@code SQL_CALC_FOUND_ROWS}.
     *
     * @param counts legs that each give a count; if there are none, the limit's input is read to its end
     */
    record FoundRows(Limit input, List<Leg> counts) implements QueryPlan {
        @Override
        public int tier() {
            return input.tier();
        }
    }

    /**
     * Fills temporary tables, and has one MySQL run the rest of the query on them.
     *
     * @param sqlMode for that query
     * @param described the original query's columns, for their labels and origins
     */
    record Gather(
            List<Fetch> fetches,
            String sql,
            String sqlMode,
            List<Column> described,
            boolean countsFoundRows,
            @Nullable Page page)
            implements QueryPlan {
        @Override
        public int tier() {
            return fetches.stream().anyMatch(fetch -> !fetch.lookups().isEmpty()) ? 3 : 4;
        }
    }
}
