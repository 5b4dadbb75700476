package io.shardrouter.job;

import java.sql.SQLException;

/** This runner no longer has its job: another has taken over, or the job has ended. It must leave everything alone. */
public final class ClaimLost extends SQLException {
    private static final long serialVersionUID = 1L;

    public ClaimLost(long job) {
        super("Job " + job + " has ended, or another process has taken it over.", "HY000");
    }
}
