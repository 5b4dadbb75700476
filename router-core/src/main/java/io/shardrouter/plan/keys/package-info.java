/** The values of keys across shards, and the entries of their indexes. */
@NullMarked
package io.shardrouter.plan.keys;

import org.jspecify.annotations.NullMarked;
