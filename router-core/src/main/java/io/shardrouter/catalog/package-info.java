/** Internal: everything that the router stores, and its format version. */
@NullMarked
package io.shardrouter.catalog;

import org.jspecify.annotations.NullMarked;
