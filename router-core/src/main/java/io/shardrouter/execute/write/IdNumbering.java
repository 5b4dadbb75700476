package io.shardrouter.execute.write;

import io.shardrouter.analyze.GivenId;
import io.shardrouter.sequence.IdUse;
import java.sql.SQLException;

/** Gives the rows of one INSERT their ids, in order: consecutive, except that an explicit id makes later ones jump. */
final class IdNumbering {
    private final IdUse ids;

    private long stillToGenerate;
    private long next;
    private long reserved;

    /** The highest explicit id so far. */
    private long floor;

    IdNumbering(IdUse ids, long toGenerate) {
        this.ids = ids;
        this.stillToGenerate = toGenerate;
    }

    long generate() throws SQLException {
        if (reserved == 0) {
            ids.advancePast(floor);
            reserved = Math.min(stillToGenerate, Integer.MAX_VALUE);
            next = ids.next((int) reserved);
        }
        stillToGenerate--;
        reserved--;
        return next++;
    }

    void pass(long explicit) {
        floor = GivenId.higher(floor, explicit);
        if (reserved > 0 && Long.compareUnsigned(explicit, next) >= 0) {
            long skipped = explicit - next + 1;
            reserved = Long.compareUnsigned(skipped, reserved) >= 0 ? 0 : reserved - skipped;
            next = explicit + 1;
        }
    }
}
