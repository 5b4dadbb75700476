/** Internal: connections that move rows and binlog events as bytes, without an object for each value. */
@NullMarked
package io.shardrouter.reshard.copy.wire;

import org.jspecify.annotations.NullMarked;
