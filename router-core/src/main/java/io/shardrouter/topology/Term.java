package io.shardrouter.topology;

import java.nio.charset.StandardCharsets;
import java.util.UUID;

/**
 * Counts a replica set's promotions. Each begins with an empty transaction whose GTID has the term for its number, and a
 * source that stands for the new primary. So every probe shows a server's term, and it can be written while the server is
 * still read-only. A server in a lower term than another has been left behind, even if it is writable.
 *
 * @param source part of the stored format; empty before the first promotion
 */
public record Term(long number, String source) {
    public static final Term NONE = new Term(0, "");

    private static final String BY_SWITCHOVER = "53520001";
    private static final String BY_PROMOTION = "53520002";

    /** The one that makes the server with this UUID the primary. */
    public static Term beginning(long number, String serverUuid, boolean bySwitchover) {
        String digest = UUID.nameUUIDFromBytes(serverUuid.getBytes(StandardCharsets.UTF_8))
                .toString();
        return new Term(
                number, (bySwitchover ? BY_SWITCHOVER : BY_PROMOTION) + digest.substring(BY_PROMOTION.length()));
    }

    public static Term of(GtidSet executed) {
        Term highest = NONE;
        for (String source : executed.sources()) {
            if (isSource(source) && executed.last(source) > highest.number) {
                highest = new Term(executed.last(source), source);
            }
        }
        return highest;
    }

    /** Those that hold data. */
    public static GtidSet without(GtidSet transactions) {
        return transactions.from(source -> !isSource(source));
    }

    /** Servers make their own UUIDs of version 1, and these have version 3. */
    private static boolean isSource(String source) {
        return (source.startsWith(BY_SWITCHOVER) || source.startsWith(BY_PROMOTION)) && source.charAt(14) == '3';
    }

    public boolean beganBySwitchover() {
        return source.startsWith(BY_SWITCHOVER);
    }

    public boolean belongsTo(String serverUuid) {
        return equals(beginning(number, serverUuid, beganBySwitchover()));
    }

    public String gtid() {
        return source + ":" + number;
    }
}
