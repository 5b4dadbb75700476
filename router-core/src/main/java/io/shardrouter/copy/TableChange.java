package io.shardrouter.copy;

import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a job that carries one table to a new definition or placement says beyond its {@link RowMapping}. */
record TableChange(
        Table before,
        List<? extends Location> sources,
        Table after,
        List<? extends Location> targets,
        boolean inPlace,
        @Nullable Conversion conversion,
        List<UniqueKey> acrossTargets) {}
