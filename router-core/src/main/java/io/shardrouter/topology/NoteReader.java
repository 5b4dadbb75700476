package io.shardrouter.topology;

import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the servers of all replica sets say of acknowledged writes. Each monitor reads its server's
 * {@link AcknowledgedTable} and passes the rows to the sets that they are about. Thread-safe.
 */
final class NoteReader {
    private static final Logger LOG = LoggerFactory.getLogger(NoteReader.class);
    private static final long READ_INTERVAL = Duration.ofMillis(500).toNanos();

    private final List<ReplicaSetState> sets = new CopyOnWriteArrayList<>();
    /** The same. Created databases may use one name for different sets. */
    private final Map<String, List<ReplicaSetState>> byName = new ConcurrentHashMap<>();
    /** Those with a server that waits until all have been read. */
    private final Set<LossWatch> waiting = ConcurrentHashMap.newKeySet();

    private final AcknowledgedTable own;
    private volatile AcknowledgedTable table;
    private volatile long wantedAt;

    NoteReader(String database) {
        this.own = new AcknowledgedTable(database);
        this.table = own;
    }

    void add(ReplicaSetState set) {
        sets.add(set);
        byName.computeIfAbsent(set.name(), name -> new CopyOnWriteArrayList<>()).add(set);
    }

    void keepTold(LossWatch watch, boolean waits) {
        if (waits) {
            waiting.add(watch);
        } else {
            waiting.remove(watch);
        }
    }

    List<ReplicaSetState> sets() {
        return List.copyOf(sets);
    }

    AcknowledgedTable table() {
        return table;
    }

    void shareWithRoutersOf(String database) {
        table = new AcknowledgedTable(database);
        wantedAt = Ticks.now();
    }

    /** Has every server read anew, at once. */
    void ask() {
        wantedAt = Ticks.now();
        sets.forEach(ReplicaSetState::probeSoon);
    }

    /** Whether every server that answers has been read since. */
    boolean isCompleteSince(long ticks) {
        return sets.stream()
                .flatMap(set -> set.members().stream())
                .allMatch(member -> member.testifiedAt > ticks || (member.probedAt != 0 && member.isSilent()));
    }

    /** On the server's monitor. */
    void hearIfDue(Member member, Statement statement) throws SQLException {
        long now = Ticks.now();
        if (member.healthy && member.testifiedAt > wantedAt && now - member.testifiedAt < READ_INTERVAL) {
            return;
        }
        List<AcknowledgedTable.Note> notes;
        try {
            notes = read(statement);
        } catch (SQLException e) {
            if (ErrorKind.OUTAGE.covers(e)) {
                throw e;
            }
            LOG.debug("The next probe reads the acknowledged writes on {} again: {}", member.server(), e.getMessage());
            return;
        }
        Map<AcknowledgedTable.Series, Long> noted = new ConcurrentHashMap<>();
        notes.forEach(note -> noted.merge(note.series(), note.number(), Math::max));
        member.noted = noted;
        notes.stream()
                .collect(Collectors.groupingBy(note -> note.series().set()))
                .forEach((name, its) -> byName.getOrDefault(name, List.of())
                        .forEach(set -> set.acknowledged().hear(its)));
        member.testifiedAt = now;
        waiting.forEach(watch -> watch.heardMore(member));
    }

    private List<AcknowledgedTable.Note> read(Statement statement) throws SQLException {
        AcknowledgedTable used = table;
        try {
            return used.read(statement);
        } catch (SQLException e) {
            if (!ErrorKind.DENIED.covers(e)) {
                throw e;
            }
            // An account for one created database keeps to that one's. An import's source has no such table.
            table = own;
            return used.equals(own) ? List.of() : read(statement);
        }
    }
}
