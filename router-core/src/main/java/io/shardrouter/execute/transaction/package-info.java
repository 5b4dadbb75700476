/** Internal: transactions over several replica sets, their atomic commit and their recovery. */
@NullMarked
package io.shardrouter.execute.transaction;

import org.jspecify.annotations.NullMarked;
