package io.shardrouter.ddl;

import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** {@code ANALYZE}, {@code OPTIMIZE} and {@code CHECK TABLE}: they change no definition, so nothing is recorded. */
record Maintenance(DdlText text, Layout layout, PrimaryConnections servers, PhysicalNames names) {

    /** For each table, home's report; or that of a shard which has something else to say. */
    DdlOutcome run(SessionSettings session) throws SQLException {
        // OPTIMIZE may copy a table in home, whose rows MySQL would check against the empty copy of a sharded parent.
        String settings = DdlSettings.forHome(session.with("foreign_key_checks", "0"));
        servers.at(layout.home(), settings);
        DdlOutcome home = servers.run(layout.home(), text.unqualified());
        if (text.spreadTargets().isEmpty()) {
            return home;
        }
        String statement = text.forSpreadTargets();
        Map<Location, DdlOutcome> answers = new ConcurrentHashMap<>();
        servers.forEach(layout.shards().shards(), shard -> {
            servers.at(shard, settings);
            answers.put(shard, servers.run(shard, statement));
        });
        Map<String, List<DdlOutcome.Message>> homeReports = byTable(home);
        Map<String, List<DdlOutcome.Message>> reports = new LinkedHashMap<>(homeReports);
        for (Shard shard : layout.shards().shards()) {
            byTable(answers.getOrDefault(shard, DdlOutcome.NONE)).forEach((table, report) -> {
                if (!report.equals(homeReports.get(table)) && !hasError(reports.getOrDefault(table, List.of()))) {
                    reports.put(table, report);
                }
            });
        }
        return new DdlOutcome(
                0,
                home.warnings(),
                reports.values().stream().flatMap(List::stream).toList());
    }

    private Map<String, List<DdlOutcome.Message>> byTable(DdlOutcome answer) {
        Map<String, List<DdlOutcome.Message>> reports = new LinkedHashMap<>();
        for (DdlOutcome.Message message : answer.report()) {
            String table = new LogicalNames(names).message(message.table());
            reports.computeIfAbsent(table, name -> new ArrayList<>())
                    .add(new DdlOutcome.Message(
                            table,
                            message.operation(),
                            message.type(),
                            new LogicalNames(names).message(message.text())));
        }
        return reports;
    }

    private static boolean hasError(List<DdlOutcome.Message> report) {
        return report.stream().anyMatch(message -> message.type().equalsIgnoreCase("error"));
    }
}
