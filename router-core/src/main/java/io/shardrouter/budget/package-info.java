/** Internal: measures shards. */
@NullMarked
package io.shardrouter.budget;

import org.jspecify.annotations.NullMarked;
