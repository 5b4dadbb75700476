package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.Primaries;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A job that swaps tables without copying a row: a {@code DROP} or {@code TRUNCATE} that keeps the rows, or the return of
 * dropped tables. It is stored whole in its change of the journal, so any router can finish it, also where a promotion has
 * lost the catalog's records. Every step can be repeated.
 *
 * @param bytes of the tables, by InnoDB's statistics
 * @param undoes the job that it takes back, or 0
 */
public record DirectSwap(
        long job, Job.Kind kind, String command, long bytes, long undoes, Duration keep, List<Part> parts) {
    private static final String PARTS = "tables swapped";

    /** One of its tables. */
    public record Part(Rewrite rewrite, Attachments attachments) {}

    public List<JobSchemas> schemas(PhysicalNames names, Layout layout) {
        return parts.stream()
                .map(part -> new JobSchemas(names, job, part.rewrite(), layout))
                .toList();
    }

    public RuleEdits rules() {
        return new RuleEdits(parts.stream()
                .flatMap(part -> part.rewrite().rules().edits().stream())
                .toList());
    }

    public boolean involvesShards() {
        return parts.stream().anyMatch(part -> part.rewrite().involvesShards());
    }

    /** Enters the job as done, unless that has happened, and swaps its tables. */
    public void run(
            Connection catalog,
            PhysicalNames names,
            Layout layout,
            Primaries servers,
            String settings,
            Consumer<CrashPoint> crashPoints)
            throws SQLException {
        JobStore store = new JobStore(catalog, names);
        List<JobSchemas> all = schemas(names, layout);
        if (!store.has(job)) {
            if (kind.keepsRows()) {
                createLost(all, layout, servers);
            }
            Sql.transaction(catalog, () -> {
                store.addFinished(job, kind, command, bytes, undoes, keep);
                store.nameTables(job, rules().tables());
                return store.put(job, PARTS, storedParts());
            });
        }
        if (kind == Job.Kind.RESTORE) {
            takeKeptTables(all, servers);
        }
        for (int i = 0; i < parts.size(); i++) {
            new TableSwap(servers, all.get(i), parts.get(i).attachments(), crashPoints).run(settings);
        }
    }

    /** A promotion that has lost the job may have lost its schemas on home's set too. */
    private static void createLost(List<JobSchemas> all, Layout layout, Primaries servers) throws SQLException {
        String set = layout.home().replicaSet();
        for (JobSchemas schemas : all) {
            List<Location> lost = new ArrayList<>();
            for (Location location : schemas.rewrite().locations(layout)) {
                if (location.replicaSet().equals(set) && !schemas.areThere(servers.on(set), location)) {
                    lost.add(location);
                }
            }
            schemas.create(servers, lost);
        }
    }

    /** The kept tables become the shadows. */
    private static void takeKeptTables(List<JobSchemas> all, Primaries servers) throws SQLException {
        for (JobSchemas schemas : all) {
            String table = schemas.rewrite().after().name();
            servers.forEach(schemas.rewrite().locations(schemas.layout()), location -> {
                Connection primary = servers.on(location.replicaSet());
                String kept = Objects.requireNonNull(schemas.rewrite().kept().matching(location))
                        .schema();
                String shadow = schemas.shadowOf(location).schema();
                if (new TableReader(primary, kept).exists(table)) {
                    Sql.execute(primary, "ALTER SCHEMA " + Quote.name(kept) + " READ ONLY = 0");
                    Sql.execute(primary, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(shadow));
                    Sql.execute(
                            primary, "RENAME TABLE " + Quote.name(kept, table) + " TO " + Quote.name(shadow, table));
                }
            });
        }
    }

    /** It has a space, unlike the number that stands for a job which copies. */
    public String stored() {
        return StoredLists.of(List.of(
                Long.toString(job),
                kind.name(),
                command,
                Long.toString(bytes),
                Long.toString(undoes),
                keep.toString(),
                storedParts()));
    }

    private String storedParts() {
        return StoredLists.of(parts.stream()
                .map(part -> {
                    Map<String, String> values = new HashMap<>(part.rewrite().stored());
                    values.putAll(part.attachments().stored());
                    return StoredLists.ofRows(values.entrySet().stream()
                            .map(value -> List.of(value.getKey(), value.getValue()))
                            .toList());
                })
                .toList());
    }

    /** Null if the text is a job's number. */
    public static @Nullable DirectSwap of(String stored, ServerDefaults defaults) {
        List<String> items = StoredLists.items(stored);
        return items.isEmpty()
                ? null
                : new DirectSwap(
                        Long.parseLong(items.get(0)),
                        Job.Kind.valueOf(items.get(1)),
                        items.get(2),
                        Long.parseLong(items.get(3)),
                        Long.parseLong(items.get(4)),
                        Duration.parse(items.get(5)),
                        parts(items.get(6), defaults));
    }

    /** Those of a finished job, from its values. */
    public static List<Part> partsOf(Map<String, String> values, ServerDefaults defaults) {
        return parts(Objects.requireNonNull(values.get(PARTS)), defaults);
    }

    private static List<Part> parts(String stored, ServerDefaults defaults) {
        List<Part> parts = new ArrayList<>();
        for (String part : StoredLists.items(stored)) {
            Map<String, String> values =
                    StoredLists.rows(part).stream().collect(Collectors.toMap(pair -> pair.get(0), pair -> pair.get(1)));
            parts.add(new Part(Rewrite.of(values, defaults), Attachments.of(values)));
        }
        return parts;
    }
}
