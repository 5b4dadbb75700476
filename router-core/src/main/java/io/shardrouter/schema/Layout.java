package io.shardrouter.schema;

import io.shardrouter.shard.Location;
import io.shardrouter.shard.ShardMap;

/** The tables and the shards at one moment. A statement uses one layout from start to end. */
public record Layout(Schema schema, ShardMap shards, Location.Home home) {}
