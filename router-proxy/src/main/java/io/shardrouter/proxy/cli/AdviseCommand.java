package io.shardrouter.proxy.cli;

import io.shardrouter.engine.Router;
import io.shardrouter.operate.Steward;
import io.shardrouter.operate.advise.Advice;
import io.shardrouter.operate.advise.Advisor;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "advise", description = "Names what in the tables and statements will not scale, and how to mend it.")
final class AdviseCommand extends ReportCommand<Advisor.Report> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Override
    Advisor.Report report() throws SQLException {
        try (Router router = config.openToRead()) {
            return new Steward(router, this::progress).advise();
        }
    }

    @Override
    String describe(Advisor.Report report) {
        Paragraphs text = new Paragraphs();
        for (Advice advice : report.advice()) {
            text.add(advice.kind() + ": " + advice.subject(), advice.evidence(), "Fix: " + advice.fix());
        }
        if (report.advice().isEmpty()) {
            text.add("Nothing to advise.");
        }
        report.promotions().stream()
                .filter(set -> report.advice().stream()
                        .noneMatch(advice -> advice.evidence().equals(set.risk())))
                .forEach(set -> text.add("Replica set " + set.replicaSet() + ":", set.risk()));
        report.problems().forEach(problem -> text.add("Problem:", problem));
        return text.toString();
    }
}
