/** Benchmarks of whole systems: real servers, the proxy in a process of its own, and load from many clients. */
@NullMarked
package io.shardrouter.benchmarks.system;

import org.jspecify.annotations.NullMarked;
