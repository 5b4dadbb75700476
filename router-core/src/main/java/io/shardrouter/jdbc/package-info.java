/**
 * The library: a {@link javax.sql.DataSource} and a {@link java.sql.Driver} that route statements to shards inside the
 * application's own process.
 */
@NullMarked
package io.shardrouter.jdbc;

import org.jspecify.annotations.NullMarked;
