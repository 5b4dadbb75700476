package io.shardrouter.proxy.backend;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.ParameterTypes;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The statements that one connection has prepared, which all its borrowers share. The least recently used go first. */
final class StatementCache {
    /** With the default pool, one router takes at most half of MySQL's default max_prepared_stmt_count. */
    static final int MAX_STATEMENTS = 127;

    /** What all connections to a server may keep beyond that, together. Each of its shards needs statements of its own. */
    static final int MAX_EXTRA = 4000;

    private static final int MAX_TOTAL_WEIGHT = 256 * 1024;
    private static final int MAX_WEIGHT = MAX_TOTAL_WEIGHT / 4;

    /**
     * MySQL fixes much when it prepares: how the text is read, the types of user variables, and the types that later
     * parameters are converted to. So a statement serves only executes that agree in all of that.
     */
    record Key(String sql, SessionSettings settings, ParameterTypes types) {
        long weight() {
            return sql.length() + settings.weight();
        }

        // Written out, because the generated methods are slow until they have been compiled.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key that
                    && sql.equals(that.sql)
                    && types.equals(that.types)
                    && settings.equals(that.settings);
        }

        @Override
        public int hashCode() {
            return (sql.hashCode() * 31 + settings.hashCode()) * 31 + types.hashCode();
        }
    }

    private final Map<Key, Integer> ids = new LinkedHashMap<>(16, 0.75f, true);
    private long weight;
    private Semaphore extras = new Semaphore(0);
    private int extrasTaken;

    /** Before its first statement. */
    void takeExtrasFrom(Semaphore ofServer) {
        extras = ofServer;
    }

    @Nullable
    Integer find(Key key) {
        return ids.get(key);
    }

    /** Keeps the statement, or closes it if it is too large; writes the commands that close what does not stay. */
    void keep(Key key, int id, PacketWriter out) {
        if (key.weight() > MAX_WEIGHT) {
            close(id, out);
            return;
        }
        ids.put(key, id);
        weight += key.weight();
        if (ids.size() > MAX_STATEMENTS + extrasTaken && extras.tryAcquire()) {
            extrasTaken++;
        }
        while (ids.size() > MAX_STATEMENTS + extrasTaken || weight > MAX_TOTAL_WEIGHT) {
            evictOldest(out);
        }
    }

    void clear(PacketWriter out) {
        while (!ids.isEmpty()) {
            evictOldest(out);
        }
        giveBackExtras();
    }

    /** Once the server has none of its statements. */
    void giveBackExtras() {
        extras.release(extrasTaken);
        extrasTaken = 0;
    }

    /** The server does not answer this command. */
    static void close(int id, PacketWriter out) {
        out.sequence(0).begin().int1(CommandCode.CLOSE_STATEMENT).int4(id).end();
    }

    private void evictOldest(PacketWriter out) {
        Iterator<Map.Entry<Key, Integer>> entries = ids.entrySet().iterator();
        Map.Entry<Key, Integer> oldest = entries.next();
        weight -= oldest.getKey().weight();
        close(oldest.getValue(), out);
        entries.remove();
    }
}
