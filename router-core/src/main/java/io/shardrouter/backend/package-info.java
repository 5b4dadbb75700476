/** Internal: the engine's only port to MySQL, which each front end implements. */
@NullMarked
package io.shardrouter.backend;

import org.jspecify.annotations.NullMarked;
