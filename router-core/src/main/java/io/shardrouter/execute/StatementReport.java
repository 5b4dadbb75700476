package io.shardrouter.execute;

import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.mysql.Warning;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a statement that spans shards has to tell besides its rows: warnings, counts, ids, and how it ran. */
public final class StatementReport {
    private final Warnings warnings;
    private final boolean writes;

    /** For each call that ran legs, their warnings. */
    private final List<List<Warnings>> legWarnings = new ArrayList<>();

    /** Where warnings go that are not the client's. */
    private @Nullable Consumer<Warnings> diverted;

    private int tier = Operator.SCATTER;
    private boolean byIndex;
    private long foundRows = -1;
    private OptionalLong lastInsertId = OptionalLong.empty();
    private long @Nullable [] generatedIds;

    /** It adds the client's warnings to {@code warnings}. */
    public StatementReport(Warnings warnings, boolean writes) {
        this.warnings = warnings;
        this.writes = writes;
    }

    /** Adds a warning for the client. Those of legs, and of the scratch link's {@code query}, are collected unasked. */
    public void warn(Warning warning) {
        warnings.add(warning);
    }

    /** Takes the warnings of legs that start together. {@code idle}: all earlier ones have ended. */
    public Consumer<Warnings> forLegs(boolean idle) {
        if (diverted != null) {
            return diverted;
        }
        if (idle) {
            foldWarnings();
        }
        List<Warnings> group = new ArrayList<>();
        legWarnings.add(group);
        return group::add;
    }

    /** Once no leg is running. */
    public void foldWarnings() {
        legWarnings.forEach(warnings::addAllOfShards);
        legWarnings.clear();
    }

    /** Takes the warnings of a query on one server. */
    public void collect(Warnings more) {
        if (diverted != null) {
            diverted.accept(more);
        } else {
            warnings.addAll(more);
        }
    }

    /** {@code idle}: no leg is running. */
    public long warningCount(boolean idle) {
        if (idle) {
            foldWarnings();
        }
        return warnings.total();
    }

    /** Runs work whose legs' warnings are not the client's, and adds them to {@code into}. */
    public <T> T capturing(List<Warning> into, NotLoaded.Work<T> work) throws SQLException {
        return diverting(more -> into.addAll(more.list()), work);
    }

    public <T> T diverting(Consumer<Warnings> to, NotLoaded.Work<T> work) throws SQLException {
        Consumer<Warnings> before = diverted;
        diverted = to;
        try {
            return work.get();
        } finally {
            diverted = before;
        }
    }

    /** See {@link Operator#tier}. */
    public void tier(int number) {
        tier = number;
    }

    /** Says that a global index has told the statement which shards to ask. */
    public void byIndex() {
        byIndex = true;
    }

    /** As the metrics and the slow log name it. */
    public String tier() {
        if (byIndex && !writes && tier == Operator.SCATTER) {
            return StatementCounts.INDEX;
        }
        return writes ? "write" : tier == Operator.SCATTER ? "scatter" : tier == Operator.LOOKUP ? "lookup" : "gather";
    }

    /** Sets what {@code FOUND_ROWS()} gives next, where that is not the number of rows returned. */
    public void foundRows(long count) {
        foundRows = count;
    }

    /** {@code rowsSent} is -1 if there was no result set. */
    public long foundRowsAfter(long rowsSent) {
        return rowsSent >= 0 && foundRows >= 0 ? foundRows : rowsSent;
    }

    /** Sets what {@code LAST_INSERT_ID()} gives once the statement has succeeded. */
    public void lastInsertId(long id) {
        lastInsertId = OptionalLong.of(id);
    }

    public OptionalLong lastInsertId() {
        return lastInsertId;
    }

    /** Sets the ids that the router made for the rows inserted, in row order, for JDBC's generated keys. */
    public void generatedIds(long[] ids) {
        generatedIds = ids;
    }

    public long @Nullable [] generatedIds() {
        return generatedIds;
    }
}
