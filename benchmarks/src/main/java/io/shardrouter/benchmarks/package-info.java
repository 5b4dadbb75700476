/** JMH benchmarks. Each checks its answers before it is timed. */
@NullMarked
package io.shardrouter.benchmarks;

import org.jspecify.annotations.NullMarked;
