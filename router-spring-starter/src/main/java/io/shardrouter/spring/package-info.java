/** Makes shard-router the {@code DataSource} of a Spring Boot application. Only the auto-configuration's name is API. */
@NullMarked
package io.shardrouter.spring;

import org.jspecify.annotations.NullMarked;
