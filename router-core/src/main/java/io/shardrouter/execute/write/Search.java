package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Asks, in one round, on which locations there are rows that meet each of many conditions. Use it once. */
final class Search<T> {
    private final RunningWrite running;
    private final Map<Place, Map<String, Question<T>>> questions = new LinkedHashMap<>();

    /** {@code busy}: somebody has locked a row there that may meet the condition. */
    record Hit<T>(T wanted, Location at, boolean busy) {}

    private record Place(Location at, String from, boolean entries) {}

    private record Question<T>(String condition, List<T> wanted) {}

    private record Asked<T>(Place place, List<Question<T>> questions) {}

    Search(RunningWrite running) {
        this.running = running;
    }

    /** Where one row meets conditions that are written differently, only the first is a hit. */
    void inRows(Location at, Table table, @Nullable Index index, String condition, T wanted) {
        add(new Place(at, RunningWrite.name(at, table) + forcing(index), false), condition, wanted);
    }

    /** Its hits are at the shards that the entries name. */
    void inEntries(GlobalIndex index, long hash, String condition, T wanted) {
        Shard at = GlobalIndex.shardOf(hash, running.layout().shards());
        add(new Place(at, index.at(at) + " FORCE INDEX (PRIMARY)", true), condition, wanted);
    }

    /** MySQL would scan a small table, and lock all of it. */
    static String forcing(@Nullable Index index) {
        return index == null ? "" : " FORCE INDEX (" + Quote.name(index.name()) + ")";
    }

    private void add(Place place, String condition, T wanted) {
        questions
                .computeIfAbsent(place, any -> new LinkedHashMap<>())
                .computeIfAbsent(condition, any -> new Question<>(condition, new ArrayList<>()))
                .wanted
                .add(wanted);
    }

    /** In the statement's transaction. */
    Set<Hit<T>> lock(String clause) throws SQLException {
        return run(clause, clause);
    }

    /** A guess, from the newest rows, committed or not. */
    Set<Hit<T>> peek() throws SQLException {
        return questions.isEmpty() ? Set.of() : running.scope.peeking(() -> run("", ""));
    }

    /**
     * Like {@link #peek}, but it also meets the rows whose deletion may yet be rolled back. A locking read in the
     * transaction would too, but would lock the gaps where others insert, and deadlock with them across servers.
     */
    Set<Hit<T>> probe() throws SQLException {
        return questions.isEmpty() ? Set.of() : running.scope.peeking(() -> run(" FOR SHARE NOWAIT", ""));
    }

    private Set<Hit<T>> run(String rowsClause, String entriesClause) throws SQLException {
        List<Asked<T>> asked = new ArrayList<>();
        questions.forEach((place, all) -> Batches.of(List.copyOf(all.values()), Batches.ROWS)
                .forEach(some -> asked.add(new Asked<>(place, some))));
        // A leg that meets a lock fails those behind it on its server.
        asked.sort(Comparator.comparing(it -> !it.place.entries));
        List<Leg> legs = asked.stream()
                .map(it -> new Leg(it.place.at, sql(it) + (it.place.entries ? entriesClause : rowsClause)))
                .toList();
        Set<Hit<T>> hits = new LinkedHashSet<>();
        return legs.isEmpty()
                ? hits
                : running.scope.quietly(() -> {
                    List<Rows> answers = running.scope.read(legs);
                    for (int i = 0; i < answers.size(); i++) {
                        collect(asked.get(i), answers.get(i), hits);
                    }
                    return hits;
                });
    }

    private static <T> String sql(Asked<T> asked) {
        List<String> conditions =
                asked.questions.stream().map(Question::condition).toList();
        String number = StoredRows.choose(
                conditions::get,
                IntStream.range(0, conditions.size())
                        .mapToObj(Integer::toString)
                        .toList());
        return "SELECT " + number + (asked.place.entries ? ", owner" : "") + " FROM " + asked.place.from + " WHERE "
                + String.join(" OR ", conditions) + (conditions.size() == 1 && !asked.place.entries ? " LIMIT 1" : "");
    }

    private void collect(Asked<T> asked, Rows answer, Set<Hit<T>> hits) throws SQLException {
        try (answer) {
            for (byte[][] row = answer.next(); row != null; row = answer.next()) {
                Location at = asked.place.entries
                        ? running.layout().shards().shardOf(Long.parseUnsignedLong(RunningWrite.ascii(row[1])))
                        : asked.place.at;
                asked.questions
                        .get(Integer.parseInt(RunningWrite.ascii(row[0])))
                        .wanted
                        .forEach(wanted -> hits.add(new Hit<>(wanted, at, false)));
            }
        } catch (SQLException e) {
            if (!ErrorCode.LOCK_NOWAIT.is(e)) {
                throw e;
            }
            asked.questions.forEach(
                    question -> question.wanted.forEach(wanted -> hits.add(new Hit<>(wanted, asked.place.at, true))));
        }
    }
}
