/** Adds servers to a replica set, by cloning, and removes them. */
@NullMarked
package io.shardrouter.workflow.replica;

import org.jspecify.annotations.NullMarked;
