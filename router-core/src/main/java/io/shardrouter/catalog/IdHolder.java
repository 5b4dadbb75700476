package io.shardrouter.catalog;

import io.shardrouter.schema.Schema;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** Holds blocks of ids, and so must hear what becomes of their sequences. The connections are to home's primary. */
public interface IdHolder {
    IdHolder NONE = new IdHolder() {};

    /** Sequences have changed. This precedes the layout that comes with the change. */
    default void follow(Connection home) throws SQLException {}

    /** Another server has become home's primary. */
    default void primaryChanged(Connection home) throws SQLException {}

    /**
     * The tables of which a running statement holds a generated id that another router has announced as explicit. Each has
     * the value that {@code acknowledged}, a version of the sequences, had in the call that first found such a statement.
     */
    default Map<String, Long> stillHeld(long acknowledged) {
        return Map.of();
    }

    /** Whether another router has just announced explicit ids, and so may well wait for this one again. */
    default boolean othersGiveIds() {
        return false;
    }

    /** The catalog is away, but these ids, by table, are known to have been announced. */
    default void skip(Map<String, Long> floors) {}

    /** After each look at the catalog. */
    default void polled(Connection home) throws SQLException {}

    /** Now and then, in a router that acts. */
    default void stock(Schema schema) throws SQLException {}

    /** After the last poll. */
    default void close() {}
}
