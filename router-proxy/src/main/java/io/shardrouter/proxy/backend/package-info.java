/** Internal: the proxy's pooled connections to MySQL, on the same event loops as its clients. */
@NullMarked
package io.shardrouter.proxy.backend;

import org.jspecify.annotations.NullMarked;
