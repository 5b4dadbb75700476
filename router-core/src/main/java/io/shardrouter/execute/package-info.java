/** Internal: runs plans that span shards. */
@NullMarked
package io.shardrouter.execute;

import org.jspecify.annotations.NullMarked;
