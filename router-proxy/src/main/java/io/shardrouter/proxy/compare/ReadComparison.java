package io.shardrouter.proxy.compare;

import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Traits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.jdbc.internal.Library;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.proxy.compare.ReadReport.Finding;
import io.shardrouter.proxy.compare.ReadReport.Verdict;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.workflow.importing.Origin;
import io.shardrouter.workflow.importing.SourceLogin;
import io.shardrouter.workflow.importing.StagedCopy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Replays the source's reads, one at a time, on it and through a router of our own on the copy.
 *
 * <p>The copy is always a moment behind. So a difference counts only if the source gives the same answer before and after the
 * copy has caught up and answered, and does so twice.
 */
public final class ReadComparison {
    private static final Duration REPLAY_TIME = Duration.ofMinutes(3);
    private static final Duration SETTLE_TIME = Duration.ofMinutes(2);
    private static final int ROUNDS = 4;

    private final StagedCopy staged;
    private final Sides sides;
    private final Schema schema;
    private final List<Finding> findings = new ArrayList<>();
    private final List<ReadTrial> doubtful = new ArrayList<>();

    private ReadComparison(StagedCopy staged, Sides sides, Schema schema) {
        this.staged = staged;
        this.sides = sides;
        this.schema = schema;
    }

    /** Blocks, and changes neither side. */
    public static ReadReport run(Settings settings, StagedCopy staged, SourceLogin login) throws SQLException {
        Origin origin = staged.origin();
        Layout layout = staged.layout();
        Instant clock = Instant.now();
        try (Library router = Library.openToRead(settings, layout);
                Side source = new Side(() -> connect(settings, login, origin), clock);
                Side copy = new Side(
                        () -> JobDatabase.setUp(router.connect(null), "SET shard_router_consistency = 'primary'"),
                        clock)) {
            List<String> notes = new ArrayList<>();
            List<ReadSample> samples = new SampleReader(source.connection(), origin.schema()).read(notes);
            boolean groupsLoosely = !String.valueOf(Sql.string(source.connection(), "SELECT @@sql_mode"))
                    .contains("ONLY_FULL_GROUP_BY");
            Sides sides =
                    new Sides(source, copy, settings.database(), layout.home().schema(), groupsLoosely);
            List<Finding> findings = new ReadComparison(staged, sides, layout.schema()).compare(samples);
            return ReadReport.of(staged.job().id(), origin.toString(), findings, notes);
        }
    }

    private static Connection connect(Settings settings, SourceLogin login, Origin origin) throws SQLException {
        try {
            return JobDatabase.setUp(
                    login.connect(settings, origin.server()),
                    "SET sql_mode = DEFAULT, time_zone = DEFAULT",
                    "USE " + Quote.name(origin.schema()));
        } catch (SQLException e) {
            throw new SQLException("Cannot read the source %s: %s".formatted(origin, e.getMessage()), e);
        }
    }

    private List<Finding> compare(List<ReadSample> samples) throws SQLException {
        long start = System.nanoTime();
        for (ReadSample sample : samples) {
            Tokens tokens = sample.tokens();
            boolean late = System.nanoTime() - start > REPLAY_TIME.toNanos();
            Finding finding = tokens == null || late
                    ? sample.finding(Verdict.SKIPPED, tokens == null ? sample.whyNot() : "There was no time left.")
                    : replay(sample, tokens);
            if (finding != null) {
                findings.add(finding);
            }
        }
        settle();
        staged.requireFollowing();
        return findings;
    }

    /** Null if it is left in doubt. */
    private @Nullable Finding replay(ReadSample sample, Tokens tokens) throws SQLException {
        ReadShape shape;
        try {
            if (!(Parser.parse(tokens) instanceof Query query)) {
                return sample.finding(Verdict.SKIPPED, "It is no read.");
            }
            ReadShape bare = new ReadShape(tokens, query, List.of());
            Traits traits = traitsOf(Lexer.lex(bare.sql(sides.database(), sides.stagedName()), tokens.mode()));
            List<Traits> all = new ArrayList<>(List.of(traits));
            shape = new ReadShape(tokens, query, viewsOf(traits, all));
            String sideEffect = shape.sideEffect();
            if (sideEffect != null || all.stream().anyMatch(Traits::sideEffects)) {
                return sample.finding(
                        Verdict.SKIPPED,
                        sideEffect != null ? sideEffect : "It calls a function that may not only read.");
            }
        } catch (Refusal refusal) {
            return refusedUnrun(sample, tokens, refusal);
        }
        // The router goes first, since it refuses what can bring MySQL down.
        Answer onCopy = sides.askCopy(shape);
        SQLException error = onCopy.error();
        if (error != null && error.getErrorCode() == Refusal.CODE) {
            return sides.refused(sample, error);
        }
        Answer onSource = sides.source().ask(shape.sql());
        if (onSource.error() != null) {
            return failsOnSource(sample, onSource.timedOut(), onSource.error());
        }
        ReadTrial trial = new ReadTrial(sample, shape, sides, onSource, onCopy);
        Finding finding = trial.atFirstSight();
        if (finding == null) {
            doubtful.add(trial);
        }
        return finding;
    }

    private Traits traitsOf(Tokens tokens) throws SQLException {
        return NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, schema).traits());
    }

    /** Of the views that a query names. It adds the traits of all behind it to {@code all}. */
    private List<ReadShape> viewsOf(Traits query, List<Traits> all) throws SQLException {
        List<ReadShape> views = new ArrayList<>();
        for (Table table : query.read()) {
            if (table.isView()) {
                Tokens tokens = Lexer.lex(table.view().query(), SqlMode.DEFAULT);
                Traits traits = traitsOf(tokens);
                all.add(traits);
                views.add(new ReadShape(tokens, (Query) Parser.parse(tokens), viewsOf(traits, all)));
            }
        }
        return views;
    }

    /** A text that was put together from a digest may be no SQL at all, which MySQL can tell without running it. */
    private Finding refusedUnrun(ReadSample sample, Tokens tokens, Refusal refusal) throws SQLException {
        if (!refusal.isHazardous()) {
            try {
                Sql.string(sides.source().connection(), "SELECT STATEMENT_DIGEST(?)", tokens.sql());
            } catch (SQLException e) {
                if (ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                }
                return failsOnSource(sample, false, e);
            }
        }
        return sides.refused(sample, refusal.toSqlException());
    }

    private static Finding failsOnSource(ReadSample sample, boolean timedOut, SQLException error) {
        return sample.finding(
                Verdict.SKIPPED,
                timedOut
                        ? "The source took more than %d s.".formatted(Side.TIME_LIMIT.toSeconds())
                        : "Without its session, it fails on the source with error %d.".formatted(error.getErrorCode()));
    }

    private void settle() throws SQLException {
        long deadline = System.nanoTime() + SETTLE_TIME.toNanos();
        for (int round = 0; round < ROUNDS && !doubtful.isEmpty(); round++) {
            List<ReadTrial> asked = new ArrayList<>();
            for (ReadTrial trial : doubtful) {
                if (System.nanoTime() - deadline < 0) {
                    trial.askSource();
                    asked.add(trial);
                }
            }
            staged.awaitCaughtUp();
            for (ReadTrial trial : asked) {
                Finding finding = trial.settle();
                if (finding != null) {
                    findings.add(finding);
                    doubtful.remove(trial);
                }
            }
        }
        for (ReadTrial trial : doubtful) {
            findings.add(trial.unsettled());
        }
    }
}
