/** Internal: one client's state and transaction; the entry point of both front ends. */
@NullMarked
package io.shardrouter.session;

import org.jspecify.annotations.NullMarked;
