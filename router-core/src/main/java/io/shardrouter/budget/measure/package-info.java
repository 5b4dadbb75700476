/** Internal: measures shards, tables and servers, and keeps their history. */
@NullMarked
package io.shardrouter.budget.measure;

import org.jspecify.annotations.NullMarked;
