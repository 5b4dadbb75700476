package io.shardrouter.local;

import io.shardrouter.local.ClusterShape.Member;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What one of a cluster's servers says of itself now.
 *
 * @param state {@code running}, {@code stopped} or {@code not answering}
 * @param role {@code primary} or {@code replica}, if it answers
 * @param bufferPool in bytes, if it answers
 * @param problem why it does not answer or does not replicate
 */
public record MemberStatus(
        Member member,
        String address,
        Path log,
        String state,
        @Nullable Long processId,
        @Nullable String role,
        @Nullable Long bufferPool,
        @Nullable String problem) {

    public boolean isHealthy() {
        return role != null && problem == null;
    }

    static MemberStatus of(Member member, LocalServer server) {
        String address = server.address();
        OptionalLong id = server.processId();
        if (id.isEmpty()) {
            return new MemberStatus(member, address, server.log(), "stopped", null, null, null, null);
        }
        try (Connection connection = server.connect(Duration.ofSeconds(5));
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT @@read_only, @@innodb_buffer_pool_size")) {
            row.next();
            boolean replica = row.getBoolean(1);
            long bufferPool = row.getLong(2);
            return new MemberStatus(
                    member,
                    address,
                    server.log(),
                    "running",
                    id.getAsLong(),
                    replica ? "replica" : "primary",
                    bufferPool,
                    replica ? replicationProblem(statement) : null);
        } catch (SQLException e) {
            String problem = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            return new MemberStatus(
                    member, address, server.log(), "not answering", id.getAsLong(), null, null, problem);
        }
    }

    private static @Nullable String replicationProblem(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery(ReplicationGroup.OWN_STATE)) {
            String state = row.next() ? row.getString(1) : null;
            if (state != null) {
                return state.equals("ONLINE") ? null : "its state in the group is " + state;
            }
        }
        try (ResultSet row = statement.executeQuery("SHOW REPLICA STATUS")) {
            if (!row.next()) {
                return "it is read-only and follows no server";
            }
            if ("Yes".equals(row.getString("Replica_IO_Running"))
                    && "Yes".equals(row.getString("Replica_SQL_Running"))) {
                return null;
            }
            String error = Objects.toString(row.getString("Last_SQL_Error"), "")
                    + Objects.toString(row.getString("Last_IO_Error"), "");
            return "it is not replicating" + (error.isEmpty() ? "" : ": " + error);
        }
    }
}
