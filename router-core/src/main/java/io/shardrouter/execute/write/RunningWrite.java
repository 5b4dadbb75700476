package io.shardrouter.execute.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.analyze.Traits;
import io.shardrouter.execute.Executor;
import io.shardrouter.execute.HomeDescriptions;
import io.shardrouter.execute.Scope;
import io.shardrouter.execute.StrictQuery;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.WritePlanner;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Write;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** What all parts of one client's write share: its scope, and the ways to run the statements that it becomes. */
final class RunningWrite {
    /** No statement is likely to give this to {@code LAST_INSERT_ID()}. */
    private static final String UNSET = Long.toUnsignedString(-2);

    final Scope scope;
    final IdBlocks ids;
    final ValueStage stage;
    final HomeDescriptions home;

    final ClientWarnings warnings;
    private final Bindings bindings;
    private final boolean strict;
    private final Traits traits;
    private final List<RowCheck> checks;
    private final boolean setsLastInsertId;
    private final Map<String, TiedTable> tied = new HashMap<>();
    private final boolean mayStartAgain;
    private OptionalLong givenLastInsertId = OptionalLong.empty();
    private boolean checksOff;

    /** How a statement ended, and what it left in {@code LAST_INSERT_ID()}, if anything. */
    record Watched(Outcome outcome, OptionalLong lastInsertId) {}

    RunningWrite(Plan.SpreadWrite plan, Scope scope, IdBlocks ids) {
        this(plan, scope, ids, true);
    }

    /** {@code repeatable}: it takes nothing from its client that could not be had again. */
    RunningWrite(Plan.SpreadWrite plan, Scope scope, IdBlocks ids, boolean repeatable) {
        // Keeping keys takes locks in an order that one MySQL would not.
        boolean keepsKeys = plan.analysis().writeShape().touchesTies()
                || plan.analysis().traits().written().stream()
                        .anyMatch(table -> !table.globalKeys().isEmpty());
        this.mayStartAgain = repeatable && keepsKeys && scope.startAgainAfterDeadlock();
        this.scope = scope;
        this.ids = ids;
        this.home = new HomeDescriptions(scope, plan.bindings().layout().home());

        this.warnings = new ClientWarnings(scope);
        this.stage = new ValueStage(scope, warnings);
        this.bindings = plan.bindings();
        this.strict = bindings.facts().isStrict() && !((Write) plan.analysis().statement()).ignore();
        this.traits = plan.analysis().traits();
        this.checks = plan.analysis().checks();
        this.setsLastInsertId = plan.analysis().traits().setsLastInsertId();
    }

    Layout layout() {
        return bindings.layout();
    }

    SqlMode mode() {
        return bindings.tokens().mode();
    }

    List<Shard> shards() {
        return layout().shards().shards();
    }

    TiedTable tied(Table table) {
        return tied.computeIfAbsent(table.name(), name -> new TiedTable(table, this));
    }

    /** Whether the statement had better fail with a deadlock, and so start again, than risk one. */
    boolean mayStartAgain() {
        return mayStartAgain;
    }

    boolean checksForeignKeys() {
        return scope.settings().checksForeignKeys();
    }

    static SessionSettings withoutChecks(SessionSettings settings) {
        return settings.with("foreign_key_checks", "0");
    }

    /** Those that the parts of the client's statement run with. */
    SessionSettings settings() {
        return checksOff ? withoutChecks(scope.settings()) : scope.settings();
    }

    /** Where {@code off}, MySQL checks no foreign key in the parts of the client's statement that the work runs. */
    <T> T withChecksOff(boolean off, NotLoaded.Work<T> work) throws SQLException {
        boolean before = checksOff;
        checksOff = off;
        try {
            return work.get();
        } finally {
            checksOff = before;
        }
    }

    /** Where {@code undoable}, as {@link Scope#orUndo}. */
    <T> T orUndo(boolean undoable, NotLoaded.Work<T> work) throws SQLException {
        return undoable ? scope.orUndo(work) : work.get();
    }

    boolean setsLastInsertId() {
        return setsLastInsertId;
    }

    /** The last value that the statement gave to {@code LAST_INSERT_ID(x)}. */
    OptionalLong givenLastInsertId() {
        return givenLastInsertId;
    }

    void giveLastInsertId(OptionalLong id) {
        if (id.isPresent()) {
            givenLastInsertId = id;
        }
    }

    /** Throws MySQL's own error for a statement that is not valid. */
    void validate(Analysis analysis, Bindings values) throws SQLException {
        var unused = NotLoaded.loading(() -> home.of(analysis.sql(values, layout().home(), true)));
    }

    /** Plans and runs a write that the router has made. It is unlikely to come again, so its tree is not cached. */
    void run(Plan.SpreadWrite made, boolean oneOfMany, WriteTotals totals) throws SQLException {
        Operator tree =
                NotLoaded.loading(() -> WritePlanner.plan(planning(made), scope.locksGaps(), home::temporaryTable));
        new WriteOperators(made, oneOfMany, this, totals).run(tree);
    }

    Planning planning(Plan.SpreadWrite statement) {
        return new Planning(statement.analysis(), statement.bindings(), home);
    }

    /** For a write that the router has made, as a client would write it. */
    Plan.SpreadWrite analyze(String sql) throws SQLException {
        home.forgetStatements();
        Tokens tokens = Lexer.lex(sql, bindings.tokens().mode());
        Analysis analysis = NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, layout().schema(), checks));
        return new Plan.SpreadWrite(analysis, new Bindings(tokens, Parameters.NONE, bindings.facts(), layout()));
    }

    /** Runs a query that is part of the client's statement to its end. Its warnings count as they would in a write. */
    Rows select(String sql) throws SQLException {
        if (traits.storedFunctions() && traits.sideEffects()) {
            // A stored function may write, so home must take part in the statement as a writer.
            scope.write(List.of(new Leg(layout().home(), "DO 0")));
        }
        List<Warning> raised = new ArrayList<>();
        Rows rows = strict
                ? StrictQuery.run(sql, bindings, traits, raised, scope)
                : scope.report().capturing(raised, () -> scope.spool(Executor.query(sql, bindings, scope)));
        raised.forEach(warning -> warnings.tellAll(List.of(warning)));
        return new ReservingRows(rows, scope.memory().work());
    }

    /** Reads a small result for the router's own use. */
    List<byte[][]> read(Leg leg) throws SQLException {
        return scope.quietly(() -> scope.read(List.of(leg)).get(0).toList());
    }

    /** Runs a part of the client's statement. */
    Outcome write(Leg leg) throws SQLException {
        return warnings.of(() -> send(leg));
    }

    /** Like {@link #write(Leg)}, for a caller that deals with the warnings. */
    Outcome send(Leg leg) throws SQLException {
        if (!setsLastInsertId) {
            return scope.write(List.of(leg), settings()).get(0);
        }
        Watched watched = writeWatched(leg);
        giveLastInsertId(watched.lastInsertId);
        return watched.outcome;
    }

    List<Outcome> write(List<Leg> legs) throws SQLException {
        if (!setsLastInsertId) {
            return scope.write(legs);
        }
        List<Outcome> outcomes = new ArrayList<>();
        for (Leg leg : legs) {
            outcomes.add(write(leg));
        }
        return outcomes;
    }

    /** An outcome's insert id does not tell whether {@code LAST_INSERT_ID()} changed, so this asks the connection. */
    Watched writeWatched(Leg leg) throws SQLException {
        scope.write(List.of(new Leg(leg.location(), "DO LAST_INSERT_ID(" + UNSET + ")")));
        Outcome outcome = scope.write(List.of(leg), settings()).get(0);
        String id =
                ascii(read(new Leg(leg.location(), "SELECT LAST_INSERT_ID()")).get(0)[0]);
        return new Watched(
                outcome, id.equals(UNSET) ? OptionalLong.empty() : OptionalLong.of(Long.parseUnsignedLong(id)));
    }

    /** Writes {@link StoredRows} rows as they are, and gives the number affected. */
    long writeExactly(List<Leg> legs, Table table, List<byte[][]> rows) throws SQLException {
        return scope.quietly(() -> scope.write(legs, StoredRows.settings(scope.settings(), table, rows))).stream()
                .mapToLong(Outcome::affectedRows)
                .sum();
    }

    /** Runs the work, unless it meets an error that {@code IGNORE} turns into a warning. */
    boolean unlessIgnored(boolean ignore, Attempt attempt) throws SQLException {
        try {
            attempt.run();
            return true;
        } catch (SQLException e) {
            if (!ignore || !ErrorKind.IGNORABLE.covers(e)) {
                throw e;
            }
            scope.report().warn(new Warning("Warning", e.getErrorCode(), String.valueOf(e.getMessage())));
            return false;
        }
    }

    /** Work that writes. */
    interface Attempt {
        void run() throws SQLException;
    }

    static String name(Location location, Table table) {
        return Quote.name(location.schema(), table.name());
    }

    /** The clock, as precisely as a DATETIME or TIMESTAMP column stores it. */
    static String now(TableColumn column) {
        int precision = column.fullType().indexOf('(');
        return "NOW" + (precision < 0 ? "()" : column.fullType().substring(precision));
    }

    static String ascii(byte[] value) {
        return new String(value, StandardCharsets.US_ASCII);
    }
}
