/** Internal: from a syntax tree to an immutable plan. Pure. */
@NullMarked
package io.shardrouter.plan;

import org.jspecify.annotations.NullMarked;
