/** Finds the shards of a statement by global indexes. */
@NullMarked
package io.shardrouter.plan.lookup;

import org.jspecify.annotations.NullMarked;
