package io.shardrouter.schema;

import io.shardrouter.config.Settings;
import io.shardrouter.sql.Quote;
import java.util.List;

/**
 * The hidden table that says on which shard the rows with a value of a {@link GlobalKey} lie. Only the shards have it.
 * Its definition and the meaning of its columns are a stored format.
 *
 * @param name of the hidden table
 * @param signature of the key whose entries it holds
 */
public record GlobalIndex(String name, String baseTable, String index, String signature, State state) {
    private static final TableColumn HASH = column("hash", 0, "bigint", "bigint unsigned", 0);
    private static final List<TableColumn> COLUMNS = List.of(
            HASH, column("digest", 1, "binary", "binary(16)", 16), column("owner", 2, "bigint", "bigint unsigned", 0));
    private static final Index PRIMARY =
            new Index("PRIMARY", true, "BTREE", List.of(new Index.Part("hash", 0), new Index.Part("digest", 0)));

    /** Stored by name. Two routers differ by one step at most. */
    public enum State {
        /** Writers remove entries, and add none that a router which knows no index would leave behind. */
        DELETE_ONLY,
        /** Writers keep their own rows' entries true, but older rows may lack theirs. */
        WRITE_ONLY,
        PUBLIC
    }

    /** As a router has it that keeps its entries, but does not go by them. */
    public GlobalIndex unread() {
        return state == State.PUBLIC ? new GlobalIndex(name, baseTable, index, signature, State.WRITE_ONLY) : this;
    }

    /** For the connection's default schema. */
    public String createSql() {
        return "CREATE TABLE IF NOT EXISTS " + Quote.name(name)
                + " (hash BIGINT UNSIGNED NOT NULL, digest BINARY(16) NOT NULL, owner BIGINT UNSIGNED NOT NULL,"
                + " PRIMARY KEY (hash, digest)) ENGINE = InnoDB";
    }

    /** As jobs see it: a table like any other with an integer shard key. */
    public Table table() {
        return new Table(
                new TableDefinition(name, "InnoDB", COLUMNS, List.of(PRIMARY), List.of(), List.of()),
                new Settings.TableRule(HASH.name(), false),
                KeyHasher.integer(Long.SIZE, true, false));
    }

    /** Quoted and qualified. */
    public String at(Location shard) {
        return Quote.name(shard.schema(), name);
    }

    /** Where the entries with this hash lie. */
    public static Shard shardOf(long hash, ShardMap shards) {
        return shards.shardOf(KeyHash.ofInteger(hash));
    }

    private static TableColumn column(String name, int position, String type, String fullType, int length) {
        return new TableColumn(
                name, position, type, fullType, null, null, length, false, null, false, false, false, false, false);
    }
}
