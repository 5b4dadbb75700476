package io.shardrouter.execute.legs;

import io.shardrouter.analyze.Traits;
import io.shardrouter.catalog.OutdatedWrite;
import io.shardrouter.catalog.SnapshotTables;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.execute.IndexAccess;
import io.shardrouter.execute.LegResult;
import io.shardrouter.execute.PlanCaches;
import io.shardrouter.execute.Scope;
import io.shardrouter.execute.StatementReport;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.Retries;
import io.shardrouter.execute.route.WriteLock;
import io.shardrouter.execute.snapshot.MarksAround;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lends connections to one attempt at a statement, and runs its legs on them. It ends by {@link #finish} or {@link #abort}. */
public final class LegScope implements Scope {
    private final ClientHoldings client;
    private final Requirements needs;
    private final Layout layout;
    private final SessionSettings settings;
    private final StatementReport report;
    private final PlanCaches caches;
    private final HomeDescriber describer;
    private final StatementTransaction statement;
    private final ReadStyle style;
    private final Reads reads;

    private final ScratchLink scratch;
    private final boolean callsFunctions;
    private final Traits traits;
    private final IndexAccess indexes;
    private @Nullable BiConsumer<Leg, Rows> observer;
    private @Nullable UncommittedReads uncommitted;
    private final boolean fresh;
    private boolean restartable;

    public interface HomeDescriber {
        /** Tells {@code chosen} the server before asking it. {@code ownLinksIdle}: the client's links may be used. */
        List<Column> describeOnHome(String sql, boolean ownLinksIdle, Consumer<Server> chosen) throws SQLException;
    }

    public LegScope(
            ClientHoldings client,
            Requirements needs,
            Retries retries,
            Layout layout,
            SessionSettings settings,
            @Nullable LinkEffects effects,
            StatementReport report,
            PlanCaches caches,
            HomeDescriber describer,
            Traits traits,
            List<String> hints) {
        this.client = client;
        this.needs = needs;
        this.layout = layout;
        this.settings = settings;
        this.report = report;
        this.caches = caches;
        this.describer = describer;
        this.traits = traits;
        this.fresh = retries.isFresh();
        Destinations destinations = new Destinations(client, needs);
        this.statement = new StatementTransaction(client, retries, needs, layout, destinations, effects);
        boolean mayBeTorn = needs.consistency() == Settings.Consistency.EVENTUAL
                || needs.writeLock().isHeld()
                || isolation().contains("UNCOMMITTED");
        this.style =
                new ReadStyle(client.cluster(), needs, retries.caution(), hints, mayBeTorn, traits.calcFoundRows());
        if (retries.caution().needsPrimaries()) {
            destinations.leaveReplicas();
        }
        destinations.patience(style.patience());
        PooledLinks pooled = new PooledLinks(client, needs, layout, destinations, statement, style, settings);
        this.reads = new Reads(client, needs, statement, pooled, style, settings, effects != null);

        if (statement.exists()
                && !mayBeTorn
                && !locksGaps()
                && !traits.lockingRead()
                && !needs.footprint().read().equals(TableGroups.NONE)) {
            statement.checkMarksAround(!traits.nondeterministic());
        }
        this.indexes = new LegIndexAccess(this, client, needs, layout.schema(), style, destinations);
        this.callsFunctions = traits.storedFunctions();
        this.scratch = new ScratchLink(client, destinations, statement, settings, effects, report::collect);
    }

    public StatementTransaction transaction() {
        return statement;
    }

    /** Call it when the operators have started, and before their first row is read. Throws if they must start again. */
    public Rows settle(Rows rows) throws SQLException {
        reads.settle();
        MarksAround around = statement.marksAround();
        if (around == null) {
            return rows;
        }
        Rows whole = rows.columns().isEmpty() ? rows : reads.spool(rows);
        reads.parkAll();
        around.confirm();
        return whole;
    }

    /** Whether any leg has been sent to read. */
    public boolean hasRead() {
        return reads.hasSent();
    }

    /** Before the client gets the first of many rows. Throws if the statement must start again instead. */
    public void answered() throws SQLException {
        requireSameTables();
        reads.answered();
    }

    @Override
    public void expectOneRound() {
        style.expectOneRound();
    }

    @Override
    public SoleRow expectSoleRow() {
        return style.expectSoleRow(statement.exists());
    }

    /** Gives the links back, and keeps what was written. If this throws, the caller must still {@link #abort}. */
    public void finish() throws SQLException {
        reads.finish();
        scratch.finish();
        statement.keep();
        report.foldWarnings();
    }

    /** Stops what still runs, undoes what was written, and gives the links back. */
    public void abort(@Nullable Rows rows) {
        reads.abort();
        scratch.abort();
        if (rows != null) {
            rows.close();
        }
        statement.undo();
    }

    /** See {@link Reads#whenAnswered}. */
    public void whenAnswered(Consumer<Boolean> complete) {
        reads.whenAnswered(complete);
    }

    /** The client wants no more rows. */
    public void stopEarly() {
        scratch.stopQuery();
    }

    @Override
    public List<Rows> read(List<Leg> legs) throws SQLException {
        requireSameTables();
        checkCancelled();
        // Only the session's own connection to home has its temporary tables.
        if (uncommitted != null
                && !(client.reserves() && legs.stream().anyMatch(leg -> leg.location() instanceof Location.Home))) {
            return uncommitted.start(legs, report.forLegs(reads.isIdle()));
        }
        List<Rows> answers = reads.start(legs, report.forLegs(reads.isIdle()));
        for (int i = 0; observer != null && i < legs.size(); i++) {
            observer.accept(legs.get(i), answers.get(i));
        }
        return answers;
    }

    @Override
    public @Nullable List<Rows> readUnited(List<Leg> legs, boolean probes, IntFunction<String> operand)
            throws SQLException {
        List<Leg> unions = uncommitted == null && observer == null ? reads.unite(legs, probes, operand) : null;
        return unions == null ? null : read(unions);
    }

    @Override
    public SQLException askApart(@Nullable SQLException failure) {
        return style.caution().askApart(failure);
    }

    @Override
    public List<Outcome> write(List<Leg> legs) throws SQLException {
        return write(legs, settings, false);
    }

    @Override
    public List<Outcome> writeAtOnce(List<Leg> legs) throws SQLException {
        return write(legs, settings, true);
    }

    @Override
    public List<Outcome> write(List<Leg> legs, SessionSettings other) throws SQLException {
        return write(legs, other, false);
    }

    @Override
    public List<LegResult> tryWrite(List<Leg> legs, boolean atOnce, SessionSettings with) throws SQLException {
        return rounds(legs, with).runEach(atOnce);
    }

    @Override
    public <T> T orUndo(NotLoaded.Work<T> work) throws SQLException {
        return statement.orUndo(work);
    }

    @Override
    public void claim(Table table, Map<Shard, Set<Long>> numbers) throws SQLException {
        // Nobody else can write a table that is locked, and its links can use no other.
        if (!needs.writeLock().isHeld()) {
            rounds(Claims.legs(SnapshotTables.claims(client.cluster().catalog().names()), table, numbers), settings)
                    .runForLocks();
        }
    }

    @Override
    public boolean startAgainAfterDeadlock() {
        restartable = statement.isAllThereIs();
        return restartable && fresh;
    }

    /** Whether a deadlock is no reason to fail. */
    public boolean isRestartable() {
        return restartable;
    }

    @Override
    public @Nullable Outcome writeWhereFound(List<Leg> legs, SqlTemplate lookup) throws SQLException {
        checkCancelled();
        return statement.mayAutocommit()
                ? new WriteWhereFound(client, statement, settings).run(legs, lookup, report::collect)
                : null;
    }

    private List<Outcome> write(List<Leg> legs, SessionSettings with, boolean atOnce) throws SQLException {
        return rounds(legs, with).run(atOnce, report.forLegs(reads.isIdle()));
    }

    private WriteRounds rounds(List<Leg> legs, SessionSettings with) throws SQLException {
        checkCancelled();
        reads.parkAll();
        MarksAround around = statement.marksAround();
        if (around != null && writesForGood()) {
            around.confirmForGood();
            if (traits.read().stream().anyMatch(table -> table.placement() != Placement.SHARDED)) {
                // The write itself may read those.
                around.reads();
            }
        } else if (around != null) {
            around.readAgain();
        }
        return new WriteRounds(client, statement, legs, with);
    }

    @Override
    public Rows spool(Rows rows) throws SQLException {
        return reads.spool(rows);
    }

    @Override
    public void dropReads() throws SQLException {
        MarksAround around = statement.marksAround();
        if (around != null) {
            around.forgetRows();
        }
        reads.drop();
    }

    @Override
    public <T> T observing(BiConsumer<Leg, Rows> with, NotLoaded.Work<T> work) throws SQLException {
        return observed(with, work);
    }

    private <T> T observed(@Nullable BiConsumer<Leg, Rows> with, NotLoaded.Work<T> work) throws SQLException {
        BiConsumer<Leg, Rows> before = observer;
        observer = with;
        try {
            return work.get();
        } finally {
            observer = before;
        }
    }

    @Override
    public <T> T peeking(NotLoaded.Work<T> work) throws SQLException {
        if (needs.writeLock().isHeld()) {
            // No other connection can read the tables, nor has changed them.
            return work.get();
        }
        UncommittedReads beside = new UncommittedReads(
                client, new CutOverGate(client, needs, layout), new Destinations(client, needs), statement, settings);
        uncommitted = beside;
        try {
            T result = work.get();
            beside.finish();
            return result;
        } finally {
            uncommitted = null;
            beside.close();
        }
    }

    @Override
    public Link scratch() throws SQLException {
        return scratch.open(layout, callsFunctions);
    }

    @Override
    public boolean cleanUpScratch(String sql) {
        return scratch.cleanUpWith(sql);
    }

    @Override
    public SessionSettings settings() {
        return settings;
    }

    @Override
    public Settings.Limits limits() {
        return client.cluster().settings().limits();
    }

    @Override
    public Account memory() {
        return client.memory();
    }

    @Override
    public PlanCaches caches() {
        return caches;
    }

    @Override
    public StatementReport report() {
        return report;
    }

    @Override
    public String decisionsTable() {
        return client.cluster().commits().decisionsTable();
    }

    @Override
    public void checkCancelled() throws SQLException {
        client.links().checkCancelled();
    }

    @Override
    public List<Column> describeOnHome(String sql) throws SQLException {
        return describer.describeOnHome(
                sql, reads.isIdle(), server -> statement.used(client.cluster().homeSet(), server));
    }

    @Override
    public boolean locksGaps() {
        return !isolation().contains("COMMITTED");
    }

    @Override
    public IndexAccess indexes() {
        return indexes;
    }

    boolean isPeeking() {
        return uncommitted != null;
    }

    String isolation() {
        Transaction open = client.transaction();
        String own = open == null ? null : open.isolation();
        return String.valueOf(own != null ? own : settings.get("transaction_isolation"));
    }

    @Override
    public String decisionsTableForLegs() {
        return needs.writeLock().isHeld() ? WriteLock.standIn(client.cluster()) : decisionsTable();
    }

    @Override
    public <T> T quietly(NotLoaded.Work<T> work) throws SQLException {
        return observed(null, () -> report.diverting(warnings -> {}, work));
    }

    @Override
    public long warningCount() {
        return report.warningCount(reads.isIdle());
    }

    /** A temporary table that is written is unknown to the schema, and one that a routine made may have any engine. */
    private boolean writesForGood() {
        return Stream.concat(
                        traits.written().stream(),
                        traits.unknownTables().stream()
                                .map(name -> client.temporaryTables()
                                        .get(layout.schema().defaults().fold(name))))
                .anyMatch(table -> table == null
                        || !(table.isView()
                                || "InnoDB".equals(table.definition().engine())));
    }

    private void requireSameTables() throws OutdatedWrite {
        if (traits.written().isEmpty()) {
            client.links()
                    .tableUse()
                    .requireSameTables(
                            layout.schema().held(), client.cluster().catalog().writes());
        }
    }
}
