package io.shardrouter.workflow.backup;

import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The statements about events, kept until all rows are restored, since an event would run at once. */
final class DeferredEvents {
    private final List<Entry> entries = new ArrayList<>();

    interface Statement {
        void run() throws SQLException;
    }

    private record Entry(LoggedText.OfEvent about, Statement statement) {}

    void add(LoggedText.OfEvent about, Statement statement) {
        if (about.verb().equals("DROP")) {
            // An event that has run once and dropped itself must not run again. One that was altered may have another
            // name.
            Predicate<Entry> same = entry -> entry.about.schema().equalsIgnoreCase(about.schema())
                    && entry.about.name().equalsIgnoreCase(about.name());
            if (entries.stream()
                    .filter(same)
                    .noneMatch(entry -> entry.about.verb().equals("ALTER"))) {
                entries.removeIf(same);
            }
        }
        entries.add(new Entry(about, statement));
    }

    void schemaDropped(String schema) {
        entries.removeIf(entry -> entry.about.schema().equalsIgnoreCase(schema));
    }

    void run() throws SQLException {
        for (Entry entry : entries) {
            try {
                entry.statement.run();
            } catch (SQLException e) {
                if (!ErrorCode.NO_SUCH_EVENT.is(e)) {
                    throw e;
                }
            }
        }
    }
}
