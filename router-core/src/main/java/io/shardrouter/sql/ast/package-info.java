/**
 * Internal: the syntax tree. Nodes hold token indexes, never positions or the values of literals, so one tree serves
 * every statement with the same fingerprint. Chains of operators are flat and the parser bounds all other nesting, so
 * a walk may recurse.
 */
@NullMarked
package io.shardrouter.sql.ast;

import org.jspecify.annotations.NullMarked;
