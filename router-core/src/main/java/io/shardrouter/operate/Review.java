package io.shardrouter.operate;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.CatalogView;
import io.shardrouter.config.Settings;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.operate.decide.BudgetPlan;
import io.shardrouter.operate.decide.BudgetPlanner;
import io.shardrouter.operate.decide.Notice;
import io.shardrouter.operate.decide.PlannedJob;
import io.shardrouter.operate.decide.Situation;
import io.shardrouter.operate.decide.Thresholds;
import io.shardrouter.operate.measure.Survey;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** One look at the database. */
record Review(
        Settings settings,
        CatalogView catalog,
        List<Job> jobs,
        Survey survey,
        BackupRecords.Summary backups,
        Map<String, Standbys.Safety> safety,
        List<String> problems) {

    /** Changes nothing. */
    static Review make(Settings settings, Topology topology) throws SQLException {
        CatalogView catalog = CatalogView.read(settings, topology);
        List<String> problems = new ArrayList<>();
        List<Job> jobs = List.of();
        if (topology.set(settings.replicaSets().get(0).name()).primary() == null) {
            problems.add("Jobs are not shown while the first replica set has no primary.");
        } else {
            jobs = JobStore.list(settings, topology);
            // Again, or the sources of a job that has just ended would seem to need another.
            catalog = CatalogView.read(settings, topology);
        }
        Survey survey = Survey.take(settings, topology, catalog.shards());
        problems.addAll(survey.usage().problems());
        for (String set : topology.replicaSets()) {
            Optional.ofNullable(topology.set(set).problem()).ifPresent(problems::add);
            problems.addAll(topology.set(set).deposedServers());
        }
        problems.addAll(CatalogView.losses(settings, topology));
        problems.addAll(CatalogView.repeatedIds(settings, topology));
        if (catalog.unfinishedChange()) {
            problems.add("A schema change is running, or waits for a router to finish it.");
        }
        return new Review(
                settings,
                catalog,
                jobs,
                survey,
                BackupRecords.summary(settings, topology),
                Standbys.safetyIn(topology),
                List.copyOf(problems));
    }

    Thresholds bounds() {
        return new Thresholds(settings.budget(), backups.restoreSpeed());
    }

    Usage usage() {
        return survey.usage();
    }

    /** Plans anew, with the keys that have been weighed by now. */
    BudgetPlan decisions() {
        List<PlannedJob> underWay = jobs.stream()
                .filter(job -> job.isOpen() && job.kind().replacesShards())
                .map(job -> new PlannedJob(
                        job.sources().stream().map(Shard::name).toList(),
                        job.targets().stream().map(Shard::replicaSet).toList(),
                        Objects.requireNonNullElse(job.reason(), "")))
                .toList();
        BudgetPlan plan = BudgetPlanner.decide(
                new Situation(bounds(), usage(), survey.heaviestKeys(), underWay, settings.initialShards()));
        List<Notice> notices = new ArrayList<>(plan.notices());
        if (settings.budget().auto()) {
            plan.steps()
                    .forEach(
                            step -> Setbacks.heldBack(step, jobs, Instant.now()).ifPresent(notices::add));
        }
        return new BudgetPlan(plan.steps(), List.copyOf(notices));
    }
}
