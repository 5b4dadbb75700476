package io.shardrouter.execute.legs;

import io.shardrouter.config.Server;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Turn;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A statement's connection for temporary tables and for evaluating. It is borrowed when first asked for. */
final class ScratchLink {

    private final ClientHoldings client;
    private final Destinations destinations;
    private final StatementTransaction statement;
    private final SessionSettings settings;
    private final @Nullable LinkEffects effects;
    private final Consumer<Warnings> warnings;
    private final Set<String> cleanUp = new LinkedHashSet<>();
    private @Nullable WatchedLink lent;

    ScratchLink(
            ClientHoldings client,
            Destinations destinations,
            StatementTransaction statement,
            SessionSettings settings,
            @Nullable LinkEffects effects,
            Consumer<Warnings> warnings) {
        this.client = client;
        this.destinations = destinations;
        this.statement = statement;
        this.settings = settings;
        this.effects = effects;
        this.warnings = warnings;
    }

    /** {@code inHome}: it may call stored functions, which the schema that it starts in has only there. */
    Link open(Layout layout, boolean inHome) throws SQLException {
        if (lent == null) {
            Location location = inHome ? layout.home() : destinations.anywhere(layout, false);
            ReplicaSetState set = destinations.set(location);
            Member member = member(set, location);
            Server server = member.server();
            statement.used(set, server);
            if (!client.links().awaitTurn(member, Turn.SCRATCH)) {
                throw Errors.unreachable(server, "it has stopped answering", null);
            }
            Link link = client.links().borrow(server, settings);
            lent = new WatchedLink(link, warnings);
            if (effects != null) {
                effects.claim(link, false);
                effects.prelude().forEach(link::defer);
            }
        }
        return lent;
    }

    private Member member(ReplicaSetState set, Location location) throws SQLException {
        Branch branch = destinations.branch(set);
        return branch != null ? branch.member() : destinations.forSpread(set, location);
    }

    boolean cleanUpWith(String sql) {
        boolean used = !cleanUp.isEmpty();
        cleanUp.add(sql);
        return used;
    }

    void stopQuery() {
        if (lent != null) {
            lent.stopQuery();
        }
    }

    void finish() throws SQLException {
        if (lent != null && effects != null) {
            lent.stopQuery();
            effects.collect(lent.unwatched());
        }
        giveBack();
    }

    void abort() {
        if (lent != null && effects != null) {
            effects.forget(lent.unwatched());
        }
        giveBack();
    }

    private void giveBack() {
        WatchedLink watched = lent;
        lent = null;
        if (watched != null) {
            watched.stopQuery();
            client.links().releaseAfter(List.copyOf(cleanUp), watched.unwatched());
        }
    }
}
