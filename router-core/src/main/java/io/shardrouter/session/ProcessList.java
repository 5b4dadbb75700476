package io.shardrouter.session;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lists the clients for {@code SHOW PROCESSLIST}, since only a front end knows its connections. */
public interface ProcessList {
    /** Those that the asking client may see. */
    List<Entry> entries();

    /** {@code statement} is null for a client between commands; {@code age} is the time in that state. {@code database} may be empty. */
    record Entry(
            long id,
            String user,
            String host,
            String database,
            Duration age,
            @Nullable String statement) {}
}
