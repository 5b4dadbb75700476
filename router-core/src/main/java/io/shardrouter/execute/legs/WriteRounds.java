package io.shardrouter.execute.legs;

import io.shardrouter.execute.LegResult;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Location;
import io.shardrouter.transaction.Branch;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Runs the legs of one write in the statement's transaction, a packet at a time on each replica set. Sets take their
 * locks in a fixed order, so that two statements cannot deadlock across servers. One goes ahead of its turn if its legs
 * cannot deadlock, or if it can {@linkplain GivingWay give way}.
 */
final class WriteRounds {
    private static final int SHORT_LEG = 64 * 1024;

    private final ClientHoldings client;
    private final StatementTransaction statement;
    private final List<Leg> legs;
    private final SessionSettings settings;

    private boolean changesRows = true;

    WriteRounds(ClientHoldings client, StatementTransaction statement, List<Leg> legs, SessionSettings settings) {
        this.client = client;
        this.statement = statement;
        this.legs = legs;
        this.settings = settings;
    }

    /** The places of the legs on each replica set. Every router takes the sets in this order, and so their locks. */
    static Collection<ArrayDeque<Integer>> bySet(List<Leg> legs) {
        Map<String, ArrayDeque<Integer>> bySet = new TreeMap<>();
        for (int i = 0; i < legs.size(); i++) {
            bySet.computeIfAbsent(legs.get(i).location().replicaSet(), set -> new ArrayDeque<>())
                    .add(i);
        }
        return bySet.values();
    }

    List<Outcome> run(boolean atOnce, Consumer<Warnings> warnings) throws SQLException {
        List<BranchWrite> writes = attempt(atOnce);
        Outcome[] outcomes = new Outcome[legs.size()];
        for (BranchWrite write : writes) {
            if (write.error != null) {
                throw write.error;
            }
        }
        for (BranchWrite write : writes) {
            for (int i = 0; i < write.places.size(); i++) {
                outcomes[write.places.get(i)] = write.outcomes.get(i);
            }
            write.warnings.forEach(warnings);
        }
        return List.of(outcomes);
    }

    /** For legs that leave nothing but locks, so that their branches need not be prepared. */
    void runForLocks() throws SQLException {
        changesRows = false;
        run(false, warnings -> {});
    }

    /** See {@link io.shardrouter.execute.Scope#tryWrite}. */
    List<LegResult> runEach(boolean atOnce) throws SQLException {
        List<LegResult> results = new ArrayList<>(Collections.nCopies(legs.size(), LegResult.NOT_RUN));
        for (BranchWrite write : attempt(atOnce)) {
            for (int i = 0; i < write.outcomes.size(); i++) {
                results.set(
                        write.places.get(i),
                        new LegResult(
                                write.outcomes.get(i), write.warnings.get(i).list(), null));
            }
            if (write.error != null) {
                results.set(write.places.get(write.failedAt), new LegResult(null, List.of(), write.error));
            }
        }
        return results;
    }

    /** Stops after the first round with an error. */
    private List<BranchWrite> attempt(boolean atOnce) throws SQLException {
        statement.admitWrite(legs);
        statement.admit(legs, settings);
        List<BranchWrite> writes = new ArrayList<>();
        Set<BranchWrite> mayGiveWay = new HashSet<>();
        // Even legs that name their rows can meet, on a row that moves or a key that both insert.
        boolean worthRepeating =
                !atOnce || legs.stream().allMatch(leg -> leg.sql().length() <= SHORT_LEG);
        for (ArrayDeque<Integer> places : bySet(legs)) {
            Branch branch = statement.on(legs.get(places.element()).location(), settings);
            BranchWrite write = new BranchWrite(branch, List.copyOf(places), legs);
            if (worthRepeating && statement.mayBeginAgain(branch)) {
                mayGiveWay.add(write);
            }
            writes.add(write);
            statement.prepare(branch, settings, true);
            places.forEach(
                    place -> client.cluster().meters().leg(legs.get(place).location(), branch.member()));
        }
        boolean contended = !atOnce && GivingWay.isLikely();
        try {
            for (List<BranchWrite> rest = rest(writes); !rest.isEmpty(); rest = rest(writes)) {
                client.links().checkCancelled();
                BranchWrite first = rest.get(0);
                for (BranchWrite write : rest) {
                    if (!write.isDone() && (write == first || (mayGiveWay.contains(write) ? !contended : atOnce))) {
                        write.send();
                    }
                }
                Predicate<BranchWrite> ahead =
                        write -> write != first && write.hasBegun() && mayGiveWay.contains(write);
                if (rest.stream().anyMatch(ahead)) {
                    contended |= GivingWay.receive(statement, rest, ahead);
                } else {
                    rest.forEach(BranchWrite::receive);
                }
                if (anyFailed(rest)) {
                    break;
                }
            }
        } finally {
            // After a refusal to send, the other links must be idle before the statement is undone.
            writes.forEach(BranchWrite::receive);
        }
        writes.forEach(changesRows ? this::record : write -> write.branch.locked());
        return writes;
    }

    /** From the set whose turn it is. */
    private static List<BranchWrite> rest(List<BranchWrite> writes) {
        return writes.stream().dropWhile(BranchWrite::isDone).toList();
    }

    private boolean anyFailed(List<BranchWrite> writes) throws SQLException {
        SQLException fatal = null;
        for (BranchWrite write : writes) {
            if (write.error == null) {
                continue;
            }
            SQLException reported = statement.failed(write.branch, write.error);
            write.error = reported;
            // The client must hear of an error that has ended its transaction.
            if (ErrorCode.DEADLOCK.is(reported) || ErrorKind.CONNECTION_FAILURE.covers(reported)) {
                fatal = reported;
            }
        }
        if (fatal != null) {
            throw fatal;
        }
        return writes.stream().anyMatch(write -> write.error != null);
    }

    private void record(BranchWrite write) {
        for (int i = 0; i < write.outcomes.size(); i++) {
            Location location = legs.get(write.places.get(i)).location();
            if (write.outcomes.get(i).affectedRows() > 0
                    || location instanceof Location.Home
                    || statement.setsOffPrograms()) {
                write.branch.wrote(location, OptionalLong.empty(), statement.writtenGroups());
            }
        }
        if (write.error == null && write.outcomes.stream().noneMatch(Outcome::foundRows)) {
            statement.foundNothing(write.branch);
        }
    }
}
