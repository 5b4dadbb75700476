package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * What a router must not touch, because the catalog is older than what the replica sets have acted on, or may be.
 *
 * @param unheard the replica sets whose evidence could not be read
 * @param unsureSets those whose shards wait until every set has been heard
 * @param shards the names of shards that the catalog takes for serving, although they were replaced
 * @param tables the folded names of tables whose last change home's set has yet to make
 * @param barsChanges whether tables and shards must stay as they are
 * @param problems sentences that name the cause and the remedy
 */
record RewindLosses(
        Set<String> unheard,
        Set<String> unsureSets,
        Set<String> shards,
        Set<String> tables,
        boolean barsChanges,
        List<String> problems) {
    static final RewindLosses NONE = new RewindLosses(Set.of(), Set.of(), Set.of(), Set.of(), false, List.of());

    private static final String REMEDY = " shard-router status says how to repair that.";

    boolean any() {
        return !problems.isEmpty();
    }

    boolean bars(Shard shard) {
        return barsChanges && (shards.contains(shard.name()) || unsureSets.contains(shard.replicaSet()));
    }

    SQLException errorFor(Shard shard) {
        return error("Shard " + shard.name() + " is out of service");
    }

    SQLException errorFor(String table) {
        return error("Table " + table + " is out of service");
    }

    void requireChangesAllowed() throws SQLException {
        if (barsChanges) {
            throw error("Tables and shards cannot be changed");
        }
    }

    private SQLException error(String what) {
        String why = unsureSets.isEmpty()
                ? "the catalog went back to an older state."
                : "home has a new primary, and replica set %s cannot say whether the catalog went back."
                        .formatted(String.join(", ", unheard));
        return ErrorCode.UNREACHABLE.error(what + ": " + why + REMEDY);
    }
}
