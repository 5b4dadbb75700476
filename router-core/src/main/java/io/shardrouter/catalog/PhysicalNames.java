package io.shardrouter.catalog;

import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SchemaNames;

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
