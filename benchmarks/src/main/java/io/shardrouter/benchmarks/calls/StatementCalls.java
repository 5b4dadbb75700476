package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.calls.StatementToShard.Case;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.infra.Blackhole;

/** The calls of {@link StatementToShard}. Each routes the next customer's statement, and checks where it went. */
public final class StatementCalls implements Entrants {
    private static final int KEYS = 1024;

    /** One side's way to the name of a shard. The text is the statement with the id as a literal. */
    interface Routing {
        @Nullable
        String shardOf(int id, String text) throws SQLException;
    }

    @Override
    public Map<String, Call> open(DataSources sources, Scale scale) throws Exception {
        OurRouting ours = new OurRouting(sources.library(StatementToShard.SHOP));
        PeerRouting theirs = new PeerRouting(sources.shardingSphere(StatementToShard.SHOP, false));
        Map<String, Call> calls = new HashMap<>();
        for (Case each : Case.all()) {
            String sql = each.query().sql;
            calls.put(each.ours(), new Checked(sql, ours.of(sql, each.form()), ours::owner));
            calls.put(each.theirs(), new Checked(sql, theirs.of(sql, each.form()), PeerRouting::owner));
        }
        return calls;
    }

    private static final class Checked implements Call {
        private final Routing routing;
        private final String[] texts;
        private final String[] owners;
        private int id;

        Checked(String sql, Routing routing, IntFunction<String> owner) {
            this.routing = routing;
            this.texts = IntStream.range(0, KEYS)
                    .mapToObj(key -> sql.replace("?", Integer.toString(key)))
                    .toArray(String[]::new);
            this.owners = IntStream.range(0, KEYS).mapToObj(owner).toArray(String[]::new);
        }

        @Override
        public void run(Blackhole sink) throws SQLException {
            id = (id + 1) % KEYS;
            if (!owners[id].equals(routing.shardOf(id, texts[id]))) {
                throw new IllegalStateException(texts[id] + " did not go to " + owners[id] + " alone.");
            }
        }
    }
}
