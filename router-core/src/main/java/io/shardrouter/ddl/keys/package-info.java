/** Builds and retires global indexes, and checks rows against keys that span shards, while writers go on. */
@NullMarked
package io.shardrouter.ddl.keys;

import org.jspecify.annotations.NullMarked;
