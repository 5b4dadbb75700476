/**
 * Internal: everything that the router stores, and its format version.
 *
 * <p>It guards <em>the catalog's records</em> against a home that went back, also where {@code topology.LossWatch} lets it
 * serve, as after an accepted loss or a restore. What is acted on is copied as {@code Evidence} to the other replica sets, the
 * {@code Witnesses}. An {@code EvidenceComparison} reads it, a {@code Rewind} says what the catalog lacks, and a {@code Repair}
 * enters that again. What is left, the {@code RewindLosses}, stays out of service.
 */
@NullMarked
package io.shardrouter.catalog;

import org.jspecify.annotations.NullMarked;
