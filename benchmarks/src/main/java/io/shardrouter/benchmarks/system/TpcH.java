package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.local.LocalServer;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * The 22 queries of the TPC's benchmark H with their validation parameters, through the library on four shards, beside the
 * same rows unsharded on the same server. It is derived from TPC-H, and its results are not comparable with official ones.
 */
public final class TpcH implements Benchmark {
    record Query(String name, String sql) {}

    private record Answer(double seconds, List<String> rows) {
        static Answer of(Query query, Connection connection) throws SQLException {
            long start = System.nanoTime();
            List<String> rows = Data.rows(connection, query.sql());
            return new Answer(Rounds.secondsSince(start), rows);
        }
    }

    @Override
    public String name() {
        return "tpc-h";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<String> options = new ArrayList<>(Rig.NO_FLUSHING);
            options.add("innodb-buffer-pool-size=2G");
            List<LocalServer> server = rig.servers(1, options);
            Connection plain = rig.keep(rig.plain(server.get(0)).connect());
            Connection ours = rig.keep(
                    rig.library(rig.sharded(server, 4, TpcHData.TABLES)).getConnection());
            int suppliers = scale.pick(20, 1000);
            Parallel.run(2, side -> {
                TpcHData.create(side == 0 ? plain : ours, suppliers);
                return true;
            });
            return compare(queries(suppliers), ours, plain, scale);
        }
    }

    static List<Query> queries(int suppliers) throws IOException {
        try (InputStream file = Objects.requireNonNull(TpcH.class.getResourceAsStream("tpc-h.sql"))) {
            String fraction =
                    BigDecimal.ONE.divide(BigDecimal.valueOf(suppliers)).toPlainString();
            return Pattern.compile("(?s)-- (.*?)\n(.*?)\n(\n|$)")
                    .matcher(new String(file.readAllBytes(), StandardCharsets.UTF_8).replace("#fraction", fraction))
                    .results()
                    .map(query -> new Query(query.group(1), query.group(2)))
                    .toList();
        }
    }

    static List<Figure> compare(List<Query> queries, Connection ours, Connection plain, Scale scale) throws Exception {
        for (Query query : scale.pick(List.<Query>of(), queries)) {
            // Warms the router up.
            var unused = Answer.of(query, ours);
        }
        List<Figure> figures = new ArrayList<>();
        double[] means = new double[scale.pick(1, 3)];
        Arrays.fill(means, 1);
        for (Query query : queries) {
            Rounds<Connection, Answer> rounds =
                    Rounds.interleave(means.length, List.of(ours, plain), side -> Answer.of(query, side));
            List<String> expected = rounds.of(plain).get(0).rows();
            if (scale == Scale.FULL && (expected.isEmpty() || expected.contains("null"))) {
                throw new IllegalStateException("The query %s finds no rows.".formatted(query.name()));
            }
            rounds.of(ours).forEach(answer -> Data.requireEqual(query.name(), answer.rows(), expected));
            List<Double> times = rounds.of(ours, Answer::seconds);
            List<Double> plainTimes = rounds.of(plain, Answer::seconds);
            for (int round = 0; round < means.length; round++) {
                means[round] *= Math.pow(times.get(round) / plainTimes.get(round), 1.0 / queries.size());
            }
            figures.addAll(Progress.show(List.of(
                    Figure.ratio("time / one MySQL's", query.name(), times, plainTimes, "at most 5"),
                    Figure.of("time", query.name(), "ms", rounds.of(ours, answer -> 1000 * answer.seconds()), ""))));
        }
        figures.add(
                0,
                Figure.of(
                        "time / one MySQL's",
                        "geometric mean",
                        "×",
                        Arrays.stream(means).boxed().toList(),
                        "at most 1.5"));
        figures.sort(Comparator.comparing(Figure::group).reversed());
        return figures;
    }
}
