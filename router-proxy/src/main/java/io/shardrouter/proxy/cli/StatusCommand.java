package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.operate.Overview;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Shows the shards against their budget, the servers and the jobs.")
final class StatusCommand extends ReportCommand<Overview> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Option(names = "--tables", description = "Also list each shard's tables.")
    private boolean withTables;

    @Override
    Overview report() throws SQLException {
        Settings settings = config.load();
        try (Topology topology = new Topology(settings)) {
            return Overview.read(settings, topology);
        }
    }

    @Override
    String describe(Overview overview) {
        return Stream.of(
                        shards(overview),
                        withTables ? tables(overview) : "",
                        indexes(overview),
                        sets(overview),
                        safety(overview),
                        servers(overview),
                        jobs(overview),
                        Printable.lines(String.join("\n", overview.problems())),
                        outlook(overview))
                .filter(part -> !part.isEmpty())
                .map(String::stripTrailing)
                .collect(Collectors.joining("\n\n"));
    }

    private static String shards(Overview overview) {
        String limit = "OF " + Words.size(overview.budget().maxShardBytes());
        TextTable table = new TextTable("SHARD", "RANGE", "REPLICA SET", "SIZE", limit, "ROWS", "PER DAY", "FULL IN");
        for (Overview.ShardLine shard : overview.shards()) {
            table.add(
                    shard.name(),
                    shard.range(),
                    shard.replicaSet(),
                    shown(shard.bytes(), Words::size),
                    shown(shard.fill(), Words::percent),
                    shard.rows(),
                    shown(shard.bytesPerDay(), Words::size),
                    shown(shard.daysToLimit(), StatusCommand::timeLeft));
        }
        return table.toString();
    }

    private static String tables(Overview overview) {
        TextTable table = new TextTable("SCHEMA", "TABLE", "SIZE", "ROWS", "PER DAY", "DEPTH");
        for (Overview.ShardLine shard : overview.shards()) {
            for (Overview.TableLine line : shard.tables()) {
                table.add(
                        shard.schema(),
                        line.name(),
                        Words.size(line.bytes()),
                        line.rows(),
                        shown(line.bytesPerDay(), Words::size),
                        line.depth());
            }
        }
        return table.toString();
    }

    private static String indexes(Overview overview) {
        TextTable table = new TextTable("TABLE", "GLOBAL INDEX", "STATE", "SIZE");
        for (Overview.IndexLine index : overview.globalIndexes()) {
            table.add(index.table(), index.index(), index.state(), shown(index.bytes(), Words::size));
        }
        return overview.globalIndexes().isEmpty() ? "" : table.toString();
    }

    private static String sets(Overview overview) {
        String limit = "OF " + Words.seconds(overview.budget().restoreSeconds());
        TextTable table = new TextTable(
                "REPLICA SET", "SIZE", "RESTORE", limit, "PER DAY", "FULL IN", "KEPT FOR JOBS", "LAST BACKUP");
        for (Overview.SetLine set : overview.replicaSets()) {
            table.add(
                    set.name(),
                    shown(set.bytes(), Words::size),
                    shown(set.restoreSeconds(), Words::seconds),
                    shown(set.fill(), Words::percent),
                    shown(set.bytesPerDay(), Words::size),
                    shown(set.daysToLimit(), StatusCommand::timeLeft),
                    shown(set.keptBytes(), Words::size),
                    set.lastBackup() == null
                            ? "never"
                            : Instant.parse(set.lastBackup()).truncatedTo(ChronoUnit.SECONDS));
        }
        return table.toString();
    }

    private static String safety(Overview overview) {
        TextTable table = new TextTable("REPLICA SET", "REPLICATION", "CAN LOSE A SERVER WITHOUT LOSS");
        overview.replicaSets().forEach(set -> table.add(set.name(), set.replication(), set.lossless() ? "yes" : "no"));
        return table.toString();
    }

    private static String servers(Overview overview) {
        TextTable table = new TextTable(
                "REPLICA SET", "SERVER", "ZONE", "ROLE", "LAG AT MOST", "BUFFER POOL", "HIT RATE", "READ", "WRITE");
        for (Overview.ServerLine server : overview.servers()) {
            table.add(
                    server.replicaSet(),
                    server.address(),
                    server.zone(),
                    server.role(),
                    shown(server.lagMillis(), StatusCommand::millis),
                    shown(server.bufferPoolBytes(), Words::size),
                    shown(server.hitRate(), Words::hitRate),
                    shown(server.readMillis(), StatusCommand::millis),
                    shown(server.writeMillis(), StatusCommand::millis));
        }
        return table.toString();
    }

    private static String jobs(Overview overview) {
        TextTable table = new TextTable("JOB", "DOES", "PHASE", "DONE", "NOTE");
        boolean any = false;
        for (Overview.JobLine job : overview.jobs()) {
            if (!job.finished()) {
                table.add(job.name(), job.what(), job.phase(), shown(job.progress(), Words::percent), job.note());
                any = true;
            }
        }
        return any ? table.toString() : "";
    }

    private static String outlook(Overview overview) {
        int steps = overview.steps().size();
        int notices = overview.notices().size();
        if (steps + notices == 0) {
            return "";
        }
        String next = steps == 0 ? "" : "Next: " + overview.steps().get(0).what() + ". ";
        return next + "plan shows " + counted(steps, "step") + " and " + counted(notices, "warning") + ".";
    }

    private static String counted(int count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    private static String millis(double millis) {
        return Words.number(millis) + "ms";
    }

    private static String timeLeft(double days) {
        return days == 0 ? "now" : Words.days(days);
    }

    private static @Nullable String shown(@Nullable Number figure, Function<Double, String> form) {
        return figure == null ? null : form.apply(figure.doubleValue());
    }
}
