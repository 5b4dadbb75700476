package io.shardrouter.proxy.cli;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.job.Job;
import io.shardrouter.workflow.importing.ImportListener;
import io.shardrouter.workflow.importing.ImportUndo;
import io.shardrouter.workflow.importing.SourceLogin;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs an import's undo for a command: to its end, or following until {@code undo} is given. */
final class ImportUndoRun implements ImportListener {
    private final BaseCommand command;
    private final ImportUndo undo;
    private final boolean finish;
    private final JobDisplay display;
    private volatile @Nullable Job latest;

    ImportUndoRun(BaseCommand command, ImportUndo undo, boolean finish) {
        this.command = command;
        this.undo = undo;
        this.finish = finish;
        this.display = JobDisplay.on(command.errors());
    }

    /** Returns what to say at the end. */
    String toEnd(SourceLogin login, CopySpec.Options pace) throws SQLException {
        try (display) {
            Job job = undo.run(login, pace, finish, this);
            return "Job %d has undone %s. The source is up to date and takes writes, and this database is read-only: point the application at the source."
                    .formatted(job.id(), undo.imported().title());
        } catch (ImportUndo.GivenUp e) {
            throw e;
        } catch (SQLException e) {
            throw JobCommand.stopped(latest, e);
        }
    }

    @Override
    public void progress(Job job) {
        latest = job;
        display.progress(job);
    }

    @Override
    public void note(String sentence) {
        command.progress("Note: " + sentence);
    }

    @Override
    public void verified() {
        if (!finish) {
            command.progress(
                    ("\nThe source is up to date, and is kept so while this runs. \"shard-router %s\" goes back to it,"
                                    + " and \"shard-router cancel %d\" ends this for good.")
                            .formatted(
                                    undo.imported().undoCommand(),
                                    Objects.requireNonNull(latest).id()));
        }
    }
}
