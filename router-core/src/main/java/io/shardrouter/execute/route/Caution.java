package io.shardrouter.execute.route;

import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What earlier attempts at one statement have shown about how to get its snapshots. Each lesson is learnt once, or a few times. */
public final class Caution {
    private static final int MOST_DISAGREEMENTS = 8;

    private int disagreements;
    private boolean marksNeeded;
    private boolean primariesNeeded;
    private boolean large;
    private boolean oneLink;
    private boolean apart;

    /** Whether snapshots that were taken together with the rows have disagreed. */
    public boolean hasDisagreed() {
        return disagreements > 0;
    }

    public int disagreements() {
        return disagreements;
    }

    public SQLException disagreed() {
        return snapshotFailed(noMoment());
    }

    /** After an error that a statement without a snapshot of ours would not have met. */
    public SQLException snapshotFailed(SQLException error) {
        return ++disagreements < MOST_DISAGREEMENTS ? new ReadAgain(error) : error;
    }

    public static SQLException noMoment() {
        return ErrorCode.UNREACHABLE.statementError(
                "The replica sets show only part of a transaction that is being committed. Check that each has a primary, and try again.");
    }

    private static SQLException again() {
        return new ReadAgain(noMoment());
    }

    /** Whether doing without the marks has failed. */
    public boolean needsMarks() {
        return marksNeeded || hasDisagreed();
    }

    /** A lookup of one row has found none or several, or the calm has ended. */
    public SQLException lackedMarks() {
        marksNeeded = true;
        return again();
    }

    public boolean needsPrimaries() {
        return primariesNeeded;
    }

    public void leaveReplicas() {
        primariesNeeded = true;
    }

    /** Whether its rows are too many to share one connection to each server. */
    public boolean isLarge() {
        return large;
    }

    public SQLException outgrewOneLink() {
        large = true;
        return again();
    }

    /** Whether each shard needs a statement of its own. */
    public boolean asksApart() {
        return apart;
    }

    /** After a union of shards has failed, or has not given what they would. */
    public SQLException askApart(@Nullable SQLException failure) {
        apart = true;
        return failure == null ? again() : new ReadAgain(failure);
    }

    /** Whether it must make do with one connection to each server, and with its transaction's if it has one. */
    public boolean needsOneLink() {
        return oneLink;
    }

    /** After it met a table lock, which may be waiting for another of its connections; or found no second connection. */
    public SQLException keepToOneLink(SQLException otherwise) {
        boolean first = !oneLink;
        oneLink = true;
        return first ? new ReadAgain(otherwise) : otherwise;
    }
}
