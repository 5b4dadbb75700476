/** Internal: keeps shards within their budget, by measuring, deciding and running jobs, and reports on it all. */
@NullMarked
package io.shardrouter.budget;

import org.jspecify.annotations.NullMarked;
