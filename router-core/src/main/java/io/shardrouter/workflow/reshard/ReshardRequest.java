package io.shardrouter.workflow.reshard;

import io.shardrouter.job.Job;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.JobErrors;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a job is to do. Whatever is left open, it chooses. {@link Resharder#submit} judges whether it makes sense.
 *
 * @param parts the number of new shards; 0 for as many as the cuts or the places imply, or else two
 * @param cuts the first hash of each new shard but the first; empty to give each the same bytes
 * @param places the replica set of each new shard in the order of their ranges, or one for all; empty to go by room
 * @param undone the job that it takes back
 */
public record ReshardRequest(
        Kind kind,
        List<String> shards,
        int parts,
        List<Long> cuts,
        List<String> places,
        @Nullable String reason,
        @Nullable Job undone) {

    public static ReshardRequest split(String shard) {
        return new ReshardRequest(Kind.SPLIT, List.of(shard), 0, List.of(), List.of(), null, null);
    }

    /** Of neighbours, in any order. */
    public static ReshardRequest merge(List<String> shards) {
        return new ReshardRequest(Kind.MERGE, shards.stream().sorted().toList(), 0, List.of(), List.of(), null, null);
    }

    public static ReshardRequest move(String shard, String replicaSet) {
        return new ReshardRequest(Kind.MOVE, List.of(shard), 0, List.of(), List.of(replicaSet), null, null);
    }

    /** From the shards that now have the job's ranges, back to the ranges and replica sets of its sources. */
    static ReshardRequest reverse(Job job, ShardMap map) throws SQLException {
        List<String> shards = new ArrayList<>();
        for (Shard target : job.targets()) {
            Shard now = map.shardOf(target.range().first());
            if (!now.range().equals(target.range())) {
                throw JobErrors.failure(
                        "Cannot undo %s: its shard %s has been replaced by others, such as %s. Split, merge or move those instead."
                                .formatted(job.title(), target.name(), now.name()));
            }
            shards.add(now.name());
        }
        List<Shard> former = job.sources();
        Kind kind = former.size() > 1 ? Kind.SPLIT : shards.size() > 1 ? Kind.MERGE : Kind.MOVE;
        return new ReshardRequest(
                kind,
                shards,
                0,
                former.stream().skip(1).map(shard -> shard.range().first()).toList(),
                former.stream().map(Shard::replicaSet).toList(),
                null,
                job);
    }

    public ReshardRequest into(int count) {
        return new ReshardRequest(kind, shards, count, cuts, places, reason, undone);
    }

    public ReshardRequest at(List<Long> hashes) {
        return new ReshardRequest(
                kind,
                shards,
                parts,
                hashes.stream().sorted(Long::compareUnsigned).toList(),
                places,
                reason,
                undone);
    }

    public ReshardRequest to(List<String> replicaSets) {
        return new ReshardRequest(kind, shards, parts, cuts, List.copyOf(replicaSets), reason, undone);
    }

    public ReshardRequest because(String why) {
        return new ReshardRequest(kind, shards, parts, cuts, places, why, undone);
    }

    /** The number of new shards. */
    int count() {
        if (kind != Kind.SPLIT) {
            return 1;
        }
        return parts != 0 ? parts : cuts.isEmpty() ? Math.max(2, places.size()) : cuts.size() + 1;
    }

    /** Of the new shard with this index, if places are given. */
    String place(int index) {
        return places.get(places.size() == 1 ? 0 : index);
    }

    /** Whether the job does all that this insists on. */
    boolean isMetBy(Job job) {
        boolean sameSources = job.sources().size() == shards.size()
                && job.sources().stream().allMatch(source -> shards.contains(source.name()));
        boolean countIsGiven = parts != 0 || !cuts.isEmpty() || places.size() > 1;
        if (job.kind() != kind || !sameSources || (countIsGiven && job.targets().size() != count())) {
            return false;
        }
        for (int i = 0; i < job.targets().size(); i++) {
            if (!places.isEmpty() && !place(i).equals(job.targets().get(i).replicaSet())) {
                return false;
            }
        }
        return cuts.isEmpty()
                || cuts.equals(job.targets().stream()
                        .skip(1)
                        .map(target -> target.range().first())
                        .toList());
    }

    /** As words of the command line. */
    public String command() {
        if (undone != null) {
            return undone.undoCommand();
        }
        return kind.word() + " " + String.join(" ", shards)
                + (parts == 0 ? "" : " --into " + parts)
                + cuts.stream()
                        .map(cut -> " --at-hash " + HexFormat.of().toHexDigits(cut))
                        .collect(Collectors.joining())
                + (places.isEmpty() ? "" : " --to " + String.join(",", places));
    }
}
