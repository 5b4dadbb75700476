package io.shardrouter.session;

/** A row of {@code SHOW WARNINGS}; the level is Note, Warning or Error. */
public record Warning(String level, int code, String message) {}
