/** Replays a source's recorded reads on it and on an import's copy, and reports how they compare. */
@NullMarked
package io.shardrouter.proxy.compare;

import org.jspecify.annotations.NullMarked;
