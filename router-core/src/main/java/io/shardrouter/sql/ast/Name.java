package io.shardrouter.sql.ast;

/** An identifier without its quotes. Identifiers are part of the fingerprint, so the text holds for a cached tree. */
public record Name(int token, String text) {}
