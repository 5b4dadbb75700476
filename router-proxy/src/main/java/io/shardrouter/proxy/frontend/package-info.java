/** Internal: the side of the proxy that MySQL clients talk to. */
@NullMarked
package io.shardrouter.proxy.frontend;

import org.jspecify.annotations.NullMarked;
