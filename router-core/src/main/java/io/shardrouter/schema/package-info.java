/** Internal: what the router knows of the database's tables. Pure. */
@NullMarked
package io.shardrouter.schema;

import org.jspecify.annotations.NullMarked;
