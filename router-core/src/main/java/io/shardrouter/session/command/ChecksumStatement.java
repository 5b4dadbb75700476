package io.shardrouter.session.command;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.RequirementRules;
import io.shardrouter.session.statement.SpreadStatement;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code CHECKSUM TABLE}. MySQL adds up its rows' checksums in 32 bits, so the shards' sums add up to the same. */
final class ChecksumStatement {
    private final Execution execution;
    private final SessionState session;
    private final Command.Checksum statement;
    private final Layout layout;

    ChecksumStatement(Execution execution, Command.Checksum statement, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.statement = statement;
        this.layout = layout;
    }

    /** Blocks. */
    Reply run(Analysis analysis) throws SQLException {
        statement.tables().forEach(table -> Access.requireOwn(table.schema(), layout.schema()));
        Requirements needs = RequirementRules.plainRead(session, session.transaction());
        if (execution.renewsSnapshots(analysis, needs)) {
            return execution.attempt();
        }
        return new SpreadStatement(execution, analysis, layout, needs).run(scope -> {
            List<Column> columns = List.of();
            List<byte[][]> report = new ArrayList<>();
            for (TableName table : statement.tables()) {
                List<Rows> parts = scope.read(legs(table.name().text()));
                columns = parts.get(0).columns();
                String label = layout.schema().database() + "." + table.name().text();
                report.add(new byte[][] {scope.settings().resultCharset().encode(label), sum(parts)});
            }
            return Rows.of(columns, report);
        });
    }

    private List<Leg> legs(String name) throws SQLException {
        Table table = layout.schema().loadTable(name);
        List<? extends Location> locations = table != null && table.placement() == Placement.SHARDED
                ? layout.shards().shards()
                : List.of(layout.home());
        return locations.stream()
                .map(at -> new Leg(
                        at, "CHECKSUM TABLE " + Quote.name(at.schema(), name) + (statement.quick() ? " QUICK" : "")))
                .toList();
    }

    private static byte @Nullable [] sum(List<Rows> parts) throws SQLException {
        int sum = 0;
        boolean known = true;
        for (Rows part : parts) {
            byte[] digits = part.toList().get(0)[1];
            known &= digits != null;
            sum += digits == null ? 0 : Integer.parseUnsignedInt(new String(digits, US_ASCII));
        }
        return known ? Integer.toUnsignedString(sum).getBytes(US_ASCII) : null;
    }
}
