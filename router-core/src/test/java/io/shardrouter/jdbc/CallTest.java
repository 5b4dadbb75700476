package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.attempt;
import static io.shardrouter.jdbc.Twins.rows;
import static io.shardrouter.jdbc.Twins.run;
import static io.shardrouter.jdbc.Twins.table;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.JDBCType;
import java.sql.ParameterMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CallTest {
    @RegisterExtension
    static final Twins TWINS = new Twins(
            "",
            "CREATE TABLE notes (id INT PRIMARY KEY)",
            """
            CREATE PROCEDURE tally(step INT, INOUT total DECIMAL(8, 2), OUT label VARCHAR(20), OUT day DATE, OUT nothing INT)
            BEGIN
              SET total = total + step, label = CONCAT('é ', step), day = '2024-02-29';
              SELECT step AS first;
              SELECT 1 UNION SELECT 2;
            END""",
            "CREATE PROCEDURE note(id INT) INSERT INTO notes VALUES (id)",
            "CREATE PROCEDURE fail() SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'",
            "CREATE FUNCTION twice(n INT) RETURNS BIGINT DETERMINISTIC RETURN 2 * n");

    @Test
    void givesResultsAndOutputParameters() throws Exception {
        TWINS.assertSame(connection -> {
            List<Object> seen = new ArrayList<>();
            try (CallableStatement call = connection.prepareCall("{call tally(?, ?, ?, ?, ?)}")) {
                call.setInt("step", 3);
                call.setBigDecimal(2, new BigDecimal("1.25"));
                call.registerOutParameter(2, Types.DECIMAL);
                call.registerOutParameter("label", Types.VARCHAR);
                call.registerOutParameter(4, JDBCType.DATE);
                call.registerOutParameter(5, Types.INTEGER);
                for (boolean rows = call.execute(); rows; rows = call.getMoreResults()) {
                    seen.add(call.getResultSet().getStatement().equals(call));
                    seen.add(table(call.getResultSet()));
                }
                seen.addAll(
                        List.of(call.getBigDecimal(2), call.getObject(2), call.getString("label"), call.getDate(4)));
                seen.addAll(List.of(call.getObject(4), call.getInt(5), call.wasNull(), attempt(() -> call.getInt(1))));
                ParameterMetaData parameters = call.getParameterMetaData();
                for (int i = 1; i <= parameters.getParameterCount(); i++) {
                    seen.add(List.of(parameters.getParameterMode(i), parameters.getParameterType(i)));
                }
            }
            return seen;
        });
    }

    @Test
    void mixesLiteralsAndMarkers() throws SQLException {
        try (Connection connection = TWINS.routed();
                CallableStatement call = connection.prepareCall("CALL tally(7, @total, ?, @day, @nothing)")) {
            run(connection, "SET @total = 1");
            call.execute();
            assertThat(call.getString(1)).isEqualTo("é 7");
            assertThat(rows(connection, "SELECT @total, @day")).containsExactly(List.of("8.00", "2024-02-29"));
        }
    }

    @Test
    void callsAFunction() throws Exception {
        TWINS.assertSame(connection -> {
            try (CallableStatement call = connection.prepareCall("{? = call twice(?)}")) {
                call.registerOutParameter(1, Types.BIGINT);
                call.setInt(2, 21);
                return List.of(call.execute(), call.getLong(1), call.getObject(1));
            }
        });
    }

    @Test
    void batchesCallsInATransaction() throws Exception {
        TWINS.assertSame(connection -> {
            connection.setAutoCommit(false);
            try (CallableStatement call = connection.prepareCall("{call note(?)}")) {
                for (int id = 1; id <= 3; id++) {
                    call.setInt(1, id);
                    call.addBatch();
                }
                List<Object> seen = new ArrayList<>(List.of(attempt(call::executeBatch)));
                seen.add(rows(connection, "SELECT id FROM notes ORDER BY id"));
                connection.rollback();
                seen.add(rows(connection, "SELECT id FROM notes"));
                return seen;
            }
        });
    }

    @Test
    void raisesARoutinesError() throws Exception {
        Object failure = TWINS.assertSame(connection -> {
            try (CallableStatement call = connection.prepareCall("{call fail}")) {
                return attempt(call::execute);
            }
        });
        assertThat(failure).isEqualTo(new Twins.Failed(SQLException.class, "45000", 1644));
    }
}
