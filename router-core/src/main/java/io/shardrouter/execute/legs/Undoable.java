package io.shardrouter.execute.legs;

import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** A part of a statement that can be undone alone. */
final class Undoable {
    private final String savepoint;
    private final Set<Branch> saved = new HashSet<>();

    /** These have run nothing before, so they need no savepoint, and undoing them frees their locks too. */
    private final Set<Branch> fresh = new HashSet<>();

    /** {@code depth} counts the parts around it. */
    Undoable(int depth) {
        this.savepoint = "sr_part" + depth;
    }

    /** Before a leg writes. */
    void guard(Branch branch, boolean mayBeginAgain) {
        if (mayBeginAgain) {
            fresh.add(branch);
        } else if (!fresh.contains(branch) && saved.add(branch)) {
            branch.link().defer("SAVEPOINT " + savepoint);
        }
    }

    void undo(Transaction transaction) throws SQLException {
        for (Branch branch : Stream.concat(fresh.stream(), saved.stream()).toList()) {
            try {
                if (fresh.contains(branch)) {
                    transaction.beginAgain(branch);
                } else {
                    branch.link().execute("ROLLBACK TO SAVEPOINT " + savepoint);
                }
            } catch (SQLException e) {
                throw transaction.failed(branch, e);
            }
        }
    }
}
