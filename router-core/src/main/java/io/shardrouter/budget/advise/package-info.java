/** Internal: finds what in the schema and the statements will not scale. */
@NullMarked
package io.shardrouter.budget.advise;

import org.jspecify.annotations.NullMarked;
