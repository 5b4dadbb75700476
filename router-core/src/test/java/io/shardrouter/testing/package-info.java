/** Real MySQL servers and databases for the tests of every module. */
@NullMarked
package io.shardrouter.testing;

import org.jspecify.annotations.NullMarked;
