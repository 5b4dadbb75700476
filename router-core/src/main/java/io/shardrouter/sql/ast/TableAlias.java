package io.shardrouter.sql.ast;

import org.jspecify.annotations.Nullable;

/** Points at a table of the FROM clause by its alias or name: a target of DELETE, or of {@code FOR UPDATE OF}. */
public record TableAlias(int first, int last, @Nullable Name schema, Name name) implements Node {}
