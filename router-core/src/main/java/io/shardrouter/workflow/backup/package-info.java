/** Backups of the whole database, and their restore. A {@link io.shardrouter.workflow.backup.Backup} copies each replica set
 * from a snapshot whose position is known exactly, and then keeps its binlog up to a restore point. A {@link
 * io.shardrouter.workflow.backup.Restore} loads the copies and replays the binlogs up to one such point. So the sets' copies
 * need not be of one moment. */
@NullMarked
package io.shardrouter.workflow.backup;

import org.jspecify.annotations.NullMarked;
