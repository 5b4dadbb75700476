/**
 * Internal: the servers' roles, health and freshness, and the choice between them.
 *
 * <p>It guards <em>clients' commits</em>, by their GTIDs and on every replica set. {@code Acknowledged} knows how far they
 * reach. {@code NoteWriter} stores that in the servers' {@code AcknowledgedTable}, and {@code NoteReader} learns there what
 * other routers have acknowledged. {@code LossWatch} keeps a server that lacks any from being the primary. It can tell that
 * something is missing, but not what, and repairs nothing; the {@code catalog} package has a guard for its own records.
 */
@NullMarked
package io.shardrouter.topology;

import org.jspecify.annotations.NullMarked;
