/** Internal: checks DDL, and applies it to home and to every shard. */
@NullMarked
package io.shardrouter.execute.ddl;

import org.jspecify.annotations.NullMarked;
