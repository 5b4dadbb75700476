package io.shardrouter.reshard.copy.binlog;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The watches on one server at one moment. Immutable. */
final class Watches {
    static final Watches NONE = new Watches(List.of());

    private final List<Watch> all;
    private final Map<String, List<Watch>> bySchema;

    private Watches(List<Watch> all) {
        this.all = all;
        this.bySchema = all.stream().collect(Collectors.groupingBy(watch -> fold(watch.schema)));
    }

    List<Watch> all() {
        return all;
    }

    /** In any letter case, since servers differ in that. */
    List<Watch> on(String schema) {
        return bySchema.getOrDefault(fold(schema), List.of());
    }

    Watches with(Watch watch) {
        return new Watches(Stream.concat(all.stream(), Stream.of(watch)).toList());
    }

    Watches without(Watch watch) {
        return new Watches(all.stream().filter(other -> !other.equals(watch)).toList());
    }

    void doubt(String reason) {
        all.forEach(watch -> watch.backlog.doubt(reason));
    }

    private static String fold(String schema) {
        return schema.toLowerCase(Locale.ROOT);
    }
}
