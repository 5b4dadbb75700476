package io.shardrouter.plan;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.ParentByKey;
import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.Traits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import java.sql.SQLException;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Lets the INSERT of a row whose parents lie on its own shard be forwarded. One of its values becomes an expression that locks
 * the parents, and overflows if one is missing. The statement has then changed nothing, and takes the way of any other, which
 * finds MySQL's error for it.
 */
public record ParentCheck(Expr replaced, String sql) {
    private static final String OVERFLOW = Long.MAX_VALUE + " + 1";

    /** Null unless the shard is sure to be that of all parents, and the statement can be run twice. */
    static @Nullable ParentCheck of(Analysis analysis, Bindings bindings, Location shard) {
        Traits traits = analysis.traits();
        if (!bindings.facts().settings().checksForeignKeys()
                || analysis.resolution().sources().size() > 1
                || traits.sideEffects()
                || traits.setsLastInsertId()
                || !traits.assignedVariables().isEmpty()
                // A trigger may not change a table that its statement reads.
                || !ProgramJudge.of(analysis.schema())
                        .triggers(analysis.pins()[0].source().table())
                        .isEmpty()) {
            return null;
        }
        StringJoiner found = new StringJoiner(" AND ");
        Expr last = null;
        long lastValue = 0;
        for (ParentByKey parent : analysis.writeShape().parentsByKey()) {
            StringJoiner condition = new StringJoiner(" AND ");
            for (int i = 0; i < parent.columns().size(); i++) {
                TableColumn column = parent.columns().get(i);
                last = parent.values().get(i);
                if (!(bindings.tokens().value(last, bindings.parameters()) instanceof Value.Int number)
                        || (parent.table().isShardKey(column) && !owns(shard, number, parent.table(), bindings))) {
                    return null;
                }
                lastValue = number.value();
                condition.add(Quote.name(column.name()) + " = " + lastValue);
            }
            found.add("EXISTS (SELECT 1 FROM "
                    + Quote.name(shard.schema(), parent.table().name()) + " WHERE " + condition + " FOR SHARE)");
        }
        return last == null ? null : new ParentCheck(last, "IF(" + found + ", " + lastValue + ", " + OVERFLOW + ")");
    }

    private static boolean owns(Location shard, Value key, Table table, Bindings bindings) {
        OptionalLong hash = table.hasher().forLookup(key);
        return hash.isPresent()
                && bindings.layout().shards().shardOf(hash.getAsLong()).equals(shard);
    }

    /** Whether an error may be the check's own. {@code LOCK TABLES} need not name the parents. */
    public static boolean mayHaveRaised(SQLException error) {
        return ErrorCode.DATA_OUT_OF_RANGE.is(error) || ErrorCode.TABLE_NOT_LOCKED.is(error);
    }
}
