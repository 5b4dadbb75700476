package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.ddl.keys.Attempts;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.job.JobClaim;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The foreign keys that a job adds to its table after the swap. The rows are checked without the catalog's lock. */
record NewForeignKeys(SchemaChanges changes, Catalog catalog, String table, List<ForeignKey> keys) {
    /** Returns the error for which the keys cannot stay, if there is one. It can be repeated. */
    Optional<SQLException> addAndCheck(JobClaim claim) throws SQLException {
        claim.confirm();
        try {
            alter(false, key -> "ADD " + ShardText.clauseOf(key));
            check();
            return Optional.empty();
        } catch (SQLException e) {
            if (ErrorKind.PASSING.covers(e) || Thread.currentThread().isInterrupted()) {
                throw e;
            }
            return Optional.of(e);
        }
    }

    private void check() throws SQLException {
        while (true) {
            Layout layout = catalog.reload();
            try (PrimaryConnections servers = changes.sharedConnections();
                    Attempts attempts =
                            Attempts.besideWriters(servers, Duration.ofSeconds(PrimaryConnections.LOCK_WAIT_SECONDS))) {
                new KeyChecks(List.of(), keys.stream().map(ForeignKey::name).toList())
                        .requireParents(attempts, layout, load(layout), keys, UnaryOperator.identity());
                return;
            } catch (SQLException e) {
                // Shards that were replaced meanwhile lack the later writes.
                if (catalog.reload().shards().shards().equals(layout.shards().shards())) {
                    throw e;
                }
            }
        }
    }

    boolean drop() throws SQLException {
        alter(true, key -> "DROP FOREIGN KEY " + Quote.name(key.name()));
        return true;
    }

    /** Acts on those of the keys that the table has, or on the others. */
    private void alter(boolean present, Function<ForeignKey, String> action) throws SQLException {
        List<String> names = load(catalog.reload()).foreignKeys().stream()
                .map(ForeignKey::name)
                .toList();
        List<String> actions = keys.stream()
                .filter(key -> names.contains(key.name()) == present)
                .map(action)
                .toList();
        if (!actions.isEmpty()) {
            changes.runForJob("ALTER TABLE " + Quote.name(table) + " " + String.join(", ", actions));
        }
    }

    private Table load(Layout layout) throws SQLException {
        return Objects.requireNonNull(layout.schema().loadTable(table));
    }
}
