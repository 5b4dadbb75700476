package io.shardrouter.operate.decide;

import java.util.Locale;

/** Something that no job can mend. The subject names a shard, a replica set or a host. */
public record Notice(Kind kind, String subject, String text) {

    /** What is wrong. */
    public enum Kind {
        NEEDS_REPLICA_SET(true),
        NEEDS_MEMORY(true),
        KEY_TOO_BIG(true),
        BROADCAST_TOO_BIG(true),
        HOME_TOO_BIG(true),
        /** The budget calls for a job that a person has undone. */
        UNDONE(true),
        CROWDED_HOST(false),
        NO_REPLICA(false),
        ONE_HOST(false),
        ONE_ZONE(false),
        ZONE_LOSS(false);

        private final boolean endangersBudget;

        Kind(boolean endangersBudget) {
            this.endangersBudget = endangersBudget;
        }

        /** The other kinds are about surviving a failure. */
        public boolean endangersBudget() {
            return endangersBudget;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
