package io.shardrouter.ddl.rewrite;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Program;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;

/** Lists as a job's values: each item is URL-encoded and ends with a space, so lists can hold lists. */
final class StoredLists {
    private StoredLists() {}

    static String of(List<String> items) {
        return items.stream()
                .map(item -> URLEncoder.encode(item, StandardCharsets.UTF_8) + " ")
                .collect(Collectors.joining());
    }

    static List<String> items(String stored) {
        List<String> parts = List.of(stored.split(" ", -1));
        return parts.subList(0, parts.size() - 1).stream()
                .map(item -> URLDecoder.decode(item, StandardCharsets.UTF_8))
                .toList();
    }

    static String ofRows(List<List<String>> rows) {
        return of(rows.stream().map(StoredLists::of).toList());
    }

    static List<List<String>> rows(String stored) {
        return items(stored).stream().map(StoredLists::items).toList();
    }

    static String ofKeys(List<ForeignKey> keys) {
        return ofRows(keys.stream()
                .map(key -> List.of(
                        key.name(),
                        key.table(),
                        of(key.columns()),
                        key.parentTable(),
                        of(key.parentColumns()),
                        key.onUpdate(),
                        key.onDelete()))
                .toList());
    }

    /** They name no schema, since each location has them within its own. */
    static List<ForeignKey> keys(String stored) {
        return rows(stored).stream()
                .map(row -> new ForeignKey(
                        row.get(0),
                        row.get(1),
                        items(row.get(2)),
                        "",
                        row.get(3),
                        items(row.get(4)),
                        row.get(5),
                        row.get(6)))
                .toList();
    }

    static String ofTriggers(List<Program> triggers) {
        return ofRows(triggers.stream()
                .map(it -> List.of(it.name(), it.create(), it.sqlMode(), it.collation()))
                .toList());
    }

    static List<Program> triggers(String stored) {
        return rows(stored).stream()
                .map(row -> new Program(Program.Kind.TRIGGER, row.get(0), row.get(1), row.get(2), row.get(3), null))
                .toList();
    }
}
