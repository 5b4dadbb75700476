package io.shardrouter.topology;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a replication group says of itself.
 *
 * @param caughtUp as the primary, whether it has applied all that its predecessor had committed
 * @param view the group's number for its present membership, as {@code start:counter}
 * @param members the UUIDs in that view
 * @param elected the address of the primary, if it knows one
 */
record GroupStanding(
        String uuid,
        String state,
        boolean primary,
        boolean majority,
        boolean caughtUp,
        String view,
        Set<String> members,
        @Nullable String elected) {
    static final String ONLINE = "ONLINE";

    /** Why it neither gets nor commits the group's transactions, or null. */
    @Nullable
    String trouble() {
        if (state.equals("RECOVERING")) {
            return "is still joining its group";
        } else if (!state.equals(ONLINE)) {
            return "is outside its group (run START GROUP_REPLICATION on it)";
        }
        return majority ? null : "cannot reach a majority of its group";
    }

    /** One that was frozen or cut off learns only later that the others have gone on without it. */
    boolean isExpelledBy(GroupStanding other) {
        int colon = view.indexOf(':') + 1;
        return colon > 0
                && other.trouble() == null
                && other.view.startsWith(view.substring(0, colon))
                && Long.parseLong(other.view.substring(colon)) > Long.parseLong(view.substring(colon))
                && !other.members.contains(uuid);
    }

    String role() {
        if (primary) {
            return caughtUp ? "is read-only" : "is elected, and still applying its backlog";
        }
        return elected == null ? "awaits an election" : "follows " + elected;
    }
}
