package io.shardrouter.session;

import io.shardrouter.config.Server;

/** What to prepare, and where, to learn a statement's columns. They may name a physical schema. */
public record Describable(Server server, String sql) {}
