package io.shardrouter.plan.write;

import io.shardrouter.backend.SessionSettings;
import io.shardrouter.plan.Bindings;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.List;
import java.util.Locale;

/** A write reads other tables with shared locks, and so sees their latest rows. The queries made from it must too. */
public final class SharedLocks {
    private SharedLocks() {}

    /** Below REPEATABLE READ, MySQL reads the latest rows without locks. */
    public static boolean neededUnder(SessionSettings settings) {
        String isolation = settings.get("transaction_isolation");
        return isolation == null || !isolation.toUpperCase(Locale.ROOT).contains("COMMITTED");
    }

    /** A splicer for parts of the statement as a client would write them, with the parameters as literals. */
    public static Splicer splicer(Node statement, Bindings bindings, boolean locking) {
        Splicer splicer = bindings.tokens().splicer().inline(bindings.parameters());
        for (Query query : locking ? Nodes.all(statement, Query.class) : List.<Query>of()) {
            if (!query.locks().isEmpty()) {
                continue;
            }
            if (readsTables(query.body())) {
                splicer.insertAfter(query.last(), " FOR SHARE");
            } else {
                lockOperands(query.body(), splicer);
            }
        }
        return splicer;
    }

    private static void lockOperands(QueryBody body, Splicer splicer) {
        if (body instanceof QueryBody.SetOperation operation) {
            operation.operands().forEach(operand -> lockOperands(operand, splicer));
        } else if (readsTables(body)) {
            splicer.insertBefore(body.first(), "(").insertAfter(body.last(), " FOR SHARE)");
        }
    }

    private static boolean readsTables(QueryBody body) {
        return body instanceof QueryBody.ExplicitTable
                || (body instanceof QueryBody.Select select && !select.from().isEmpty());
    }
}
