/** Puts the queries of views in the place of their names, so that the planner meets only tables. */
@NullMarked
package io.shardrouter.plan.view;

import org.jspecify.annotations.NullMarked;
