package io.shardrouter.catalog;

import io.shardrouter.schema.Location;
import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SchemaNames;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of what the router makes on MySQL for one database. They are part of the stored format. */
public record PhysicalNames(String database) {

    /** Every schema but home starts with this. */
    public String prefix() {
        return SchemaNames.prefix(database);
    }

    public String catalog() {
        return prefix() + "catalog";
    }

    public String commits() {
        return SchemaNames.commits(database);
    }

    /** Where DDL is tried before it is applied. */
    public String scratch() {
        return prefix() + "scratch";
    }

    /** Where a job builds a table that is to take the place of the location's. */
    public String shadow(long job, Location location) {
        return prefix() + "n" + job + "_" + location.name();
    }

    /** Where a job keeps the location's old table. */
    public String retired(long job, Location location) {
        return prefix() + "o" + job + "_" + location.name();
    }

    /** The job that has made a {@link #shadow} or {@link #retired} schema; null for any other schema. */
    public @Nullable Long jobOf(String schema) {
        Matcher name = Pattern.compile(
                        Pattern.quote(prefix()) + "[no](\\d{1,18})_(home|s\\d+)", Pattern.CASE_INSENSITIVE)
                .matcher(schema);
        return name.matches() ? Long.valueOf(name.group(1)) : null;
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
