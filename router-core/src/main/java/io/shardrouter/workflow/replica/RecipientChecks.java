package io.shardrouter.workflow.replica;

import java.util.ArrayList;
import java.util.List;

/** Finds everything that speaks against a server's joining a set, before anything is changed. */
record RecipientChecks(ServerSurvey recipient, SetSurvey peers) {
    private static final List<String> LIKE_THE_PRIMARY = List.of(
            "gtid_mode",
            "enforce_gtid_consistency",
            "log_bin",
            "binlog_format",
            "log_replica_updates",
            "lower_case_table_names",
            "innodb_page_size");

    List<String> ofSettings() {
        List<String> problems = new ArrayList<>();
        ServerSurvey model = peers.model();
        if (!series(recipient).equals(series(model))) {
            problems.add("It runs MySQL %s, but %s runs %s. Install that version."
                    .formatted(recipient.variable("version"), model, model.variable("version")));
        }
        for (String name : LIKE_THE_PRIMARY) {
            if (!recipient.variable(name).equals(peers.primary().variable(name))) {
                problems.add("It has %s = %s. Give it the set's value, %s."
                        .formatted(
                                name, recipient.variable(name), peers.primary().variable(name)));
            }
        }
        if (recipient.variable("server_id").equals("0")) {
            problems.add("Its server_id is 0. Give it one that no other server has.");
        }
        for (ServerSurvey peer : peers.all()) {
            if (peer.variable("server_uuid").equals(recipient.variable("server_uuid"))) {
                problems.add(
                        "It has the server_uuid of %s. If it is another server, delete its auto.cnf and restart it."
                                .formatted(peer));
            } else if (peer.variable("server_id").equals(recipient.variable("server_id"))) {
                problems.add("It has server_id %s, as %s has. Give it one that no other server has."
                        .formatted(peer.variable("server_id"), peer));
            }
        }
        return problems;
    }

    /** For a server that was never in the set. */
    List<String> ofStranger() {
        List<String> problems = new ArrayList<>(ofData("Name an empty server"));
        if (!recipient.channels().isEmpty() || recipient.isInGroup() || recipient.replicas() > 0) {
            problems.add(
                    "It belongs to a replica set or a group already. Name a server that has neither a source nor replicas.");
        }
        return problems;
    }

    List<String> ofData(String remedy) {
        List<String> schemas = recipient.schemas();
        return schemas.isEmpty()
                ? List.of()
                : List.of("It holds data, in %s%s, which cloning would erase. %s."
                        .formatted(
                                String.join(", ", schemas.subList(0, Math.min(3, schemas.size()))),
                                schemas.size() > 3 ? " and more" : "",
                                remedy));
    }

    /** MySQL itself says which releases of one series can clone each other. */
    private static String series(ServerSurvey server) {
        return server.variable("version").replaceFirst("^(\\d+\\.\\d+).*", "$1");
    }
}
