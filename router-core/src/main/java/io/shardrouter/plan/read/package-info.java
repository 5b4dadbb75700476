/** Internal: plans for queries that span shards, tiers 2 to 4. */
@NullMarked
package io.shardrouter.plan.read;

import org.jspecify.annotations.NullMarked;
