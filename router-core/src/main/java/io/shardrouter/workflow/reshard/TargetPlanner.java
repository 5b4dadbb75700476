package io.shardrouter.workflow.reshard;

import io.shardrouter.job.Job;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Turns a request into the ranges and places of new shards, or names everything that stands in its way. */
record TargetPlanner(JobDatabase database, Layout layout, ReshardRequest request) {
    static final int MOST_PARTS = 64;
    private static final int MOST_SHARDS_NAMED = 20;

    /** A new shard that has no name yet. */
    record PlannedShard(KeyRange range, String replicaSet, long bytes) {}

    /** The lists are in the order of their ranges. {@code diskNeeds} are the bytes to be written, by replica set. */
    record Draft(List<JobStore.Part> sources, List<PlannedShard> pieces, Map<String, Long> diskNeeds) {}

    /** What is wrong with a request whatever the map looks like. */
    static List<String> malformed(ReshardRequest request) {
        List<String> problems = new ArrayList<>();
        int count = request.count();
        int sources = request.shards().size();
        if (request.kind() == Kind.MERGE && (sources < 2 || sources > MOST_PARTS || hasRepeats(request.shards()))) {
            problems.add("A merge takes from 2 to " + MOST_PARTS + " different shards.");
        }
        if (request.kind() == Kind.SPLIT && (count < 2 || count > MOST_PARTS)) {
            problems.add("A split makes from 2 to %d shards, not %d.".formatted(MOST_PARTS, count));
        } else if (!request.cuts().isEmpty() && request.cuts().size() != count - 1) {
            problems.add("%d shards need %d points to split at, not %d."
                    .formatted(count, count - 1, request.cuts().size()));
        }
        if (hasRepeats(request.cuts())) {
            problems.add("Two of the points to split at are the same. Give each once.");
        }
        if (request.places().size() > 1 && request.places().size() != count) {
            problems.add("It names %d replica sets for %d new shards. Name one for each, or one for all."
                    .formatted(request.places().size(), count));
        }
        return problems;
    }

    private static boolean hasRepeats(List<?> values) {
        return Set.copyOf(values).size() < values.size();
    }

    Draft draft() throws SQLException {
        List<String> problems = new ArrayList<>();
        List<Shard> sources = sources(problems);
        List<String> known = database.topology().replicaSets();
        for (String place : Set.copyOf(request.places())) {
            if (!known.contains(place)) {
                problems.add("There is no replica set %s. Choose among %s, or add it to replica-sets."
                        .formatted(place, String.join(", ", known)));
            }
        }
        if (!sources.isEmpty()) {
            problems.addAll(ofRanges(sources));
            List<String> places =
                    request.places().stream().filter(known::contains).toList();
            problems.addAll(new ReshardChecks(database).problems(layout, sources, places));
        }
        stopOn(problems);
        ReplicaSetLoads places = ReplicaSetLoads.measure(database, layout);
        List<PlannedShard> pieces =
                request.kind() == Kind.SPLIT ? split(sources.get(0), places) : whole(sources, places);
        if (request.places().isEmpty()) {
            stopOn(new ReshardChecks(database)
                    .ofTargets(pieces.stream().map(PlannedShard::replicaSet).toList()));
        }
        return new Draft(
                sources.stream()
                        .map(source -> new JobStore.Part(source, places.bytesOf(source)))
                        .toList(),
                pieces,
                diskNeeds(pieces, places));
    }

    /** An undo begins with what is left of the shards that it brings back. */
    private Map<String, Long> diskNeeds(List<PlannedShard> pieces, ReplicaSetLoads places) {
        Job undone = request.undone();
        Map<String, Long> needs = new HashMap<>();
        for (int i = 0; i < pieces.size(); i++) {
            long kept = undone == null ? 0 : places.bytesOf(undone.sources().get(i));
            needs.merge(pieces.get(i).replicaSet(), Math.max(0, pieces.get(i).bytes() - kept), Long::sum);
        }
        return needs;
    }

    private void stopOn(List<String> problems) throws SQLException {
        JobErrors.stopOn("Cannot " + request.command(), problems);
    }

    private List<Shard> sources(List<String> problems) {
        List<Shard> all = layout.shards().shards();
        for (String name : request.shards()) {
            if (all.stream().noneMatch(shard -> shard.name().equals(name))) {
                String others = all.size() > MOST_SHARDS_NAMED
                        ? "shard-router status lists them"
                        : all.stream().map(Shard::name).collect(Collectors.joining(", ", "The shards are ", ""));
                problems.add("There is no shard %s. %s.".formatted(name, others));
            }
        }
        return all.stream()
                .filter(shard -> request.shards().contains(shard.name()))
                .toList();
    }

    private List<String> ofRanges(List<Shard> sources) {
        List<String> problems = new ArrayList<>();
        for (int i = 1; i < sources.size(); i++) {
            Shard next = layout.shards().shardOf(sources.get(i - 1).range().last() + 1);
            if (!next.equals(sources.get(i))) {
                problems.add("%s and %s are not neighbours: %s lies between them. Merge only shards whose ranges touch."
                        .formatted(sources.get(i - 1).name(), sources.get(i).name(), next.name()));
            }
        }
        Shard source = sources.get(0);
        for (long cut : request.cuts()) {
            String hash = HexFormat.of().toHexDigits(cut);
            if (!source.range().contains(cut)) {
                problems.add("The point %s lies in %s, not in %s, which covers %s. Choose another."
                        .formatted(hash, layout.shards().shardOf(cut).name(), source.name(), source.range()));
            } else if (cut == source.range().first()) {
                problems.add("%s already begins at %s. Choose a later point.".formatted(source.name(), hash));
            }
        }
        return problems;
    }

    private List<PlannedShard> whole(List<Shard> sources, ReplicaSetLoads places) {
        KeyRange range = new KeyRange(
                sources.get(0).range().first(),
                sources.get(sources.size() - 1).range().last());
        String set = request.places().isEmpty()
                ? Collections.max(sources, Comparator.comparing(places::bytesOf))
                        .replicaSet()
                : request.place(0);
        return List.of(new PlannedShard(
                range, set, sources.stream().mapToLong(places::bytesOf).sum()));
    }

    private List<PlannedShard> split(Shard source, ReplicaSetLoads places) throws SQLException {
        boolean allGiven = !request.cuts().isEmpty() && !request.places().isEmpty();
        ByteSpread spread = allGiven ? new ByteSpread(source.range()) : KeySampler.weigh(database, source);
        if (!spread.allows(request.count())) {
            stopOn(List.of(
                    "%s covers only %s, which is too little for that.".formatted(source.name(), source.range())));
        }
        List<KeyRange> ranges = new ArrayList<>();
        long first = source.range().first();
        for (long cut : request.cuts().isEmpty() ? spread.cuts(request.count()) : request.cuts()) {
            ranges.add(new KeyRange(first, cut - 1));
            first = cut;
        }
        ranges.add(new KeyRange(first, source.range().last()));
        List<Long> bytes = ranges.stream()
                .map(range -> Math.round(spread.shareOf(range) * places.bytesOf(source)))
                .toList();
        List<String> chosen = places.spread(source, bytes);
        List<PlannedShard> pieces = new ArrayList<>();
        for (int i = 0; i < ranges.size(); i++) {
            pieces.add(new PlannedShard(
                    ranges.get(i), request.places().isEmpty() ? chosen.get(i) : request.place(i), bytes.get(i)));
        }
        return pieces;
    }
}
