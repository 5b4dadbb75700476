package io.shardrouter.local;

import java.util.ArrayList;
import java.util.List;

/**
 * Which servers a cluster has. It is fixed when the cluster is made, because the catalog remembers their addresses.
 *
 * @param replicas for each replica set, beside its primary
 * @param firstPort the other servers take the ports after it
 * @param zones dealt to the servers in turn, so that a set's servers differ and the primaries are spread too
 */
public record ClusterShape(int replicaSets, int replicas, int firstPort, List<String> zones, boolean groupReplication) {
    private static final int MAX_SERVERS = 64;
    private static final List<String> NAMES = List.of("one", "two", "three", "four", "five", "six", "seven", "eight");

    /** One server's place. Member 0 of a set starts as its primary. */
    public record Member(int set, int index, int port, String zone) {
        public String replicaSet() {
            return set < NAMES.size() ? NAMES.get(set) : "set" + (set + 1);
        }

        String folderName() {
            return replicaSet() + "-" + (index + 1);
        }
    }

    public ClusterShape {
        long servers = replicaSets * (replicas + 1L);
        if (replicaSets < 1 || replicas < 0 || servers > MAX_SERVERS) {
            throw new LocalException("A cluster has 1 or more replica sets, 0 or more replicas in each, and at most "
                    + MAX_SERVERS + " servers.");
        }
        if (firstPort < 1 || firstPort + servers - 1 > 65_535) {
            throw new LocalException(
                    "The " + servers + " ports from " + firstPort + " on must lie between 1 and 65535.");
        }
        if (zones.isEmpty() || !zones.stream().allMatch(zone -> zone.matches("[\\w.-]{1,64}"))) {
            throw new LocalException("Name the zones with letters, digits, _, . and -, such as a,b,c.");
        }
        if (groupReplication && (replicas < 2 || replicas > 8)) {
            throw new LocalException(
                    "A group needs three servers to survive the loss of one, and takes nine at most. Give it 2 to 8 replicas.");
        }
        zones = List.copyOf(zones);
    }

    public List<Member> members() {
        List<Member> members = new ArrayList<>();
        for (int set = 0; set < replicaSets; set++) {
            for (int index = 0; index <= replicas; index++) {
                members.add(
                        new Member(set, index, firstPort + members.size(), zones.get((set + index) % zones.size())));
            }
        }
        return members;
    }

    /** The options of {@code cluster up} that give this shape. */
    String asOptions() {
        return "--replica-sets %s --replicas %s --first-port %s --zones %s%s"
                .formatted(
                        replicaSets,
                        replicas,
                        firstPort,
                        String.join(",", zones),
                        groupReplication ? " --group-replication" : "");
    }
}
