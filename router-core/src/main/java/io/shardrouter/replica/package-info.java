/** Internal: the servers' roles, health and freshness, and the choice between them. */
@NullMarked
package io.shardrouter.replica;

import org.jspecify.annotations.NullMarked;
