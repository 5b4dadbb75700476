package io.shardrouter.proxy.compare;

import io.shardrouter.proxy.compare.ReadReport.Finding;
import io.shardrouter.proxy.compare.ReadReport.Verdict;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One read's way to its verdict. */
final class ReadTrial {
    /** The best of so many runs counts, since the first ones plan, connect and fill caches. */
    private static final int TIMINGS = 5;

    private static final Duration NOTICEABLE = Duration.ofMillis(10);
    private static final Duration LONG_READ = Duration.ofMillis(500);
    private static final int SLOWER_FACTOR = 2;

    /** How often a difference must show, each time between two equal answers of the source. */
    private static final int CONFIRMATIONS = 2;

    private final ReadSample sample;
    private final ReadShape shape;
    private final Sides sides;

    /** What is asked to settle a difference. */
    private ReadShape strict;

    private Answer onSource;
    private Answer onCopy;
    private @Nullable Answer before;
    private int confirmed;

    ReadTrial(ReadSample sample, ReadShape shape, Sides sides, Answer onSource, Answer onCopy) {
        this.sample = sample;
        this.shape = shape;
        this.strict = shape;
        this.sides = sides;
        this.onSource = onSource;
        this.onCopy = onCopy;
    }

    /** Null if the answers differ, and only rounds of {@link #askSource} and {@link #settle} can tell why. */
    @Nullable
    Finding atFirstSight() throws SQLException {
        if (onCopy.timedOut()) {
            return timed(Verdict.SLOWER, "The router took more than %d s.".formatted(Side.TIME_LIMIT.toSeconds()));
        }
        if (onSource.matches(onCopy, shape.isOrdered())) {
            return agreed(Verdict.SAME, null);
        }
        if (onCopy.error() == null && shape.varies()) {
            return agreed(Verdict.UNDECIDED, "Its answer depends on chance, or on the session.");
        }
        if (onCopy.error() == null && (shape.isOrdered() || shape.isLimited() || onSource.cut())) {
            strict = shape.inTotalOrder(onSource.columns());
        }
        return null;
    }

    void askSource() throws SQLException {
        before = sides.source().ask(strict.sql());
    }

    /** Call it once the copy has all that the source had at {@link #askSource}. Null if another round is needed. */
    @Nullable
    Finding settle() throws SQLException {
        Answer copy = sides.askCopy(strict);
        Answer after = sides.source().ask(strict.sql());
        boolean inOrder = strict.isOrdered();
        if (after.matches(copy, inOrder) || Objects.requireNonNull(before).matches(copy, inOrder)) {
            return agreed(Verdict.SAME, null);
        }
        if (after.error() != null || (copy.error() != null && onCopy.error() == null)) {
            return agreed(Verdict.UNDECIDED, "The answers differ, but could not be had in one fixed order.");
        }
        SQLException error = copy.error();
        if (error == null && !after.matches(before, inOrder)) {
            return null;
        }
        if (error == null && (strict.isOrdered() || shape.groups()) && after.matchesLoosely(copy, inOrder)) {
            return agreed(Verdict.SAME, null);
        }
        if (++confirmed < CONFIRMATIONS) {
            return null;
        }
        if (error != null) {
            return sides.refused(sample, error);
        }
        if (shape.leavesValuesOpen() || (shape.groups() && sides.groupsLoosely() && after.rows() == copy.rows())) {
            return agreed(Verdict.UNDECIDED, "The answers differ, but may depend on an order that it leaves open.");
        }
        return timed(Verdict.DIFFERS, difference(after, copy));
    }

    Finding unsettled() throws SQLException {
        return agreed(Verdict.UNDECIDED, "Its answer kept changing on the source, or the time ran out.");
    }

    private static String difference(Answer source, Answer copy) {
        if (source.columns() != copy.columns()) {
            return "The source gives %d columns, and the router %d.".formatted(source.columns(), copy.columns());
        }
        if (source.rows() != copy.rows()) {
            return "The number of rows is %d on the source, and %d through the router."
                    .formatted(source.rows(), copy.rows());
        }
        return source.matches(copy, false)
                ? "Both give the same rows, in different orders."
                : "Both give as many rows, but with different values.";
    }

    /** For answers that are no fault, unless by their speed. */
    private Finding agreed(Verdict verdict, @Nullable String detail) throws SQLException {
        int timings = onCopy.nanos() > LONG_READ.toNanos() ? 2 : TIMINGS;
        for (int i = 1; i < timings && (isSlower() || onCopy.error() != null); i++) {
            onCopy = faster(onCopy, sides.askCopy(shape));
            onSource = faster(onSource, sides.source().ask(shape.sql()));
        }
        return isSlower() ? timed(Verdict.SLOWER, detail) : timed(verdict, detail);
    }

    private static Answer faster(Answer one, Answer other) {
        return other.error() == null && (one.error() != null || other.nanos() < one.nanos()) ? other : one;
    }

    private boolean isSlower() {
        return onCopy.nanos() > SLOWER_FACTOR * onSource.nanos()
                && onCopy.nanos() - onSource.nanos() > NOTICEABLE.toNanos();
    }

    private Finding timed(Verdict verdict, @Nullable String detail) {
        return new Finding(
                verdict.word(),
                sample.shown(),
                sample.runs(),
                sample.madeUpValues(),
                detail,
                null,
                onSource.millis(),
                onCopy.millis());
    }
}
