/**
 * Generates schemas, data and statements from a seed, and compares the router's answers with one plain MySQL's.
 *
 * <p>Only statements whose answer MySQL determines are generated: a LIMIT follows a total order, sums of floating-point
 * numbers are exact, and no expression fails on some rows only. Where MySQL may show any of several equal values, such
 * as {@code 'a'} or {@code 'A'} for a group, the value is called <em>blurred</em>, and is only used and compared in ways
 * that cannot tell them apart.
 */
@NullMarked
package io.shardrouter.differential;

import org.jspecify.annotations.NullMarked;
