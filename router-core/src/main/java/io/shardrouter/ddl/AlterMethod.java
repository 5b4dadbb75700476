package io.shardrouter.ddl;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.List;

/** How MySQL itself would carry an {@code ALTER TABLE} out, from the cheapest way to the dearest. */
enum AlterMethod {
    INSTANT("ALGORITHM = INSTANT"),
    /** In place, beside writers. It may still build an index or the table. */
    ONLINE("ALGORITHM = INPLACE, LOCK = NONE"),
    /** In place, while writers wait. */
    LOCKING("ALGORITHM = INPLACE"),
    COPY("");

    private final String clause;

    AlterMethod(String clause) {
        this.clause = clause;
    }

    /** The method, and what MySQL said. */
    record Trial(AlterMethod method, DdlOutcome answer) {}

    /** Runs the statement on the scratch copies in the first way that MySQL takes. Its own clauses prevail. */
    static Trial tryOut(Scratch scratch, String settings, DdlText text) throws SQLException {
        if (text.ddl().kind() == Ddl.Kind.DROP_INDEX) {
            boolean primary = text.tokens().name(2).equalsIgnoreCase("PRIMARY");
            return new Trial(
                    primary || text.algorithm().equals("COPY") ? COPY : ONLINE,
                    scratch.run(settings, text.unqualified()));
        }
        for (AlterMethod method : List.of(INSTANT, ONLINE, LOCKING)) {
            try {
                if (method.suits(text)) {
                    return new Trial(
                            method, scratch.run(settings, new TableElements(text).after(List.of(method.clause))));
                }
            } catch (SQLException e) {
                if (ErrorKind.PASSING.covers(e)) {
                    throw e;
                }
            }
        }
        return new Trial(COPY, scratch.run(settings, text.unqualified()));
    }

    private boolean suits(DdlText text) {
        String algorithm = text.algorithm();
        boolean locks =
                text.clause("LOCK").equals("SHARED") || text.clause("LOCK").equals("EXCLUSIVE");
        return !algorithm.equals("COPY")
                && switch (this) {
                    case INSTANT -> !algorithm.equals("INPLACE") && text.ddl().kind() == Ddl.Kind.ALTER_TABLE;
                    case ONLINE -> !algorithm.equals("INSTANT") && !locks;
                    default -> !algorithm.equals("INSTANT");
                };
    }
}
