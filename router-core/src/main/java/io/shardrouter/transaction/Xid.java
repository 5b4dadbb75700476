package io.shardrouter.transaction;

import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;

/**
 * Names a transaction that spans replica sets. This is a stored format: any router must be able to finish it.
 *
 * @param id XA's gtrid, in ASCII: the catalog's id, a router's random id, and a counter
 * @param coordinator XA's bqual: the replica set that holds the decision
 */
record Xid(String id, String coordinator) {

    /** The named lock by which other routers find the connections that are committing it. */
    String markSql() {
        return Quote.text(LockNames.OWN + id);
    }

    String sql() {
        return new PreparedBranches.Name(id, coordinator).sql();
    }
}
