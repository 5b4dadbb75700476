package io.shardrouter.workflow.backup;

import java.sql.SQLException;

/** A set's copy has to begin again, since something changed under it that a snapshot does not hide. */
final class Disturbed extends SQLException {
    private static final long serialVersionUID = 1L;

    Disturbed(String what) {
        super(what);
    }
}
