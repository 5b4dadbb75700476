package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.job.Job;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.proxy.compare.ReadComparison;
import io.shardrouter.proxy.compare.ReadReport;
import io.shardrouter.proxy.suggest.RulesYaml;
import io.shardrouter.workflow.importing.ImportListener;
import io.shardrouter.workflow.importing.ImportRequest;
import io.shardrouter.workflow.importing.ImportSurvey;
import io.shardrouter.workflow.importing.ImportUndo;
import io.shardrouter.workflow.importing.Importer;
import io.shardrouter.workflow.importing.SourceLogin;
import io.shardrouter.workflow.importing.StagedCopy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "import",
        description = {
            "Copies a live MySQL database, or a ShardingSphere deployment, into the shards.",
            "It follows the source's changes until it is told to --finish, which makes the source read-only."
        })
final class ImportCommand extends BaseCommand {
    private static final int FAULTS = 3;
    private static final int NO_SAMPLES = 4;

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

    @Option(
            names = "--compare",
            description =
                    "Replay the source's recorded reads on it and on the copy. Beside a running import, exit with 3 if"
                            + " any is refused or differs, and with 4 if there are none.")
    private boolean compare;

    @Option(names = "--json", description = "Print the report of --compare as JSON.")
    private boolean json;

    @Option(
            names = "--keep-source",
            description = "After the cut-over, go on to keep the source up to date, so that undo takes seconds.")
    private boolean keepSource;

    @Mixin
    private PaceOptions pace = new PaceOptions();

    /** What the comparison has found, if that is why the command ends. */
    private int exitCode = ExitCode.OK;

    @Override
    void run() throws SQLException {
        if (check && (finish || compare)) {
            throw new CommandFailure("Give either --check or " + (finish ? "--finish." : "--compare."));
        }
        if (json && !compare) {
            throw new CommandFailure("--json is for the report of --compare.");
        }
        if (!source.isGiven() && (check || !(finish || compare || keepSource))) {
            throw new CommandFailure(
                    "Name the source with --from or --shardingsphere. See: shard-router import --help");
        }
        Settings settings = config.load();
        ImportRequest request = source.isGiven() ? source.request(settings) : null;
        if (compare && request != null && !request.isOneToOne()) {
            throw new CommandFailure(ImportRequest.NOT_COMPARABLE);
        }
        boolean onlyReads = check || (request == null && compare && !finish && !keepSource);
        try (Importer importer = onlyReads ? Importer.toCheck(settings) : new Importer(settings)) {
            boolean beside = request == null
                    || (compare
                            && importer.last()
                                    .filter(job -> job.runner() != null
                                            && job.command().equals(request.command()))
                                    .isPresent());
            if (beside) {
                actOnLast(importer, request);
            } else {
                importFrom(importer, Objects.requireNonNull(request));
            }
        } catch (ComparisonFailed e) {
            progress(ComparisonFailed.MESSAGE + " Run it again to go on; without --compare, it finishes all the same.");
        }
    }

    @Override
    int exitCode() {
        return exitCode;
    }

    private void actOnLast(Importer importer, @Nullable ImportRequest request) throws SQLException {
        Job job = importer.last()
                .orElseThrow(
                        () -> new CommandFailure("There is no import to %s. Start one with --from or --shardingsphere."
                                .formatted(compare ? "compare" : finish ? "finish" : "keep the source of")));
        if (compare) {
            exitCode = compareReads(importer, job.id(), request);
            if (exitCode != ExitCode.OK) {
                if (finish) {
                    progress("The import goes on following, and has not been told to finish.");
                }
                return;
            }
        }
        if (finish) {
            try (Watcher watcher = new Watcher(importer, null)) {
                job = importer.finishRunning(watcher);
            }
            result(closing(job));
        }
        if (keepSource) {
            if (job.phase() != Job.Phase.DONE) {
                throw new CommandFailure("The source is kept up to date after the cut-over. Add --finish, or give"
                        + " --keep-source to the command that runs the import.");
            }
            keepUp(importer, job, request);
        }
    }

    /** Prints the report, and returns the exit code that stands for it. */
    private int compareReads(Importer importer, long job, @Nullable ImportRequest request) throws SQLException {
        StagedCopy staged;
        try (JobDisplay display = JobDisplay.on(errors())) {
            staged = importer.stagedCopy(job, display);
        }
        progress("Replaying the reads that " + staged.origin() + " has recorded.");
        Settings settings = config.load();
        ReadReport report = ReadComparison.run(
                settings, staged, request != null ? request.login() : source.login(settings, staged.username()));
        print(json ? ReportCommand.toJson(report) : ReadReportText.of(report));
        if (json) {
            progress(ReadReportText.summary(report));
        }
        return report.faults() > 0 ? FAULTS : report.replayed() == 0 ? NO_SAMPLES : ExitCode.OK;
    }

    private void keepUp(Importer importer, Job imported, @Nullable ImportRequest request) throws SQLException {
        ImportUndo undo = importer.undo(imported.id());
        SourceLogin login = request != null ? request.login() : source.login(config.load(), undo.username());
        result(new ImportUndoRun(this, undo, false).toEnd(login, pace.applyTo(importer.pace())));
    }

    /** Where standard output has the settings or JSON, it has nothing else, so that it can be redirected. */
    private void result(String text) {
        if (json || source.isShardingSphere()) {
            progress(text);
        } else {
            print(text);
        }
    }

    private void importFrom(Importer importer, ImportRequest request) throws SQLException {
        CopySpec.Options options = pace.applyTo(importer.pace());
        Optional<Job> done = importer.findDone(request);
        if (done.isPresent()) {
            if (compare) {
                throw new CommandFailure("Reads are compared while an import follows its source, and %s has ended."
                        .formatted(done.get().title()));
            }
            print("Job %d (%s) is done already."
                    .formatted(done.get().id(), done.get().command()));
            if (!check) {
                // The run that finished it may have died while it built them.
                importer.buildIndexes(List.of());
                if (keepSource) {
                    keepUp(importer, done.get(), request);
                }
            }
            return;
        }
        ImportSurvey survey = importer.survey(request);
        if (survey.rules().isEmpty() && !source.isShardingSphere()) {
            progress(
                    "Note: the settings shard no table, so all would go to home. For table settings that suit this database, run: "
                            + source.suggestCommand());
        }
        List<String> problems = new ArrayList<>(survey.problems());
        if (keepSource) {
            importer.obstaclesToReturn(request, survey)
                    .forEach(problem -> problems.add("For --keep-source: " + problem));
        }
        if (!problems.isEmpty()) {
            throw new CommandFailure("Cannot " + request.command() + ":\n  - " + String.join("\n  - ", problems));
        }
        describe(survey);
        if (!request.isOneToOne()) {
            progress(
                    "Note: undo cannot take this import back, since the router does not run the old sharding algorithms.");
        }
        if (source.isShardingSphere() && !json) {
            print(Printable.lines(settingsFor(survey.rules())));
        }
        if (check) {
            progress("Nothing stands in the way of the import.");
            return;
        }
        Job job = runToEnd(importer, request, survey, options);
        importer.differingCopies(request, survey).forEach(sentence -> progress("Note: " + sentence));
        result(closing(job));
        progress("Building the global indexes, if there are any. The keys hold meanwhile.");
        List<String> left = importer.buildIndexes(survey.rules().keySet());
        if (!left.isEmpty()) {
            throw new CommandFailure("The import is done, but not all its global indexes are ready:\n  - "
                    + String.join("\n  - ", left));
        }
        if (keepSource) {
            keepUp(importer, job, request);
        }
    }

    private Job runToEnd(Importer importer, ImportRequest request, ImportSurvey survey, CopySpec.Options options)
            throws SQLException {
        Watcher watcher = new Watcher(importer, request);
        try (watcher) {
            return importer.run(request, survey, options, finish, keepSource, watcher);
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
        private final Importer importer;
        private final @Nullable ImportRequest request;
        private volatile @Nullable Job latest;

        Watcher(Importer importer, @Nullable ImportRequest request) {
            this.importer = importer;
            this.request = request;
        }

        @Override
        public void note(String sentence) {
            ImportCommand.this.progress("Note: " + sentence);
        }

        /** The copy follows on other threads meanwhile. Only a cut-over that would come next depends on the outcome. */
        private void compareNow() {
            int outcome;
            try {
                outcome = compareReads(importer, Objects.requireNonNull(latest).id(), request);
            } catch (SQLException e) {
                ImportCommand.this.progress("The reads could not be compared. " + e.getMessage());
                outcome = ExitCode.SOFTWARE;
            }
            if (finish && outcome != ExitCode.OK) {
                exitCode = outcome;
                throw new ComparisonFailed();
            }
        }

        @Override
        public void progress(Job job) {
            latest = job;
            display.progress(job);
        }

        @Override
        public void reached(Step step) {
            if (step == Step.FOLLOWING && compare) {
                compareNow();
            }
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

    /** Stops the running import before its cut-over. */
    private static final class ComparisonFailed extends RuntimeException {
        static final String MESSAGE = "The import has not cut over, since its comparison of reads did not pass.";

        private static final long serialVersionUID = 1L;

        @SuppressWarnings("OverrideThrowableToString") // The job shows this as its failure.
        @Override
        public String toString() {
            return MESSAGE;
        }
    }
}
