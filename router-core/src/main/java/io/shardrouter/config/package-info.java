/** Typed settings and their validation. */
@NullMarked
package io.shardrouter.config;

import org.jspecify.annotations.NullMarked;
