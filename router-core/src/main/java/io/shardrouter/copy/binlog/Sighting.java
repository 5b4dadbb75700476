package io.shardrouter.copy.binlog;

/**
 * In which table the binlog has shown a key's changes.
 *
 * @param onlyUpdated whether none of them made the key come or go there
 */
public record Sighting(String replicaSet, String schema, String table, boolean onlyUpdated) {
    /** For a key that changed in several tables, or is not from the binlog. */
    public static final Sighting ANYWHERE = new Sighting("", "", "", false);

    /** The same table, where the key came or went. */
    public Sighting moved() {
        return onlyUpdated ? new Sighting(replicaSet, schema, table, false) : this;
    }

    Sighting and(Sighting other) {
        return equals(other) ? this : moved().equals(other.moved()) ? moved() : ANYWHERE;
    }
}
