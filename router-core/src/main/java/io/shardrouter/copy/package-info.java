/**
 * Internal: moves rows from sources to targets while the sources take writes. {@link
 * io.shardrouter.copy.LiveCopies} is the way in.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li><b>One path for values.</b> A target only ever gets what a {@code SELECT} on the sources gave. The binlog says
 *       which rows to read, never what they hold. Where a job changes a table's columns, MySQL converts those rows, and
 *       a real {@code ALTER TABLE} on a {@code Stage} of them is what the target is compared with.
 *   <li><b>A write replaces a set of keys.</b> It deletes them from every target, and inserts what all sources hold for
 *       them. So it can be repeated, and it needs no memory of where a row came from or where it lay before.
 *       A source is left unasked only where the targets show that it has nothing to give ({@code SightedKeys}).
 *       A table without a unique key has keys that name groups of rows, which are replaced and compared whole. Keys are
 *       always the source's: a target whose own differ keeps them too ({@code RowIdentity}).
 *   <li><b>One writer for a key.</b> From its read to its commit, a chunk holds its table's lock shared (chunks are
 *       disjoint), and a list of keys holds it alone.
 *   <li><b>A change is acted on only once it is visible.</b> Rows are read from a server that has executed every
 *       transaction whose keys were taken. The keys of an XA branch count from its commit.
 *   <li><b>Every difference is on record.</b> If a row differs between sources and targets, then its change is still
 *       ahead in the binlog, or its key or its parent's is in the backlog, or the tables are <i>in doubt</i>. Whatever yields
 *       no keys puts them in doubt: the start of a run, a statement in the binlog, a gap in it, a full backlog, a server
 *       that restarted or was replaced. A changed definition stops the run.
 *   <li><b>Only a comparison ends a doubt:</b> of all rows, on the primaries, begun after the cause became
 *       visible, with parents before their children. Any later write is read back before it commits. So each row's last
 *       version has been compared, and {@code applyLastChanges} says no while there is a doubt.
 *   <li><b>Only the newest runner writes.</b> Each target transaction first locks the job's epoch on its own server, and
 *       goes on only if that is the runner's. Epochs only rise, and their row is never deleted.
 *   <li><b>Checkpoints save work, and nothing else.</b> By 5, a run is right whatever the targets held when it began.
 *   <li><b>Memory is bounded</b> by the number of threads and the largest row, whatever the tables' size or the backlog.
 * </ol>
 */
@NullMarked
package io.shardrouter.copy;

import org.jspecify.annotations.NullMarked;
