/** The suite, and what its benchmarks share. Each benchmark checks its answers. */
@NullMarked
package io.shardrouter.benchmarks;

import org.jspecify.annotations.NullMarked;
