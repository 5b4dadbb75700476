package io.shardrouter.proxy.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The entry point. It exits with 0 on success, 1 on failure, and 2 if the command line is wrong. */
@Command(
        name = "shard-router",
        description = "Makes many small MySQL servers look like one database.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        synopsisSubcommandLabel = "COMMAND",
        sortOptions = false,
        usageHelpWidth = 100,
        subcommands = {
            DevCommand.class,
            ServeCommand.class,
            StatusCommand.class,
            ExplainCommand.class,
            SplitCommand.class,
            MergeCommand.class,
            MoveCommand.class,
            PlaceCommand.class,
            SuggestCommand.class,
            ImportCommand.class,
            JobsCommand.class,
            CancelCommand.class,
            UndoCommand.class,
            AddReplicaCommand.class,
            RemoveReplicaCommand.class,
            PlanCommand.class,
            ApplyCommand.class,
            AdviseCommand.class,
            SwitchoverCommand.class,
            PromoteCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            ClusterCommand.class,
            HelpCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        if (arguments.length == 1 && (arguments[0].equals("--version") || arguments[0].equals("-V"))) {
            // Reading all commands' options would take several times as long as the JVM's own start.
            System.out.println(new Version().getVersion()[0]);
            return;
        }
        Termination.runAndExit(() -> commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        FailureMessages failures = new FailureMessages();
        return new CommandLine(new Main())
                // An argument that starts with @ is text, not the name of a file of arguments.
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(failures)
                .setExecutionExceptionHandler(failures);
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"shard-router " + (version == null ? "(not packaged)" : version)};
        }
    }
}
