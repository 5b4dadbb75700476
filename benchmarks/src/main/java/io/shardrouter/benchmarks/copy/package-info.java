/** The copy of a resharding job, beside {@code LOAD DATA}. */
@NullMarked
package io.shardrouter.benchmarks.copy;

import org.jspecify.annotations.NullMarked;
