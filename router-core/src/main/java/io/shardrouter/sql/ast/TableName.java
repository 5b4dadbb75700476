package io.shardrouter.sql.ast;

import org.jspecify.annotations.Nullable;

/** The name of a table, a view or a common table expression; in {@link Ddl#name()} also of a stored program. */
public record TableName(int first, int last, @Nullable Name schema, Name name) implements Node {}
