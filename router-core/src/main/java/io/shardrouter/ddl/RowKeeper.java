package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.rewrite.Attachments;
import io.shardrouter.ddl.rewrite.DirectSwap;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.ddl.rewrite.KeptRows;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableVersion;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a {@code DROP TABLE} or {@code TRUNCATE} by swapping the tables out, so that it can be undone. Whatever MySQL would
 * reject, and whatever has no rows, is left to MySQL's own statement.
 */
final class RowKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(RowKeeper.class);
    private static final int LONGEST_COMMAND = 200;

    /** So that a table which is loaded and emptied again and again does not fill the disk. */
    private static final int MOST_FOR_A_TABLE = 3;

    private static final int MOST_KEPT = 200;

    private final Catalog catalog;
    private final LockedRun run;
    private final PrimaryConnections servers;
    private final DdlText text;
    private final SessionSettings session;
    private final Duration keep;
    private final Layout layout;
    private final JobStore store;
    private final boolean drops;

    RowKeeper(JobDatabase database, LockedRun run, PrimaryConnections servers, DdlText text, SessionSettings session) {
        this.catalog = database.catalog();
        this.run = run;
        this.servers = servers;
        this.text = text;
        this.session = session;
        this.keep = database.settings().reshard().keepRetired();
        this.layout = catalog.layout();
        this.store = new JobStore(run.lock().connection(), catalog.names());
        this.drops = text.ddl().kind() == Ddl.Kind.DROP_TABLE;
    }

    /** Null, with nothing changed, for any statement that keeps no rows. */
    @Nullable
    DdlOutcome run(IndexLifecycle indexes) throws SQLException {
        if (keep.isZero() || (!drops && text.ddl().kind() != Ddl.Kind.TRUNCATE_TABLE) || !anyRows()) {
            return null;
        }
        List<TableDefinition> tables = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (String name : text.tables(Ddl.Role.TARGET)) {
            TableDefinition table = new TableReader(home(), layout.home().schema()).read(name);
            if (table == null || table.engine() == null) {
                missing.add(name);
            } else {
                tables.add(table);
            }
        }
        if (!wouldSucceed(tables, missing) || !canBeSwapped(tables)) {
            return null;
        }
        DirectSwap swap = prepare(tables);
        if (swap == null
                || !new DirectSwaps(catalog, run, servers, indexes).make(swap, session, () -> canLeaveHome(swap))) {
            return null;
        }
        limitKept(swap);
        if (missing.isEmpty()) {
            return DdlOutcome.NONE;
        }
        // For MySQL's notes.
        servers.at(layout.home(), DdlSettings.forHome(session));
        return servers.run(layout.home(), "DROP TABLE IF EXISTS " + DdlText.list(missing));
    }

    /** One query for each replica set. A row that is being written counts, since the statement will wait for it. */
    private boolean anyRows() throws SQLException {
        for (String table : text.tables(Ddl.Role.TARGET)) {
            String engine = "SELECT engine FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
            if (!text.isSpread(table)
                    && Sql.string(home(), engine, layout.home().schema(), table) == null) {
                continue;
            }
            List<? extends Location> owners = text.shardKey(table) == null
                    ? List.of(layout.home())
                    : layout.shards().shards();
            Map<String, String> bySet = owners.stream()
                    .collect(Collectors.groupingBy(
                            Location::replicaSet,
                            TreeMap::new,
                            Collectors.mapping(
                                    it -> "(SELECT 1 FROM " + Quote.name(it.schema(), table)
                                            + " LIMIT 1 FOR SHARE NOWAIT)",
                                    Collectors.joining(" UNION ALL "))));
            for (Map.Entry<String, String> set : bySet.entrySet()) {
                if (findsRow(set.getKey(), set.getValue())) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean findsRow(String set, String query) throws SQLException {
        Connection primary = servers.on(set);
        try {
            Sql.execute(primary, "SET lock_wait_timeout = " + DdlSettings.lockWaitSeconds(session));
            return Sql.string(primary, query) != null;
        } catch (SQLException e) {
            if (ErrorCode.LOCK_NOWAIT.is(e)) {
                return true;
            } else if (ErrorKind.PASSING.covers(e)) {
                throw e;
            }
            // Such as a table that is missing or damaged: nothing can be kept, and MySQL answers the statement.
            return false;
        }
    }

    private boolean wouldSucceed(List<TableDefinition> tables, List<String> missing) throws SQLException {
        Set<String> named = text.tables(Ddl.Role.TARGET).stream()
                .map(layout.schema().defaults()::fold)
                .collect(Collectors.toSet());
        boolean hasChild = tables.stream()
                .flatMap(table -> table.referencedBy().stream())
                .anyMatch(key -> !named.contains(layout.schema().defaults().fold(key.table())));
        return named.size() == tables.size() + missing.size()
                && (missing.isEmpty() || (drops && text.hasWord("EXISTS")))
                && (!hasChild
                        || "0"
                                .equals(Sql.string(
                                        servers.at(layout.home(), DdlSettings.forHome(session)),
                                        "SELECT @@foreign_key_checks")));
    }

    private boolean canBeSwapped(List<TableDefinition> tables) throws SQLException {
        Set<String> busy = run.journal().busyTables(layout.schema().defaults());
        if (text.allTables().stream().map(layout.schema().defaults()::fold).anyMatch(busy::contains)) {
            return false;
        }
        for (TableDefinition table : tables) {
            TableStock stock = new TableStock(servers, layout, table.name());
            if (!(drops ? stock.hasKeysOnlyWithin(table) : stock.canBeCopied(table))) {
                return false;
            }
        }
        return true;
    }

    /** Makes the job's schemas. Null if the tables could not be made again as they are. */
    private @Nullable DirectSwap prepare(List<TableDefinition> tables) throws SQLException {
        long job = store.reserveId();
        try {
            List<DirectSwap.Part> parts = new ArrayList<>();
            long bytes = 0;
            for (TableDefinition table : tables) {
                DirectSwap.Part part = part(job, table, tables);
                parts.add(part);
                bytes += new TableStock(servers, layout, table.name())
                        .bytesBySet(part.rewrite().before().holders(layout)).values().stream()
                                .mapToLong(Long::longValue)
                                .sum();
            }
            DirectSwap swap =
                    new DirectSwap(job, drops ? Job.Kind.DROP : Job.Kind.TRUNCATE, command(), bytes, 0, keep, parts);
            for (JobSchemas schemas : swap.schemas(catalog.names(), layout)) {
                schemas.create(servers);
            }
            if (!drops) {
                String shadow = catalog.names().shadow(job, layout.home());
                parts.get(0).attachments().createTriggers(home(), shadow);
                Attachments.dropTriggers(home(), shadow, tables.get(0).name());
            }
            return swap;
        } catch (Refusal | SQLException e) {
            if (e instanceof SQLException error
                    && (ErrorKind.PASSING.covers(error) || ErrorKind.CIRCUMSTANCE.covers(error))) {
                throw error;
            }
            sayNotKept(e);
            return null;
        }
    }

    private void sayNotKept(Exception cause) {
        LOG.warn("{} keeps no rows, and cannot be undone: {}", command(), cause.getMessage());
    }

    private DirectSwap.Part part(long job, TableDefinition table, List<TableDefinition> all) throws SQLException {
        TableRule rule = layout.schema().rule(table.name());
        TableRule left = drops && rule != null && rule.derived() ? null : rule;
        TableVersion before = TableVersion.read(home(), layout.home().schema(), table, rule);
        Rewrite same = new Rewrite(
                before,
                before.countingFrom(1),
                Map.of(),
                DdlSettings.forShards(session),
                RuleEdits.NONE.and(layout.schema(), table.name(), left, List.of()),
                List.of(),
                KeyChecks.NONE,
                Set.of(Rewrite.Trait.SETS_COUNTER));
        Attachments attached = Attachments.read(home(), layout.schema(), same);
        JobSchemas schemas = new JobSchemas(catalog.names(), job, same, layout);
        KeptRows kept = new KeptRows(
                before.locations(layout).stream().map(schemas::retiredOf).toList(),
                drops ? attached.triggers() : List.of());
        Rewrite rewrite = new Rewrite(
                before,
                drops ? before.absent().under(left) : same.after(),
                Map.of(),
                same.settings(),
                same.rules(),
                List.of(),
                KeyChecks.NONE,
                same.traits(),
                kept);
        if (!drops) {
            return new DirectSwap.Part(rewrite, attached);
        }
        // Under foreign_key_checks = 0, other tables keep their foreign keys to a dropped one.
        List<ForeignKey> dangling = attached.keys().stream()
                .filter(key -> all.stream().noneMatch(it -> it.name().equals(key.table())))
                .toList();
        return new DirectSwap.Part(rewrite, new Attachments(dangling, List.of()));
    }

    /** A trigger that the account may not see would stop the swap when it is too late. This statement tells, and changes nothing. */
    private boolean canLeaveHome(DirectSwap swap) throws SQLException {
        if (ImportSupport.missingGrants(home(), catalog.names(), List.of("TRIGGER"), List.of())
                .isEmpty()) {
            return true;
        }
        for (DirectSwap.Part part : swap.parts()) {
            String table = part.rewrite().before().name();
            try {
                Sql.execute(
                        home(),
                        "RENAME TABLE %1$s TO %2$s, %2$s TO %1$s"
                                .formatted(
                                        Quote.name(layout.home().schema(), table),
                                        Quote.name(catalog.names().retired(swap.job(), layout.home()), table)));
            } catch (SQLException e) {
                if (ErrorKind.PASSING.covers(e)) {
                    throw e;
                }
                sayNotKept(e);
                return false;
            }
        }
        return true;
    }

    /** The smallest go first, since an accident is most often larger than what is written and removed after it. */
    private void limitKept(DirectSwap latest) throws SQLException {
        List<Job> earlier = new ArrayList<>(store.keepingRows());
        earlier.removeIf(job -> job.id() == latest.job());
        earlier.sort(Comparator.comparingLong(job -> job.progress().totalBytes()));
        List<Job> ofTables = earlier.stream()
                .filter(job -> job.tables().equals(latest.rules().tables()))
                .toList();
        Job surplus = ofTables.size() >= MOST_FOR_A_TABLE
                ? ofTables.get(0)
                : earlier.size() >= MOST_KEPT ? earlier.get(0) : null;
        if (surplus != null) {
            store.discard(surplus.id());
        }
    }

    private String command() {
        String command = (drops ? "DROP TABLE " : "TRUNCATE TABLE ") + String.join(", ", text.tables(Ddl.Role.TARGET));
        return command.length() > LONGEST_COMMAND ? command.substring(0, LONGEST_COMMAND) + "..." : command;
    }

    private Connection home() throws SQLException {
        return servers.on(layout.home().replicaSet());
    }
}
