/** Internal: the {@code shard-router} command line, one class for each command. */
@NullMarked
package io.shardrouter.proxy.cli;

import org.jspecify.annotations.NullMarked;
