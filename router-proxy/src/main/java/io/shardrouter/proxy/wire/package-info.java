/** Internal: the packets of the MySQL protocol, for both of its sides. No I/O and no session state. */
@NullMarked
package io.shardrouter.proxy.wire;

import org.jspecify.annotations.NullMarked;
