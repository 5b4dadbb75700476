package io.shardrouter.workflow.backup;

import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.topology.GtidSet;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Walks one replica set's logs. The transactions between its copy and a restore point are applied in the order of their
 * commits, so a prepared branch is only noted, and read again when its turn comes.
 */
final class LogReplay {
    private static final int BUFFER = 64 << 10;
    private static final int BRANCH_BUFFER = 4 << 10;

    private final Folder folder;
    private final LogApplier target;
    private final GtidSet copied;
    private final GtidSet upTo;
    private final Map<LogEvent.TableName, GtidSet> copiedLater = new HashMap<>();

    /** By xid, as the log spells it. */
    private final Map<String, Branch> prepared = new LinkedHashMap<>();

    /** Where its events begin. */
    private record Branch(String xid, StoredFile file, long offset) {}

    /** Sees the rows that were inserted after the point. */
    interface Later {
        void inserted(LogEvent tableMap, LogEvent rows) throws SQLException;
    }

    LogReplay(Folder folder, Definitions copy, GtidSet upTo, LogApplier target) {
        this.folder = folder;
        this.target = target;
        this.copied = copy.position;
        this.upTo = upTo;
        copy.tables.stream()
                .filter(table -> !table.position().isEmpty())
                .forEach(table ->
                        copiedLater.put(new LogEvent.TableName(table.schema(), table.name()), table.position()));
    }

    static LogEvent format(Folder folder, StoredFile log) throws IOException {
        try (DataInputStream in = new DataInputStream(folder.read(log))) {
            in.skipNBytes(LogCopy.MAGIC.length);
            return Objects.requireNonNull(LogEvent.read(in));
        }
    }

    /** Without {@code apply}, an earlier run has done that, and this one only learns what it did. */
    void run(List<StoredFile> logs, boolean apply, Later later, Progress progress) throws SQLException, IOException {
        for (StoredFile log : logs) {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(folder.read(log), BUFFER))) {
                in.skipNBytes(LogCopy.MAGIC.length);
                Walk walk = new Walk(log, apply, later);
                for (LogEvent event = LogEvent.read(in); event != null; event = LogEvent.read(in)) {
                    walk.take(event);
                    progress.add(event.bytes().length);
                }
            }
        }
        target.commit();
    }

    /** The branches that are prepared at the point. */
    List<String> prepared() {
        return List.copyOf(prepared.keySet());
    }

    /** In the applier's running transaction. */
    void commit(String xid) throws SQLException, IOException {
        apply(Objects.requireNonNull(prepared.get(xid)));
    }

    private void apply(Branch branch) throws SQLException, IOException {
        try (FileChannel file = folder.channel(branch.file)) {
            DataInputStream in = new DataInputStream(
                    new BufferedInputStream(Channels.newInputStream(file.position(branch.offset)), BRANCH_BUFFER));
            Map<Long, LogEvent> tables = new HashMap<>();
            for (LogEvent event = LogEvent.read(in);
                    event != null && event.kind() != LogEvent.Kind.XA_PREPARE;
                    event = LogEvent.read(in)) {
                if (event.kind() == LogEvent.Kind.TABLE_MAP) {
                    tables.put(event.tableId(), event);
                } else if (event.kind() != LogEvent.Kind.STATEMENT) {
                    target.rows(Objects.requireNonNull(tables.get(event.tableId())), event);
                } else {
                    LoggedText text = new LoggedText(new StatementEvent(event));
                    if (text.isSavepoint()) {
                        target.execute(text.toRun());
                    }
                }
            }
        }
    }

    /** Through one file. */
    private final class Walk {
        private final StoredFile file;
        private final boolean applying;
        private final Later later;
        private final Map<Long, LogEvent> tables = new HashMap<>();
        private long offset = LogCopy.MAGIC.length;

        // Of the transaction that is being read.
        private GtidSet transaction = GtidSet.EMPTY;
        private boolean inPoint;
        private boolean due;
        private @Nullable Branch branch;

        Walk(StoredFile file, boolean applying, Later later) {
            this.file = file;
            this.applying = applying;
            this.later = later;
        }

        void take(LogEvent event) throws SQLException, IOException {
            offset += event.bytes().length;
            switch (event.kind()) {
                case FORMAT -> target.format(event);
                case GTID -> {
                    target.betweenTransactions();
                    transaction = event.gtid();
                    inPoint = upTo.containsAll(transaction);
                    due = applying && inPoint && !copied.containsAll(transaction);
                    branch = null;
                    tables.clear();
                }
                case TABLE_MAP -> tables.put(event.tableId(), event);
                case INSERTED_ROWS, CHANGED_ROWS -> rows(Objects.requireNonNull(tables.get(event.tableId())), event);
                case STATEMENT -> statement(new StatementEvent(event));
                case XA_PREPARE -> {
                    Branch ended = Objects.requireNonNull(branch);
                    if (event.isOnePhase() && due) {
                        apply(ended);
                    } else if (!event.isOnePhase() && inPoint) {
                        prepared.put(ended.xid, ended);
                    }
                }
                default -> {}
            }
        }

        private void rows(LogEvent table, LogEvent event) throws SQLException {
            if (!inPoint && event.kind() == LogEvent.Kind.INSERTED_ROWS) {
                later.inserted(table, event);
            } else if (due
                    && branch == null
                    && (copiedLater.isEmpty()
                            || !copiedLater
                                    .getOrDefault(table.table(), GtidSet.EMPTY)
                                    .containsAll(transaction))) {
                target.rows(table, event);
            }
        }

        private void statement(StatementEvent statement) throws SQLException, IOException {
            LoggedText text = new LoggedText(statement);
            String started = text.xid("START");
            String committed = text.xid("COMMIT");
            if (started != null) {
                branch = new Branch(started, file, offset);
            } else if (!inPoint || branch != null) {
                return;
            } else if (committed != null) {
                Branch ours = prepared.remove(committed);
                if (ours != null && due) {
                    apply(ours);
                }
            } else if (text.xid("ROLLBACK") != null) {
                prepared.remove(text.xid("ROLLBACK"));
            } else if (due && text.isSavepoint()) {
                target.execute(text.toRun());
            } else if (due && text.isDdl()) {
                target.ddl(statement, text);
            }
        }
    }
}
