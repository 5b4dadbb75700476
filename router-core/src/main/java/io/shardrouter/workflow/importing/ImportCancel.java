package io.shardrouter.workflow.importing;

import io.shardrouter.config.Settings.Secret;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobRunner;
import java.sql.SQLException;
import java.util.List;

/** Undoes an import that has not committed. Every step can be repeated. */
record ImportCancel(JobDatabase target, long id) {

    Job run(Secret password) throws SQLException {
        Job job = new JobRunner(target).cancel(id, cancelled -> StagingSchemas.remove(target, id));
        ImportValues values = ImportValues.read(target, id);
        if (!values.fenced().isEmpty()) {
            lift(new SourceLogin(values.username(), password, target.settings().tls()), values.fenced());
        }
        return job;
    }

    private void lift(SourceLogin login, List<Origin> fenced) throws SQLException {
        try (OriginConnections origins = new OriginConnections(target.settings(), login, fenced);
                SourceFence fence = SourceFence.acquire(target, id, origins, fenced)) {
            fence.lift();
        } catch (SQLException e) {
            // A runner that is alive may have lifted them meanwhile.
            List<String> statements = ImportValues.read(target, id).fenced().stream()
                    .map(origin -> "on " + origin.server() + ": " + SourceFence.statement(origin.schema(), 0))
                    .toList();
            String heading = "Job %d is cancelled, but its source may still be read-only. %s\nCancel it again with the"
                    + " source's password, or run";
            JobErrors.stopOn(heading.formatted(id, e.getMessage()), statements);
        }
    }
}
