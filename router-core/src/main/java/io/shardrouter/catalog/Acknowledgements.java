package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One wait until no other router acts on what it knew before some news, which the catalog and the {@link Witnesses} have by
 * now. A router says so through its {@link Presence}. One that stays silent for a lease, or has connections to the shards
 * but no presence, is passed over: its connections are ended, and {@link RunningWrites} keeps it from using new ones.
 */
final class Acknowledgements {
    private static final Logger LOG = LoggerFactory.getLogger(Acknowledgements.class);

    private final Catalog catalog;
    private final Question question;
    private final long started = System.nanoTime();
    /** The polling connections of those who have answered, or have been passed over. */
    private final Set<Long> done = new HashSet<>();

    /** Tags. */
    private final Set<String> passedOver;

    private final Map<String, Long> absentSince = new HashMap<>();

    interface Question {
        Presence.Answer ask(Connection home, Presence.Slot router) throws SQLException;
    }

    Acknowledgements(Catalog catalog, Question question) {
        this(catalog, new HashSet<>(), question);
    }

    /** Takes the routers that the wait just before has passed over, and adds to them. */
    Acknowledgements(Catalog catalog, Set<String> passedOver, Question question) {
        this.passedOver = passedOver;
        this.catalog = catalog;
        this.question = question;
    }

    /** False if some router is still busy after this long. */
    boolean await(Duration most, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        while (!(presentOnesAreDone() && othersAreDone())) {
            if (System.nanoTime() - started > most.toNanos()) {
                return false;
            }
            meanwhile.run();
            Presence.pause();
        }
        return true;
    }

    private boolean presentOnesAreDone() throws SQLException {
        boolean leaseIsOver = System.nanoTime() - started > Presence.LEASE.toNanos();
        Set<Long> known = Set.copyOf(done);
        Map<Long, Presence.Answer> answers = onHome(home -> {
            Map<Long, Presence.Answer> all = new HashMap<>();
            for (Presence.Slot router : Presence.others(home, catalog.names(), catalog.routerTag())) {
                if (!known.contains(router.connectionId())) {
                    Presence.Answer answer = question.ask(home, router);
                    boolean froze = answer == Presence.Answer.BUSY && leaseIsOver && router.isSilent(home);
                    all.put(router.connectionId(), froze ? Presence.Answer.NONE : answer);
                }
            }
            return all;
        });
        for (Map.Entry<Long, Presence.Answer> answer : answers.entrySet()) {
            if (answer.getValue() == Presence.Answer.SETTLED) {
                done.add(answer.getKey());
            } else if (answer.getValue() == Presence.Answer.NONE && isOverdue("#" + answer.getKey())) {
                passOver(answer.getKey());
            }
        }
        return done.containsAll(answers.keySet());
    }

    /** Those that only their connections to the shards give away. */
    private boolean othersAreDone() throws SQLException {
        boolean all = true;
        for (Map.Entry<String, Long> router : pollingConnections().entrySet()) {
            if (done.contains(router.getValue())) {
                continue;
            }
            if (router.getValue() == 0 && isOverdue(router.getKey())) {
                end(router.getKey());
            } else {
                all = false;
            }
        }
        return all;
    }

    /** A lease after it was first missed. */
    private boolean isOverdue(String who) {
        long now = System.nanoTime();
        return now - absentSince.computeIfAbsent(who, first -> now) > Presence.LEASE.toNanos();
    }

    /** Ending its polling connection spares later waits. */
    private void passOver(long pollingConnection) throws SQLException {
        for (Map.Entry<String, Long> router : pollingConnections().entrySet()) {
            if (router.getValue() == pollingConnection) {
                end(router.getKey());
            }
        }
        var unused = onHome(home -> {
            RouterConnections.kill(home, pollingConnection);
            return true;
        });
        done.add(pollingConnection);
    }

    private void end(String tag) throws SQLException {
        LOG.warn(
                "Another router does not acknowledge a change. Ending its connections, which have {} = {}.",
                RouterConnections.ATTRIBUTE,
                tag);
        catalog.connections().end(tag);
        passedOver.add(tag);
    }

    /** By tag, for the other routers that have connections; 0 for one that has no presence. */
    private Map<String, Long> pollingConnections() throws SQLException {
        Set<String> tags = catalog.connections().tags();
        tags.remove(catalog.routerTag());
        tags.removeAll(passedOver);
        return tags.isEmpty()
                ? Map.of()
                : onHome(home -> {
                    Map<String, Long> all = new HashMap<>();
                    for (String tag : tags) {
                        all.put(tag, Presence.connectionOf(home, catalog.names(), tag));
                    }
                    return all;
                });
    }

    private <T> T onHome(Reach.Query<T> query) throws SQLException {
        return catalog.reach().primary(catalog.layout().home().replicaSet(), query);
    }
}
