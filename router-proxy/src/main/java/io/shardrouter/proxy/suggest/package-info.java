/**
 * Internal: suggests table settings for a live database. {@code SourceSurvey} reads it. The rest is pure: {@code Workload}
 * analyzes its statements, {@code References} finds what refers to what, {@code KeyChoice} gives each table its best key, and
 * {@code Chooser} decides which tables use theirs.
 */
@NullMarked
package io.shardrouter.proxy.suggest;

import org.jspecify.annotations.NullMarked;
