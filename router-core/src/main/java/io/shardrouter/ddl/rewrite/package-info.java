/** Internal: what a job that copies one table stores, and the schemas and statements by which the copy takes the table's place. */
@NullMarked
package io.shardrouter.ddl.rewrite;

import org.jspecify.annotations.NullMarked;
