package io.shardrouter.execute.legs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Commits;
import io.shardrouter.transaction.Links;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Asks every primary, without locks, which shard has a write's one row, and runs that shard's leg alone in autocommit
 * mode. The answer is only a guess: a leg that matches nothing has changed nothing, and the caller asks all shards.
 */
final class WriteWhereFound {
    private final ClientHoldings client;
    private final Links links;
    private final StatementTransaction statement;
    private final SessionSettings settings;
    private final List<Asked> asked = new ArrayList<>();

    private record Asked(ReplicaSetState set, Member member, Link link, String question) {}

    WriteWhereFound(ClientHoldings client, StatementTransaction statement, SessionSettings settings) {
        this.client = client;
        this.links = client.links();
        this.statement = statement;
        // It bounds only queries, and the client has sent none.
        this.settings = settings.with("max_execution_time", null);
    }

    /** See {@link io.shardrouter.execute.Scope#writeWhereFound}. */
    @Nullable
    Outcome run(List<Leg> legs, SqlTemplate lookup, Consumer<Warnings> warnings) throws SQLException {
        try {
            statement.awaitLocations(legs);
            for (ArrayDeque<Integer> places : WriteRounds.bySet(legs)) {
                borrowFor(places, legs, lookup);
            }
            List<Rows> answers =
                    asked.stream().map(it -> it.link.send(it.question)).toList();
            int found = 0;
            Asked holder = null;
            Leg leg = null;
            for (int i = 0; i < answers.size(); i++) {
                for (byte[][] row : answers.get(i).toList()) {
                    found++;
                    holder = asked.get(i);
                    leg = legs.get(Integer.parseInt(new String(row[0], US_ASCII)));
                }
            }
            if (found != 1 || holder == null || leg == null) {
                return null;
            }
            for (Asked other : asked) {
                if (other.link != holder.link) {
                    links.release(other.link);
                }
            }
            links.checkCancelled();
            return write(holder, leg, warnings);
        } finally {
            // One that is busy or broken is closed.
            asked.forEach(it -> links.release(it.link));
        }
    }

    /** For a guess that needs no question. */
    @Nullable
    Outcome run(Leg leg, Consumer<Warnings> warnings) throws SQLException {
        statement.awaitLocations(List.of(leg));
        Asked at = borrow(leg.location(), "");
        try {
            return write(at, leg, warnings);
        } finally {
            links.release(at.link);
        }
    }

    private void borrowFor(ArrayDeque<Integer> places, List<Leg> legs, SqlTemplate lookup) throws SQLException {
        StringJoiner question = new StringJoiner(" UNION ALL ");
        // As bytes, whatever character set the client has for results.
        places.forEach(place -> question.add(
                "SELECT _binary'" + place + "' " + lookup.at(legs.get(place).location())));
        asked.add(borrow(legs.get(places.element()).location(), question.toString()));
    }

    private Asked borrow(Location location, String question) throws SQLException {
        Member member = statement.memberFor(location);
        return new Asked(
                client.cluster().topology().set(location.replicaSet()),
                member,
                links.borrow(member.server(), settings),
                question);
    }

    private @Nullable Outcome write(Asked at, Leg leg, Consumer<Warnings> warnings) throws SQLException {
        Commits commits = client.cluster().commits();
        client.cluster().meters().leg(leg.location(), at.member);
        statement.locations().add(leg.location());
        Outcome outcome;
        try {
            outcome = at.link.execute(leg.sql());
        } catch (SQLException e) {
            if (!ErrorKind.CONNECTION_FAILURE.covers(e)) {
                throw e;
            }
            commits.record(at.set, leg.location(), OptionalLong.empty(), null);
            throw Commits.outcomeUnknown(at.member.server(), e);
        }
        if (!outcome.foundRows()) {
            return null;
        }
        if (outcome.affectedRows() > 0) {
            commits.record(at.set, leg.location(), OptionalLong.empty(), outcome.gtid());
        }
        warnings.accept(Warnings.ofCommitted(at.link, outcome));
        links.release(at.link);
        if (outcome.affectedRows() > 0) {
            commits.awaitCopy(at.set, at.member, outcome.gtid());
        }
        return outcome;
    }
}
