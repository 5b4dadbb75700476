/** Gives a replica set another primary: a switchover while the old one lives, and a promotion when it does not. */
@NullMarked
package io.shardrouter.workflow.promotion;

import org.jspecify.annotations.NullMarked;
