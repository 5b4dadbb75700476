/** Reads and changes how a replica set's servers replicate: for promotions, and for the routers' upkeep after them. */
@NullMarked
package io.shardrouter.replication;

import org.jspecify.annotations.NullMarked;
