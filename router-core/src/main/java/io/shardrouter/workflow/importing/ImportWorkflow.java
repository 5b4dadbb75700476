package io.shardrouter.workflow.importing;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.copy.RowMapping;
import io.shardrouter.copy.UniqueKey;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import io.shardrouter.job.Workflow;
import io.shardrouter.schema.Table;
import io.shardrouter.workflow.importing.ImportListener.Step;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Creates the staging schemas, and maps the origins' tables to those in them. */
record ImportWorkflow(
        JobDatabase target,
        OriginConnections origins,
        ImportRequest request,
        ImportSurvey survey,
        CopySpec.Options pace,
        boolean keepSource,
        ImportListener listener)
        implements Workflow {

    @Override
    public RowTransfer prepare(JobClaim claim) throws SQLException {
        long job = claim.job().id();
        if (ImportValues.read(target, job).stagedEpoch() == 0) {
            stage(claim, job);
        }
        ImportValues values = ImportValues.read(target, job);
        values.requireAsStaged(survey, job);
        StagingSchemas staging = new StagingSchemas(target, job, values.stagedEpoch());
        claim.keep(ImportValues.ofSource(survey, request));
        staging.nameHomeOnAllSets();
        listener.reached(Step.STAGED);
        RowMapping mapping = mapping(staging);
        CopySpec spec = new CopySpec(target.copyName(job), claim.epoch(), mapping, pace);
        return Waits.patiently(() -> origins.asSourcesOf(new LiveCopies(target)).open(spec));
    }

    @Override
    public Switch switchFor(JobClaim claim) {
        return new ImportSwitch(target, origins, request, survey, claim, keepSource, listener);
    }

    private void stage(JobClaim claim, long job) throws SQLException {
        try {
            new StagingSchemas(target, job, claim.epoch()).create(survey);
            claim.keep(ImportValues.ofStaging(claim.epoch(), survey, request));
        } finally {
            // A cancel may have swept up before all these schemas were there.
            if (!Thread.currentThread().isInterrupted() && !target.job(job).isOpen()) {
                StagingSchemas.remove(target, job);
            }
        }
    }

    private RowMapping mapping(StagingSchemas staging) throws SQLException {
        Map<String, Table> tables = staging.tables(survey);
        List<RowMapping.SourceSchema> sources = new ArrayList<>();
        for (Origin origin : request.origins()) {
            List<RowMapping.Feed> feeds = survey.tables.stream()
                    .flatMap(table -> table.nodes().stream()
                            .filter(node -> node.origin().equals(origin))
                            .map(node -> feed(node, table, Objects.requireNonNull(tables.get(table.name())))))
                    .toList();
            if (!feeds.isEmpty()) {
                sources.add(new RowMapping.SourceSchema(OriginConnections.setOf(origin), origin.schema(), feeds));
            }
        }
        return new RowMapping(sources, staging.shards(), staging.home());
    }

    /** A key with the shard key needs no watching, since the rows that repeat it meet in one index. */
    private static RowMapping.Feed feed(DataNode node, ImportedTable imported, Table table) {
        if (imported.nodes().size() == 1 || table.uniquePerShard()) {
            return new RowMapping.Feed(node.table(), table);
        }
        String shardKey = table.shardKey().name();
        List<UniqueKey> keys = UniqueKey.allOf(table.definition(), imported.create(), shardKey).stream()
                .filter(key -> !key.covers(shardKey))
                .toList();
        return new RowMapping.Feed(node.table(), table, keys);
    }
}
