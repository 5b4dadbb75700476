package io.shardrouter.catalog;

import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.UUID;

/** The names of what the router makes on MySQL for one database. They are part of the stored format. */
public record PhysicalNames(String database) {

    private static final int LONGEST_STEM = 48;
    private static final int DIGEST_LENGTH = 16;

    /** Every schema but home starts with this. A long name is cut to leave room; no database's own name has a tilde. */
    public String prefix() {
        if (database.length() <= LONGEST_STEM) {
            return database + "__";
        }
        String digest = UUID.nameUUIDFromBytes(database.toLowerCase(Locale.ROOT).getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "");
        return database.substring(0, LONGEST_STEM - DIGEST_LENGTH - 1) + "~" + digest.substring(0, DIGEST_LENGTH)
                + "__";
    }

    public String catalog() {
        return prefix() + "catalog";
    }

    public String commits() {
        return prefix() + "commits";
    }

    /** Where DDL is tried before it is applied. */
    public String scratch() {
        return prefix() + "scratch";
    }

    /** Where DDL is tried on a copy of a shard's rows. */
    public String scratch(String shardName) {
        return scratch() + "_" + shardName;
    }

    public String shard(String shardName) {
        return prefix() + shardName;
    }

    /** A table of the catalog, as SQL. */
    public String table(String name) {
        return Quote.name(catalog(), name);
    }

    /** A name for {@code GET_LOCK}, which allows 64 characters. */
    public String lock(String purpose) {
        return LockNames.ofDatabase(database, purpose);
    }
}
