package io.shardrouter.sql.ast;

import org.jspecify.annotations.Nullable;

/** How a file's fields and lines are marked. What is not written is null, or -1 for the token {@code charset}. */
public record FileFormat(
        int charset,
        Expr.@Nullable Literal fieldEnd,
        Expr.@Nullable Literal enclosure,
        Expr.@Nullable Literal escape,
        Expr.@Nullable Literal lineStart,
        Expr.@Nullable Literal lineEnd) {}
