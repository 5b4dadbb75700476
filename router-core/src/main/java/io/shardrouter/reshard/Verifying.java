package io.shardrouter.reshard;

import io.shardrouter.reshard.copy.Migration;
import java.sql.SQLException;

/** Compares every row of the targets with the sources, and copies again what differs. No run skips it. */
record Verifying(Claim claim, Migration migration) {

    void run() throws SQLException {
        claim.enter(Job.Phase.VERIFYING);
        migration.verify();
    }
}
