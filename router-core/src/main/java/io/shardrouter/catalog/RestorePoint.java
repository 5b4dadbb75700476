package io.shardrouter.catalog;

import io.shardrouter.topology.GtidSet;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * One moment of the whole database: each replica set's transactions up to it. A transaction across sets is decided in
 * them or not, though some of its branches may only be prepared.
 *
 * @param time by the clock of home's primary; nothing in it was committed later
 */
public record RestorePoint(Instant time, Map<String, GtidSet> positions) {
    /** One line. This is a stored format. */
    public String text() {
        StringJoiner text = new StringJoiner(" ").add(time.toString());
        new TreeMap<>(positions)
                .forEach((set, position) -> text.add(URLEncoder.encode(set, StandardCharsets.UTF_8) + "=" + position));
        return text.toString();
    }

    public static RestorePoint parse(String text) {
        String[] words = text.split(" ", -1);
        Map<String, GtidSet> positions = new TreeMap<>();
        for (int i = 1; i < words.length; i++) {
            String[] parts = words[i].split("=", 2);
            positions.put(URLDecoder.decode(parts[0], StandardCharsets.UTF_8), GtidSet.parse(parts[1]));
        }
        return new RestorePoint(Instant.parse(words[0]), positions);
    }

    public GtidSet of(String set) {
        return Objects.requireNonNull(positions.get(set), set);
    }
}
