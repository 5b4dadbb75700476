package io.shardrouter.replication;

import io.shardrouter.sql.Quote;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * The settings by which a primary waits for its replicas.
 *
 * @param timeoutMillis after so long a wait it goes on without them
 * @param count how many must have received a commit
 * @param waitsAlone whether it waits even while fewer than that are connected
 */
public record SemiSync(boolean enabled, long timeoutMillis, String waitPoint, int count, boolean waitsAlone) {
    /** Also for a server without the plug-in. */
    public static final SemiSync OFF = new SemiSync(false, 10_000, "AFTER_SYNC", 1, true);

    static SemiSync of(Map<String, String> variables) {
        Function<String, String> value =
                name -> Objects.requireNonNull(variables.get("rpl_semi_sync_source_" + name), name);
        return !variables.containsKey("rpl_semi_sync_source_enabled")
                ? OFF
                : new SemiSync(
                        value.apply("enabled").equals("ON"),
                        Long.parseLong(value.apply("timeout")),
                        value.apply("wait_point"),
                        Integer.parseInt(value.apply("wait_for_replica_count")),
                        value.apply("wait_no_replica").equals("ON"));
    }

    /** The reverse of {@link #text}. */
    static SemiSync parse(String text) {
        String[] words = text.split(" ", -1);
        return new SemiSync(
                Boolean.parseBoolean(words[0]),
                Long.parseLong(words[1]),
                words[2],
                Integer.parseInt(words[3]),
                Boolean.parseBoolean(words[4]));
    }

    String text() {
        return enabled + " " + timeoutMillis + " " + waitPoint + " " + count + " " + waitsAlone;
    }

    /** The nearest to these under which a primary with so many acknowledging replicas does not hang. */
    public SemiSync fittedTo(int replicas) {
        return !enabled || replicas >= count
                ? this
                : new SemiSync(true, timeoutMillis, waitPoint, Math.max(1, replicas), waitsAlone && replicas > 0);
    }

    boolean waitsForMoreThan(SemiSync other) {
        return count > other.count || (waitsAlone && !other.waitsAlone);
    }

    /** The switch comes last, so that no commit waits under the old values. */
    Map<String, String> assignments() {
        Map<String, String> all = new LinkedHashMap<>();
        all.put("rpl_semi_sync_source_timeout", Long.toString(timeoutMillis));
        all.put("rpl_semi_sync_source_wait_point", Quote.text(waitPoint, false));
        all.put("rpl_semi_sync_source_wait_for_replica_count", Integer.toString(count));
        all.put("rpl_semi_sync_source_wait_no_replica", waitsAlone ? "ON" : "OFF");
        all.put("rpl_semi_sync_source_enabled", enabled ? "ON" : "OFF");
        return all;
    }
}
