package io.shardrouter.spring;

import java.util.List;

/** Internal: the types that {@code spring-configuration-metadata.json} names, from which IDEs complete nested keys. */
public final class PropertyShapes {
    private PropertyShapes() {}

    /** Under {@code replica-sets.*}. */
    public record ReplicaSet(List<Server> servers) {}

    /** An item of {@code servers}. */
    public record Server(String address, String zone) {}

    /** Under {@code tables.*}. */
    public record Table(String shardKey, String type, boolean uniquePerShard, List<String> globalIndexes) {}

    /** An item of {@code proxy.users}. */
    public record User(String name, String password, boolean readOnly, boolean createDatabases) {}
}
