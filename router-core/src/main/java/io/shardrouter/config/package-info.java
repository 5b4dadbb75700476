/** Typed settings and their validation. Internal, but for {@code Settings}, its loader and their exception. */
@NullMarked
package io.shardrouter.config;

import org.jspecify.annotations.NullMarked;
