package io.shardrouter.ddl;

import io.shardrouter.mysql.Warning;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What MySQL said to a DDL statement.
 *
 * @param report the rows of a maintenance statement
 */
record DdlOutcome(long affectedRows, List<Warning> warnings, List<Message> report) {
    static final DdlOutcome NONE = new DdlOutcome(0, List.of(), List.of());

    private static final int MAX_WARNINGS = 1024;

    record Message(String table, String operation, String type, String text) {}

    static DdlOutcome of(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            List<Message> report = new ArrayList<>();
            long affected = 0;
            if (statement.execute(sql)) {
                ResultSet row = statement.getResultSet();
                while (row.next()) {
                    String text = Objects.requireNonNullElse(row.getString(4), "");
                    report.add(new Message(row.getString(1), row.getString(2), row.getString(3), text));
                }
            } else {
                affected = statement.getLargeUpdateCount();
            }
            List<Warning> warnings = new ArrayList<>();
            ResultSet row = statement.executeQuery("SHOW WARNINGS LIMIT " + MAX_WARNINGS);
            while (row.next()) {
                warnings.add(new Warning(row.getString(1), row.getInt(2), row.getString(3)));
            }
            return new DdlOutcome(affected, warnings, report);
        }
    }

    /** Home's answer with those of a sharded table's shards. What each says about the definition counts once. */
    DdlOutcome plus(Iterable<DdlOutcome> shards) {
        long affected = affectedRows;
        List<Warning> all = new ArrayList<>(warnings);
        for (DdlOutcome shard : shards) {
            affected += shard.affectedRows;
            for (Warning warning : shard.warnings) {
                if (all.size() < MAX_WARNINGS && !warnings.contains(warning)) {
                    all.add(warning);
                }
            }
        }
        return new DdlOutcome(affected, all, report);
    }

    DdlOutcome with(Warning warning) {
        return new DdlOutcome(
                affectedRows,
                Stream.concat(warnings.stream(), Stream.of(warning)).toList(),
                report);
    }
}
