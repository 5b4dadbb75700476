package io.shardrouter.sql.ast;

/** LOCAL is read as {@link #SESSION}. */
public enum VariableScope {
    SESSION,
    GLOBAL,
    PERSIST,
    PERSIST_ONLY
}
