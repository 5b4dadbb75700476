package io.shardrouter.proxy.web;

import io.shardrouter.config.Units;
import io.shardrouter.operate.Overview;
import io.shardrouter.proxy.web.Status.JobLine;
import io.shardrouter.proxy.web.Status.JobState;
import io.shardrouter.proxy.web.Status.ShardFill;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology.ServerStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** The status page. It is complete without its script, which only fetches it again. */
final class StatusPage {
    private static final int LONGEST_LIST = 8;
    private static final DateTimeFormatter CLOCK =
            DateTimeFormatter.ofPattern("HH:mm:ss 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final DateTimeFormatter DAY = DateTimeFormatter.ISO_LOCAL_DATE.withZone(ZoneOffset.UTC);
    private static final String FRAME = """
            <!doctype html>
            <html lang="en">
            <head>
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <title>%s · shard-router</title>
            <link rel="icon" href="icon.svg">
            <link rel="stylesheet" href="status.css">
            <script src="status.js" defer></script>
            <noscript><meta http-equiv="refresh" content="5"></noscript>
            </head>
            <body>
            <p id="lost" role="alert" hidden>The proxy does not answer. This is what it showed last.</p>
            <main>
            %s
            %s
            <section id="keys"><h2>Key space <small>%s</small></h2>%s</section>
            <section id="sets"><h2>Replica sets <small>as this proxy sees them</small></h2>%s</section>
            <div class="pair">
            <section id="jobs"><h2>Jobs</h2>%s</section>
            <section id="steps"><h2>Next steps <small>%s</small></h2>%s%s</section>
            </div>
            %s
            </main>
            </body>
            </html>
            """;

    private final Status status;
    private final SetColours colours;

    private StatusPage(Status status) {
        this.status = status;
        this.colours = new SetColours(status.servers());
    }

    static String of(Status status) {
        return new StatusPage(status).whole().toString();
    }

    private Html whole() {
        Instant measured = status.measuredAt();
        String noSteps = measured == null ? "Waiting for the first measurement." : "The budget calls for no job.";
        return Html.of(
                FRAME,
                status.database(),
                header(),
                notices("problem", status.problems()),
                measured == null ? "not measured yet" : "each shard against its budget, at " + CLOCK.format(measured),
                new KeySpaceBar(status, colours).draw(),
                replicaSets(),
                list(status.jobs(), StatusPage::job, "No job has run lately."),
                status.auto() ? "taken unattended" : "taken by shard-router apply",
                list(status.steps(), StatusPage::step, noSteps),
                notices("warning", status.warnings()),
                indexes());
    }

    private Html indexes() {
        return status.indexes().isEmpty()
                ? Html.NONE
                : Html.of(
                        "<section id=\"indexes\"><h2>Global indexes <small>counted with their shards</small></h2><ul>%s</ul></section>",
                        Html.each(status.indexes(), StatusPage::index));
    }

    private static Html index(Overview.IndexLine index) {
        Long bytes = index.bytes();
        return Html.of(
                "<li><p><b>%s</b><small>of %s · %s</small><span class=\"tag %s\">%s</span></p></li>\n",
                index.index(),
                index.table(),
                bytes == null ? "size unknown" : Units.formatSize(bytes),
                index.state().equals("public") ? "done" : "running",
                index.state());
    }

    private Html header() {
        long bytes = status.shards().stream()
                .map(ShardFill::bytes)
                .filter(Objects::nonNull)
                .mapToLong(Long::longValue)
                .sum();
        long up = status.servers().stream()
                .filter(server -> !server.role().equals("down"))
                .count();
        String zone = status.zone();
        return Html.of(
                """
                <header><div><h1>%s</h1><p>shard-router%s · map version %s · <time>%s</time></p></div>
                <dl>%s%s%s%s</dl></header>""",
                status.database(),
                zone == null ? "" : " in zone " + zone,
                status.mapVersion(),
                CLOCK.format(status.now()),
                figure("shards", status.shards().size()),
                figure("in shards", status.measuredAt() == null ? "–" : Units.formatSize(bytes)),
                figure("servers up", up + "/" + status.servers().size()),
                figure("clients", status.clients()));
    }

    private static Html figure(String name, Object value) {
        return Html.of("<div><dt>%s</dt><dd>%s</dd></div>", name, value);
    }

    private Html replicaSets() {
        List<String> zones = status.servers().stream()
                .map(StatusPage::zoneOf)
                .distinct()
                .sorted()
                .toList();
        return Html.of(
                "<div class=\"wide\"><table><tr><td></td>%s</tr>%s</table></div>",
                Html.each(zones, zone -> Html.of("<th scope=\"col\">%s</th>", zone)),
                Html.each(colours.sets(), set -> replicaSet(set, zones)));
    }

    private Html replicaSet(String set, List<String> zones) {
        long shards = status.shards().stream()
                .filter(shard -> shard.replicaSet().equals(set))
                .count();
        return Html.of(
                "<tr><th scope=\"row\">%s<small>%s %s</small>%s%s</th>%s</tr>\n",
                colours.label(set),
                shards,
                shards == 1 ? "shard" : "shards",
                safety(set),
                lastBackup(set),
                Html.each(zones, zone -> Html.of("<td>%s</td>", Html.each(serversIn(set, zone), StatusPage::server))));
    }

    private Html safety(String set) {
        Standbys.Safety safety = status.safety().get(set);
        return safety == null
                ? Html.NONE
                : Html.of(
                        "<small title=\"%s\">%s</small>",
                        safety.risk(),
                        safety.lossless() ? "can lose a server without loss" : "cannot lose a server without loss");
    }

    private Html lastBackup(String set) {
        Map<String, Instant> backups = status.lastBackups();
        if (backups == null) {
            return Html.NONE;
        }
        Instant last = backups.get(set);
        return Html.of(
                "<small>%s</small>",
                last == null ? "no backup" : "backup of " + DAY.format(last) + " " + CLOCK.format(last));
    }

    private List<ServerStatus> serversIn(String set, String zone) {
        return status.servers().stream()
                .filter(server ->
                        server.replicaSet().equals(set) && zoneOf(server).equals(zone))
                .toList();
    }

    private static String zoneOf(ServerStatus server) {
        String zone = server.server().zone();
        return zone == null ? "no zone" : "zone " + zone;
    }

    private static Html server(ServerStatus server) {
        Duration lag = server.lag();
        String behind = switch (server.role()) {
            case "primary", "down" -> "";
            default -> lag == null ? "lag unknown" : "lag ≤ " + brief(lag);
        };
        return Html.of(
                "<div class=\"server\"><span class=\"tag %s\">%s</span><code>%s</code><small>%s</small></div>",
                server.role(), server.role(), server.server().address(), behind);
    }

    private static Html job(JobLine job) {
        Html progress = Html.NONE;
        if (job.state() == JobState.RUNNING || job.state() == JobState.STOPPED) {
            progress = Html.of(
                    "<progress max=\"%s\" value=\"%s\"></progress><small>%s · %s of %s%s</small>",
                    Math.max(1, job.totalBytes()),
                    job.doneBytes(),
                    job.phase(),
                    Units.formatSize(job.doneBytes()),
                    Units.formatSize(job.totalBytes()),
                    job.state() == JobState.STOPPED
                            ? " · shard-router jobs says why it stopped"
                            : " · " + brief(job.lag()) + " behind");
        }
        String wayBack = job.wayBack();
        if (wayBack != null) {
            progress = Html.of("<small>%s</small>", wayBack);
        }
        String state = job.state().word();
        return Html.of(
                "<li><p><b>%s</b><small>%s</small><span class=\"tag %s\">%s</span></p>%s</li>\n",
                job.title(), job.name(), state, state, progress);
    }

    private static Html step(Status.Step step) {
        return Html.of("<li><p><b>%s</b></p><small>%s</small></li>\n", step.action(), step.reason());
    }

    private static Html notices(String kind, List<String> texts) {
        return shortened(texts, text -> Html.of("<p class=\"notice %s\">%s</p>\n", kind, text));
    }

    private static <T> Html list(List<T> items, Function<T, Html> item, String none) {
        return items.isEmpty()
                ? Html.of("<p class=\"none\">%s</p>", none)
                : Html.of("<ul>%s</ul>", shortened(items, item));
    }

    private static <T> Html shortened(List<T> items, Function<T, Html> item) {
        int left = items.size() - LONGEST_LIST;
        return left <= 0
                ? Html.each(items, item)
                : Html.of("%s<p class=\"none\">and %s more</p>", Html.each(items.subList(0, LONGEST_LIST), item), left);
    }

    private static String brief(Duration time) {
        if (time.toSeconds() < 2) {
            return time.toMillis() + " ms";
        }
        return time.toMinutes() < 2 ? time.toSeconds() + " s" : time.toMinutes() + " min";
    }
}
