package io.shardrouter.proxy.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.jr.ob.JSON;

/** Holds the release's dashboard and alert rules against what a proxy serves. */
final class MonitoringFiles {
    private static final Path FOLDER = Path.of("../release/monitoring");
    /** Prometheus adds these to every series, and the series {@code up}. */
    private static final List<String> TARGET_LABELS = List.of("job", "instance");

    private static final String LABEL_LIST = "\\b(?:by|without|on|ignoring) \\(([^)]*)\\)";
    private static final String NOT_METRICS =
            LABEL_LIST + "|\\{[^}]*}|\\[[^]]*]|\\w+\\(|\\b(?:sum|min|max|and|or|group_left|job|instance)\\b";

    private MonitoringFiles() {}

    static void assertNameOnlyWhatIsIn(String scraped) throws IOException {
        List<String> series = Stream.concat(scraped.lines(), Stream.of("up 1")).toList();
        Object dashboard = JSON.std.anyFrom(Files.readString(FOLDER.resolve("dashboard.json")));
        Object alerts = new Yaml().load(Files.readString(FOLDER.resolve("alerts.yml")));
        for (Object file : List.of(dashboard, alerts)) {
            assertThat(mapsWith("expr", file))
                    .isNotEmpty()
                    .allSatisfy(query -> check(query.get("expr").toString(), query.toString(), series));
        }
        assertThat(mapsWith("query", dashboard))
                .filteredOn(variable -> variable.get("type").equals("query"))
                .isNotEmpty()
                .allSatisfy(variable -> check(variable.get("query").toString(), "", series));
    }

    /** {@code texts} holds the query's legend or annotations. */
    private static void check(String query, String texts, List<String> series) {
        List<String> labels = new ArrayList<>(TARGET_LABELS);
        List<String> metrics = find("\\b([a-z]\\w*)", query.replaceAll(NOT_METRICS, " "));
        assertThat(metrics).as(query).isNotEmpty();
        for (String metric : metrics) {
            List<String> served = series.stream()
                    .filter(line -> line.startsWith(metric + "{") || line.startsWith(metric + " "))
                    .toList();
            assertThat(served).as(metric).isNotEmpty();
            served.forEach(line -> labels.addAll(find("(\\w+)=\"", line)));
            for (String selector : find(metric + "\\{([^}]*)}", query)) {
                for (String matcher : selector.split(", ?", -1)) {
                    if (!TARGET_LABELS.containsAll(find("^(\\w+)", matcher))) {
                        assertThat(served).as(query).anyMatch(line -> line.contains(matcher));
                    }
                }
            }
        }
        for (String list : find(LABEL_LIST, query)) {
            assertThat(labels).as(query).containsAll(find("(\\w+)", list));
        }
        assertThat(labels).as(texts).containsAll(find("\\{\\{ ?(?:\\$labels\\.)?(\\w+) ?}}", texts));
    }

    private static List<Map<?, ?>> mapsWith(String key, Object node) {
        if (node instanceof Map<?, ?> map) {
            return map.containsKey(key) ? List.of(map) : mapsWith(key, map.values());
        }
        return node instanceof Collection<?> items
                ? items.stream().flatMap(item -> mapsWith(key, item).stream()).toList()
                : List.of();
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(found -> found.group(1))
                .toList();
    }
}
