package io.shardrouter.copy.binlog;

import io.shardrouter.schema.TableColumn;
import java.util.List;

/** A foreign key by which MySQL changes rows of a child table without logging them. Its name is unique in a schema. */
public record CascadingKey(String name, List<TableColumn> parentColumns) {}
