package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.job.Job;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.proxy.suggest.RulesYaml;
import io.shardrouter.workflow.importing.ImportListener;
import io.shardrouter.workflow.importing.ImportRequest;
import io.shardrouter.workflow.importing.ImportSurvey;
import io.shardrouter.workflow.importing.Importer;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "import",
        description = {
            "Copies a live MySQL database, or a ShardingSphere deployment, into the shards.",
            "It follows the source's changes until it is told to --finish, which makes the source read-only."
        })
final class ImportCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Mixin
    private ImportSource source = new ImportSource();

    @Option(names = "--check", description = "Only report what would be imported, and what cannot be.")
    private boolean check;

    @Option(
            names = "--finish",
            description = "Finish as soon as possible. Without a source: have the running import do so.")
    private boolean finish;

    @Mixin
    private PaceOptions pace = new PaceOptions();

    @Override
    void run() throws SQLException {
        if (check && finish) {
            throw new CommandFailure("Give either --check or --finish.");
        }
        if (!source.isGiven() && !finish) {
            throw new CommandFailure(
                    "Name the source with --from or --shardingsphere. See: shard-router import --help");
        }
        Settings settings = config.load();
        ImportRequest request = source.isGiven() ? source.request(settings) : null;
        try (Importer importer = check ? Importer.toCheck(settings) : new Importer(settings)) {
            if (request != null) {
                importFrom(importer, request);
            } else {
                try (Watcher watcher = new Watcher()) {
                    print(closing(importer.finishRunning(watcher)));
                }
            }
        }
    }

    private void importFrom(Importer importer, ImportRequest request) throws SQLException {
        CopySpec.Options options = pace.applyTo(importer.pace());
        Optional<Job> done = importer.findDone(request);
        if (done.isPresent()) {
            print("Job %d (%s) is done already."
                    .formatted(done.get().id(), done.get().command()));
            if (!check) {
                // The run that finished it may have died while it built them.
                importer.buildIndexes(List.of());
            }
            return;
        }
        ImportSurvey survey = importer.survey(request);
        if (survey.rules().isEmpty() && !source.isShardingSphere()) {
            progress(
                    "Note: the settings shard no table, so all would go to home. For table settings that suit this database, run: "
                            + source.suggestCommand());
        }
        if (!survey.problems().isEmpty()) {
            throw new CommandFailure(
                    "Cannot " + request.command() + ":\n  - " + String.join("\n  - ", survey.problems()));
        }
        describe(survey);
        if (source.isShardingSphere()) {
            print(Printable.lines(settingsFor(survey.rules())));
        }
        if (check) {
            progress("Nothing stands in the way of the import.");
            return;
        }
        Job job = runToEnd(importer, request, survey, options);
        importer.differingCopies(request, survey).forEach(sentence -> progress("Note: " + sentence));
        // With a rule file, standard output is the settings alone, so that it can be redirected.
        if (source.isShardingSphere()) {
            progress(closing(job));
        } else {
            print(closing(job));
        }
        progress("Building the global indexes, if there are any. The keys hold meanwhile.");
        List<String> left = importer.buildIndexes(survey.rules().keySet());
        if (!left.isEmpty()) {
            throw new CommandFailure("The import is done, but not all its global indexes are ready:\n  - "
                    + String.join("\n  - ", left));
        }
    }

    private Job runToEnd(Importer importer, ImportRequest request, ImportSurvey survey, CopySpec.Options options)
            throws SQLException {
        Watcher watcher = new Watcher();
        try (watcher) {
            return importer.run(request, survey, options, finish, watcher);
        } catch (SQLException e) {
            throw JobCommand.stopped(watcher.latest, e);
        }
    }

    private void describe(ImportSurvey survey) {
        list(
                "Sharded",
                survey.rules().entrySet().stream()
                        .filter(table -> table.getValue().shardKey() != null)
                        .map(table -> table.getKey() + " by " + table.getValue().shardKey())
                        .toList());
        list(
                "Broadcast",
                survey.rules().entrySet().stream()
                        .filter(table -> table.getValue().shardKey() == null)
                        .map(Map.Entry::getKey)
                        .toList());
        list("In home", survey.homeTables());
        list("Created at the end", survey.programs());
        survey.notes().forEach(note -> progress("Note: " + note));
    }

    private void list(String heading, List<String> names) {
        if (!names.isEmpty()) {
            progress(heading + ": " + String.join(", ", names));
        }
    }

    private static String settingsFor(Map<String, TableRule> rules) {
        StringBuilder yaml = new StringBuilder(RulesYaml.heading(!rules.isEmpty()));
        rules.forEach((table, rule) -> yaml.append(RulesYaml.line(table, rule)));
        return yaml.toString();
    }

    private static String closing(Job job) {
        return "Job %d (%s) is done. The source is read-only: point the application at the router."
                .formatted(job.id(), job.command());
    }

    private final class Watcher implements ImportListener, AutoCloseable {
        private final JobDisplay display = JobDisplay.on(errors());
        private volatile @Nullable Job latest;

        @Override
        public void progress(Job job) {
            latest = job;
            display.progress(job);
        }

        @Override
        public void reached(Step step) {
            if (step == Step.FOLLOWING && !finish) {
                ImportCommand.this.progress(
                        "\nAll rows are copied and verified, and changes are being followed. To make the"
                                + " source read-only and finish, run this beside it: "
                                + Shell.self("import", "--finish", "--config", config.file()));
            }
        }

        @Override
        public void close() {
            display.close();
        }
    }
}
