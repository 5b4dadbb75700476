/** Internal: key hash, ranges and the shard map. Pure. */
@NullMarked
package io.shardrouter.shard;

import org.jspecify.annotations.NullMarked;
