/** Benchmarks of one call at a time, from one thread, which JMH times. */
@NullMarked
package io.shardrouter.benchmarks.calls;

import org.jspecify.annotations.NullMarked;
