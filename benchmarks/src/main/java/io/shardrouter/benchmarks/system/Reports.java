package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reports through the library on four shards, beside the same rows unsharded on the same server, at two sizes. */
public final class Reports implements Benchmark {
    private record Size(String name, Connection sharded, Connection plain) {}

    /** Each report's seconds and rows. */
    private record Pass(List<Double> seconds, List<List<String>> answers) {
        static Pass on(Connection connection) throws SQLException {
            Pass pass = new Pass(new ArrayList<>(), new ArrayList<>());
            for (SalesReport report : SalesReport.ALL) {
                long start = System.nanoTime();
                pass.answers.add(Data.rows(connection, report.sql()));
                pass.seconds.add(Rounds.secondsSince(start));
            }
            System.err.printf(Locale.ROOT, "  %s: %.1f s%n", connection.getCatalog(), pass.total());
            return pass;
        }

        double total() {
            return seconds.stream().mapToDouble(Double::doubleValue).sum();
        }
    }

    @Override
    public String name() {
        return "reports";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<String> options = new ArrayList<>(Rig.NO_FLUSHING);
            options.add("innodb-buffer-pool-size=2G");
            List<LocalServer> server = rig.servers(1, options);
            int lines = scale.pick(1000, 100_000);
            Size small = load(rig, server, lines);
            Size large = load(rig, server, 10 * lines);
            // Warms the router and the server up.
            Rounds.interleave(scale.pick(0, 3), List.of(small.sharded(), small.plain()), Pass::on);
            Rounds<Connection, Pass> rounds = Rounds.interleave(
                    scale.pick(1, 5),
                    List.of(small.sharded(), small.plain(), large.sharded(), large.plain()),
                    Pass::on);
            requireSameAnswers(rounds, small);
            requireSameAnswers(rounds, large);
            Data.requireEqual(
                    "whether a report is empty",
                    rounds.of(large.plain()).get(0).answers().contains(List.of()),
                    false);
            List<Figure> figures = new ArrayList<>(figures(rounds, small));
            figures.addAll(figures(rounds, large));
            figures.add(growth(rounds, "total time", large.sharded(), small.sharded(), "at most 12"));
            figures.add(growth(rounds, "total time of one MySQL", large.plain(), small.plain(), ""));
            return figures;
        }
    }

    private static Size load(Rig rig, List<LocalServer> server, int lines) throws Exception {
        Connection plain = rig.keep(rig.plain(server.get(0)).connect());
        Connection sharded =
                rig.keep(rig.library(rig.sharded(server, 4, SalesData.TABLES)).getConnection());
        Parallel.run(2, side -> {
            SalesData.create(side == 0 ? plain : sharded, lines);
            return true;
        });
        return new Size("%,d order lines".formatted(lines), sharded, plain);
    }

    private static void requireSameAnswers(Rounds<Connection, Pass> rounds, Size size) {
        List<List<String>> expected = rounds.of(size.plain()).get(0).answers();
        for (Pass pass : rounds.of(size.sharded())) {
            for (int i = 0; i < expected.size(); i++) {
                Data.requireEqual(SalesReport.ALL.get(i).name(), pass.answers().get(i), expected.get(i));
            }
        }
    }

    private static List<Figure> figures(Rounds<Connection, Pass> rounds, Size size) {
        List<Double> total = rounds.of(size.sharded(), Pass::total);
        List<Double> plainTotal = rounds.of(size.plain(), Pass::total);
        List<Figure> figures = new ArrayList<>();
        figures.add(Figure.ratio(size.name(), "total time / one MySQL's", total, plainTotal, "at most 3"));
        for (int i = 0; i < SalesReport.ALL.size(); i++) {
            int report = i;
            figures.add(Figure.ratio(
                    size.name(),
                    SalesReport.ALL.get(report).name(),
                    rounds.of(size.sharded(), pass -> pass.seconds().get(report)),
                    rounds.of(size.plain(), pass -> pass.seconds().get(report)),
                    ""));
        }
        figures.add(Figure.of(size.name(), "total time", "s", total, ""));
        return figures;
    }

    private static Figure growth(
            Rounds<Connection, Pass> rounds, String name, Connection large, Connection small, String target) {
        return Figure.ratio(
                "ten times the data", name, rounds.of(large, Pass::total), rounds.of(small, Pass::total), target);
    }
}
