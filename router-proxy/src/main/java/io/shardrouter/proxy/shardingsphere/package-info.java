/** Internal: turns an Apache ShardingSphere rule file into an import. No other package may use ShardingSphere's classes. */
@NullMarked
package io.shardrouter.proxy.shardingsphere;

import org.jspecify.annotations.NullMarked;
