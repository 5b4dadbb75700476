package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.Conversion;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.copy.LiveCopy;
import io.shardrouter.copy.TableChange;
import io.shardrouter.copy.UniqueKey;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import io.shardrouter.job.Workflow;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Copies one table into shadows with another definition or placement, for one run of its job. */
final class TableWorkflow implements Workflow, Workflow.Undo {
    private final SchemaChanges changes;
    private final JobDatabase database;
    private final LiveCopies copies;
    private final CopySpec.Options pace;
    private final Catalog catalog;

    private volatile @Nullable Prepared prepared;

    /** The shadows that a copy fills, and the table that they have. */
    record Prepared(JobSchemas schemas, Table table, LiveCopy copy) {}

    TableWorkflow(SchemaChanges changes, JobDatabase database, LiveCopies copies, CopySpec.Options pace) {
        this.changes = changes;
        this.database = database;
        this.copies = copies;
        this.pace = pace;
        this.catalog = database.catalog();
    }

    /** Of a job, beside the shards that there are now. */
    JobSchemas schemasOf(long job) throws SQLException {
        Layout layout = catalog.reload();
        Rewrite rewrite = Rewrite.of(
                database.storePatiently(store -> store.values(job)),
                layout.schema().defaults());
        return new JobSchemas(catalog.names(), job, rewrite, layout);
    }

    @Override
    public RowTransfer prepare(JobClaim claim) throws SQLException {
        return Waits.patiently(() -> {
            JobSchemas schemas = schemasOf(claim.job().id());
            Rewrite rewrite = schemas.rewrite();
            Layout layout = schemas.layout();
            Table after;
            try (PrimaryConnections servers = changes.sharedConnections()) {
                claim.confirm();
                schemas.create(servers);
                Connection home = servers.on(layout.home().replicaSet());
                String shadow = schemas.shadowOf(layout.home()).schema();
                TableDefinition definition = Objects.requireNonNull(
                        new TableReader(home, shadow).read(rewrite.after().name()));
                after = catalog.describe(
                        home, shadow, definition, rewrite.after().rule(), List.of());
            }
            LiveCopy copy = copies.open(spec(claim, schemas, after));
            prepared = new Prepared(schemas, after, copy);
            return copy;
        });
    }

    private CopySpec spec(JobClaim claim, JobSchemas schemas, Table after) throws SQLException {
        Rewrite rewrite = schemas.rewrite();
        Layout layout = schemas.layout();
        Table before = rewrite.before().exists()
                ? layout.schema().loadTable(rewrite.before().name())
                : after;
        if (before == null) {
            throw JobErrors.failure("Table %s was dropped behind the router's back."
                    .formatted(rewrite.before().name()));
        }
        boolean moves = rewrite.has(Rewrite.Trait.MOVES_ROWS);
        List<UniqueKey> unproven = rewrite.checks().uniqueKeys().isEmpty()
                ? List.of()
                : UniqueKey.allOf(
                                after.definition(),
                                rewrite.after().create(),
                                after.shardKey().name())
                        .stream()
                        .filter(key -> rewrite.checks().uniqueKeys().contains(key.name()))
                        .toList();
        List<Location> sources = new ArrayList<>(
                !rewrite.before().exists()
                        ? List.of()
                        : moves
                                ? rewrite.before().owners(layout)
                                : rewrite.before().holders(layout));
        sources.addAll(rewrite.kept().owners(rewrite.after().placement()));
        return CopySpec.ofTable(
                database.copyName(claim.job().id()),
                claim.epoch(),
                new TableChange(
                        before,
                        sources,
                        after,
                        schemas.shadowsOf(rewrite.after().holders(layout)),
                        !moves,
                        conversion(claim.job(), rewrite, layout),
                        unproven),
                pace);
    }

    /** An undo takes what its job had dropped or rounded from the retired copies, where there still are any. */
    private @Nullable Conversion conversion(Job job, Rewrite rewrite, Layout layout) throws SQLException {
        Long undone = job.undoes();
        if (undone == null) {
            return rewrite.has(Rewrite.Trait.MOVES_ROWS) && rewrite.keepsDefinition() ? null : rewrite.conversion();
        }
        if (rewrite.keepsDefinition() || rewrite.has(Rewrite.Trait.RESTORES)) {
            return null;
        }
        JobSchemas earlier = schemasOf(undone);
        Map<String, String> retired = new HashMap<>();
        for (Location location : rewrite.has(Rewrite.Trait.MOVES_ROWS)
                ? List.<Location>of()
                : rewrite.before().holders(layout)) {
            String schema = earlier.retiredOf(location).schema();
            try (Connection primary = database.control(location.replicaSet())) {
                if (new TableReader(primary, schema).exists(rewrite.after().name())) {
                    retired.put(location.schema(), schema);
                }
            }
        }
        return earlier.rewrite().conversion().reversed(retired);
    }

    Prepared prepared() {
        return Objects.requireNonNull(prepared);
    }

    /** Whether a split, merge or move has replaced shards that the copy has shadows beside. Never blocks. */
    boolean isOutdated() {
        Prepared run = prepared;
        return run != null
                && run.schemas().rewrite().involvesShards()
                && !run.schemas()
                        .layout()
                        .shards()
                        .shards()
                        .equals(catalog.layout().shards().shards());
    }

    /** Makes the run end, so that the next one starts on the new shards. Never blocks. */
    void stopIfOutdated() {
        if (isOutdated()) {
            prepared().copy().close();
        }
    }

    @Override
    public Switch switchFor(JobClaim claim) {
        return new TableSwitch(changes, database, this, claim);
    }

    void seal(JobSchemas schemas) throws SQLException {
        copies.seal(database.copyName(schemas.job()), schemas.rewrite().after().holders(schemas.layout()));
    }

    @Override
    public void undo(Job job) throws SQLException {
        JobSchemas schemas = schemasOf(job.id());
        // An attempt to swap may have retired some.
        catalog.reach()
                .primary(
                        schemas.layout().home().replicaSet(),
                        home -> new GlobalIndexStore(home, catalog.names()).setDue(job.tables(), true));
        seal(schemas);
        try (PrimaryConnections servers = changes.sharedConnections()) {
            for (String set : schemas.rewrite().locations(schemas.layout()).stream()
                    .map(Location::replicaSet)
                    .distinct()
                    .toList()) {
                schemas.dropAll(servers.on(set));
            }
        }
    }
}
