package io.shardrouter.execute.legs;

import io.shardrouter.execute.Scope;
import io.shardrouter.execute.route.Caution;
import io.shardrouter.execute.route.ClusterView;
import io.shardrouter.execute.route.ReadHabits;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.schema.TableGroups;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How one attempt at a statement reads, by what statements of its shape were like and what earlier attempts have met. */
final class ReadStyle {
    /** It may be a report, and should then not load a primary. */
    private static final Duration PATIENCE_OF_UNKNOWN = Duration.ofMillis(250);

    private static final Pattern TIME_LIMIT = Pattern.compile("(?i)MAX_EXECUTION_TIME\\s*\\(\\s*\\d+\\s*\\)");

    private final ClusterView cluster;
    private final Requirements needs;
    private final Caution caution;
    private final List<String> hints;
    private final boolean mayBeTorn;
    private final boolean legsFollow;
    private final ReadHabits.Pace pace;
    private final boolean quick;
    private boolean asksOnce;
    private boolean guesses;
    private boolean confirms;

    /** {@code mayBeTorn}: the client has asked for no whole transactions, or holds the locks that give them. */
    ReadStyle(
            ClusterView cluster,
            Requirements needs,
            Caution caution,
            List<String> hints,
            boolean mayBeTorn,
            boolean legsFollow) {
        this.legsFollow = legsFollow;
        this.cluster = cluster;
        this.needs = needs;
        this.caution = caution;
        this.hints = hints;
        this.mayBeTorn = mayBeTorn;
        this.pace =
                needs.use() == Requirements.Use.READ ? cluster.habits().pace(needs.shape()) : ReadHabits.Pace.MODERATE;
        this.quick = (pace == ReadHabits.Pace.QUICK
                        || (needs.use() == Requirements.Use.READ
                                && cluster.habits().isDueForOneLink(needs.shape())))
                && !caution.isLarge();
    }

    Caution caution() {
        return caution;
    }

    /** How long it waits for a replica rather than read a primary. */
    Duration patience() {
        return switch (pace) {
            case LONG -> cluster.settings().reads().maxLag();
            case UNKNOWN -> PATIENCE_OF_UNKNOWN;
            case QUICK, MODERATE -> Duration.ZERO;
        };
    }

    /** Whether all the legs of a server go in one packet, which is cheaper but has them run in turn. */
    boolean isQuick() {
        return quick || confirms;
    }

    /** Whether it has one link to each server. */
    boolean sharesLinks() {
        return isQuick() || caution.needsOneLink();
    }

    /** Only a plain read can start again if a union does not serve. */
    boolean mayUnite() {
        return needs.use() == Requirements.Use.READ && !caution.asksApart();
    }

    boolean asksOnce() {
        return asksOnce;
    }

    void expectOneRound() {
        asksOnce = true;
    }

    /** One row is whole whatever the marks say. None, or several, may be a row that is moving between shards. */
    Scope.SoleRow expectSoleRow(boolean inTransaction) {
        ReadHabits habits = cluster.habits();
        guesses = !inTransaction && !mayBeTorn && !caution.needsMarks() && !habits.missed(needs.shape());
        return sole -> {
            habits.missed(needs.shape(), !sole);
            if (guesses && !sole) {
                throw caution.lackedMarks();
            }
        };
    }

    /** The next legs are for one shard. If they are several, the first confirms that it is the right one. */
    void guessOnOneShard(int legs) {
        asksOnce = true;
        guesses = true;
        confirms = legs > 1;
    }

    /** Whether the legs must see one snapshot, though they need no marks. */
    boolean confirmsGuess() {
        return confirms && !mayBeTorn;
    }

    /** For legs outside any transaction, of which the first round has so many. */
    boolean needsSnapshots(int legs) {
        return mustBeWhole() && !(asksOnce && legs == 1);
    }

    /** Whether it must show each transaction wholly or not at all, and its rows do not prove that. */
    boolean mustBeWhole() {
        return !mayBeTorn && !guesses && !needs.footprint().read().equals(TableGroups.NONE);
    }

    boolean mayTrustCalm() {
        return quick && !legsFollow && !caution.needsMarks();
    }

    /** Whether legs may start after the client has had rows. */
    boolean legsFollow() {
        return legsFollow;
    }

    /** Whether the snapshots must agree before any leg runs, since starting again is impossible, costly or has been tried. */
    boolean alignsFirst() {
        return caution.hasDisagreed()
                || needs.use() != Requirements.Use.READ
                || (pace == ReadHabits.Pace.LONG
                        && cluster.agreement().isUnlikely(needs.footprint().read()));
    }

    /** The statement's own limit, for what waits in its place. */
    String timeLimitHint() {
        for (String hint : hints) {
            Matcher limit = TIME_LIMIT.matcher(hint);
            if (limit.find()) {
                return limit.group();
            }
        }
        return "";
    }

    void ran(long nanos, int links, int legs) {
        if (needs.use() == Requirements.Use.READ) {
            cluster.habits().ran(needs.shape(), nanos, links, legs);
        }
    }
}
