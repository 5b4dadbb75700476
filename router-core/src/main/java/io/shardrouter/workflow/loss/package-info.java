/** Accepts that a promotion has lost writes, and says which transactions that leaves in part. */
@NullMarked
package io.shardrouter.workflow.loss;

import org.jspecify.annotations.NullMarked;
