package io.shardrouter.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything under {@code shard-router:}, validated. Get it from {@link SettingsLoader} and pass it on: its constructor,
 * components and nested types are internal, and change as settings are added.
 *
 * @param replicaSets in the order given; the first holds home and the catalog
 * @param tables the tables that do not live in home
 * @param initialShards used on first start only
 */
public record Settings(
        String database,
        @Nullable String zone,
        String username,
        Secret password,
        int initialShards,
        List<ReplicaSet> replicaSets,
        Map<String, TableRule> tables,
        UnlistedTables unlistedTables,
        Tls tls,
        Pool pool,
        Reads reads,
        Writes writes,
        Limits limits,
        Log log,
        Reshard reshard,
        Budget budget,
        Proxy proxy) {

    /** For a database that a client has created. */
    public Settings withDatabase(String name) {
        return new Settings(
                name,
                zone,
                username,
                password,
                initialShards,
                replicaSets,
                tables,
                unlistedTables,
                tls,
                pool,
                reads,
                writes,
                limits,
                log,
                reshard,
                budget,
                proxy);
    }

    /** Why no database can have this name, and what would do; null if one can. */
    public static @Nullable String problemWithDatabase(String name) {
        return Values.problemWithDatabase(name);
    }

    /** A primary and its replicas. */
    public record ReplicaSet(String name, List<Server> servers) {}

    /** Where a table that has no rule is created. */
    public enum UnlistedTables {
        HOME,
        SHARDED
    }

    /**
     * Where a table's rows lie. A table without a shard key is broadcast.
     *
     * @param derived whether DDL made the rule, which then goes with its table; a listed one stays for its name
     * @param formerKeys the shard keys that the table has had, oldest first, which settings may still name; empty text for broadcast
     */
    public record TableRule(
            @Nullable String shardKey,
            boolean uniquePerShard,
            @Nullable List<String> globalIndexes,
            boolean derived,
            List<String> formerKeys) {
        /** As the settings list it. */
        public TableRule(@Nullable String shardKey, boolean uniquePerShard, @Nullable List<String> globalIndexes) {
            this(shardKey, uniquePerShard, globalIndexes, false, List.of());
        }

        public static TableRule derivedBy(String shardKey) {
            return new TableRule(shardKey, false, null, true, List.of());
        }

        /** For a table that takes this rule to another name. */
        public TableRule asDerived() {
            return new TableRule(shardKey, uniquePerShard, globalIndexes, true, List.of());
        }

        /** After the table has got another shard key; null makes it broadcast. */
        public TableRule withKey(@Nullable String key) {
            String next = Objects.requireNonNullElse(key, "");
            return new TableRule(
                    key,
                    uniquePerShard,
                    globalIndexes,
                    derived,
                    keysSoFar().stream()
                            .filter(old -> !old.equalsIgnoreCase(next))
                            .toList());
        }

        /** The former keys, and the present one. */
        public List<String> keysSoFar() {
            return Stream.concat(formerKeys.stream(), Stream.of(Objects.requireNonNullElse(shardKey, "")))
                    .toList();
        }

        /** Whether the table is, or once was, placed as the other rule says. */
        public boolean hasEverPlacedLike(TableRule other) {
            return keysSoFar().stream().anyMatch(Objects.requireNonNullElse(other.shardKey, "")::equalsIgnoreCase);
        }

        /** Says nothing about global indexes. */
        public TableRule(@Nullable String shardKey, boolean uniquePerShard) {
            this(shardKey, uniquePerShard, null);
        }

        public boolean placesLike(TableRule other) {
            return shardKey == null ? other.shardKey == null : shardKey.equalsIgnoreCase(other.shardKey);
        }

        public boolean namesGlobalIndex(String index) {
            return globalIndexes != null && globalIndexes.stream().anyMatch(index::equalsIgnoreCase);
        }
    }

    /** How links to MySQL are protected. Without {@code ca}, the JVM's trust store checks certificates. */
    public record Tls(TlsMode mode, @Nullable Path ca) {}

    /** MySQL's own modes, and a default that depends on the server's address. */
    public enum TlsMode {
        /** None on loopback, {@link #VERIFY_IDENTITY} elsewhere. */
        AUTO,
        DISABLED,
        REQUIRED,
        VERIFY_CA,
        VERIFY_IDENTITY
    }

    /**
     * The connections to each server.
     *
     * @param maxSize null to take what the server leaves
     * @param hikari passed to HikariCP by the library
     * @param driver passed to Connector/J by the library
     */
    public record Pool(
            @Nullable Integer maxSize,
            Duration borrowTimeout,
            Duration connectTimeout,
            Map<String, String> hikari,
            Map<String, String> driver) {

        /** Names the passed-on options without their values, among which may be a key store's password. */
        @Override
        public String toString() {
            return "Pool[maxSize=%s, borrowTimeout=%s, connectTimeout=%s, hikari=%s, driver=%s]"
                    .formatted(maxSize, borrowTimeout, connectTimeout, hikari.keySet(), driver.keySet());
        }
    }

    /** Which servers may answer a read. */
    public record Reads(Consistency consistency, Duration maxLag) {}

    /** What a read must see. */
    public enum Consistency {
        READ_YOUR_WRITES,
        EVENTUAL,
        PRIMARY
    }

    /**
     * How writes are acknowledged, and how long they wait.
     *
     * @param primaryWait how long a statement waits for a replica set to have a primary
     * @param lockWait the longest lock wait of a transaction that spans replica sets
     */
    public record Writes(Durability durability, Duration durabilityTimeout, Duration primaryWait, Duration lockWait) {}

    /** Who must have a commit before it is acknowledged. */
    public enum Durability {
        LOCAL,
        REPLICA,
        OTHER_ZONE
    }

    /**
     * What one statement may use; sizes are in bytes.
     *
     * @param maxGather rows moved into one MySQL
     * @param maxSpool rows parked on this host's disk while their connection serves another shard
     * @param maxTableLock how long {@code LOCK TABLES} may hold up writers, DDL and cut-overs
     */
    public record Limits(long maxGather, long maxSpool, Duration maxTableLock) {}

    /** What is logged. A statement that takes {@code slowStatement} or longer is, unless that is zero. */
    public record Log(Duration slowStatement) {}

    /**
     * How hard a resharding job works, and what it may cost.
     *
     * @param maxRate in bytes a second, for each job; 0 for no limit
     * @param maxHold the longest that a cut-over may hold traffic, once shorter attempts have failed
     * @param keepRetired how long replaced shards and tables stay, read-only, and so how long a job can be undone
     * @param diskSize the bytes that each server's disk has for MySQL; 0 if that is not stated
     * @param diskSizes the same for the servers of some replica sets, by set
     */
    public record Reshard(
            int threads,
            long maxRate,
            Duration maxHold,
            Duration keepRetired,
            long diskSize,
            Map<String, Long> diskSizes) {
        public long diskSizeIn(String replicaSet) {
            return diskSizes.getOrDefault(replicaSet, diskSize);
        }
    }

    /**
     * How large shards and servers may grow.
     *
     * @param maxSize of a shard, in bytes
     * @param restoreWithin for all the shards of a server together
     * @param network the speed of a restore, in bits per second
     * @param minHitRate of a server's buffer pool, from 0 to 1
     */
    public record Budget(
            long maxSize, Duration restoreWithin, long network, double minHitRate, Duration checkEvery, boolean auto) {}

    /**
     * What only the proxy uses.
     *
     * @param certificate a PEM chain that, with {@code privateKey}, offers TLS to clients
     * @param maxPreparedStatements for each client
     */
    public record Proxy(
            Endpoint listen,
            Endpoint http,
            List<User> users,
            @Nullable Path certificate,
            @Nullable Path privateKey,
            boolean requireTls,
            int maxConnections,
            long maxPacket,
            int maxPreparedStatements,
            Duration loginTimeout) {}

    /** An address to listen on; port 0 takes any free one. */
    public record Endpoint(String host, int port) {}

    /** An account of the proxy's clients. */
    public record User(String name, Secret password, boolean readOnly, boolean createDatabases) {}

    /** A password that does not print. */
    public record Secret(String reveal) {
        @Override
        public String toString() {
            return "(hidden)";
        }
    }
}
