package io.shardrouter.workflow.backup;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.RestoreWatch;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The schema that a restore makes first and drops last on each primary. While it stands, no router uses the server, and the
 * next restore knows that the rest is a restore's too.
 */
record Marker(Channel primary, RestoreWatch watch) {
    /** In the order in which they are reached. */
    enum Stage {
        LOADING,
        /** All is there but the branches that were prepared at the point. */
        REPLAYED,
        SETTLED,
        /** A lost set's shards have also run all the DDL that the others have since. */
        CAUGHT_UP;

        boolean isSettled() {
            return compareTo(SETTLED) >= 0;
        }
    }

    /**
     * How far a restore has got.
     *
     * @param plan names the backup, the moment and the servers
     * @param speed at which the rows were loaded; 0 if it says nothing
     */
    record State(String plan, Stage stage, long speed) {}

    private String table() {
        return Quote.name(watch.marker(), "state");
    }

    boolean exists() throws SQLException {
        return !primary.strings(watch.markerQuery()).isEmpty();
    }

    /** Null if it has none. */
    @Nullable
    State read() throws SQLException {
        List<State> states = new ArrayList<>();
        try {
            primary.query(
                    "SELECT plan, stage, speed FROM " + table(),
                    row -> states.add(new State(row.text(0), Stage.valueOf(row.text(1)), row.number(2))));
        } catch (SQLException e) {
            if (!ErrorKind.MISSING_TABLE.covers(e)) {
                throw e;
            }
        }
        return states.isEmpty() ? null : states.get(0);
    }

    void create() throws SQLException {
        primary.execute("""
                CREATE SCHEMA IF NOT EXISTS %s;
                CREATE TABLE IF NOT EXISTS %s (one INT PRIMARY KEY, plan CHAR(36) NOT NULL, stage VARCHAR(16) NOT NULL, speed BIGINT NOT NULL)""".formatted(Quote.name(watch.marker()), table()));
    }

    String writeSql(State state) {
        return "REPLACE INTO %s VALUES (1, '%s', '%s', %s)".formatted(table(), state.plan, state.stage, state.speed);
    }

    void drop() throws SQLException {
        primary.execute("DROP SCHEMA IF EXISTS " + Quote.name(watch.marker()));
    }
}
