/** Internal: lexer, fingerprint, parser and syntax tree. */
@NullMarked
package io.shardrouter.sql;

import org.jspecify.annotations.NullMarked;
