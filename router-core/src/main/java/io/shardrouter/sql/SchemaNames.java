package io.shardrouter.sql;

import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.UUID;

/** How the names of a database's further schemas are made. It is part of the stored format. */
public final class SchemaNames {
    private static final int LONGEST_STEM = 48;
    private static final int DIGEST_LENGTH = 16;

    private SchemaNames() {}

    /** A long name is cut to leave room; no database's own name has a tilde. */
    public static String prefix(String database) {
        if (database.length() <= LONGEST_STEM) {
            return database + "__";
        }
        String digest = UUID.nameUUIDFromBytes(database.toLowerCase(Locale.ROOT).getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "");
        return database.substring(0, LONGEST_STEM - DIGEST_LENGTH - 1) + "~" + digest.substring(0, DIGEST_LENGTH)
                + "__";
    }

    public static String commits(String database) {
        return prefix(database) + "commits";
    }
}
