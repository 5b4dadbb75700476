/** Internal: the SQL and the decisions for writes that no single server can do alone. Pure, no I/O. */
@NullMarked
package io.shardrouter.plan.write;

import org.jspecify.annotations.NullMarked;
