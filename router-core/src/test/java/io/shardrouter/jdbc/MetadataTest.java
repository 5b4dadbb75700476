package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.attempt;
import static io.shardrouter.jdbc.Twins.run;
import static io.shardrouter.jdbc.Twins.table;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MetadataTest {
    private static final Set<String> OURS = Set.of("getURL", "getConnection", "getCatalogs");

    @RegisterExtension
    static final Twins TWINS = new Twins(
            "tables: {owners: {shard-key: id}, pets: {shard-key: owner_id}}",
            "CREATE TABLE owners (id BIGINT PRIMARY KEY, name VARCHAR(20) NOT NULL DEFAULT 'x' COMMENT 'c', KEY (name))",
            "CREATE TABLE pets (id BIGINT AUTO_INCREMENT PRIMARY KEY, owner_id BIGINT, born DATETIME(3),"
                    + " CONSTRAINT owner FOREIGN KEY (owner_id) REFERENCES owners (id) ON DELETE CASCADE)",
            "CREATE TABLE notes (id INT PRIMARY KEY, body TEXT)");

    @Test
    void answersEveryPlainQuestionAsConnectorJDoes() throws Exception {
        TWINS.assertSame(connection -> {
            DatabaseMetaData metadata = connection.getMetaData();
            Map<String, Object> answers = new TreeMap<>();
            for (Method method : DatabaseMetaData.class.getMethods()) {
                if (method.getParameterCount() == 0 && !OURS.contains(method.getName())) {
                    answers.put(method.getName(), attempt(() -> method.invoke(metadata)));
                }
            }
            return answers;
        });
    }

    @Test
    void describesTablesAsConnectorJDoes() throws Exception {
        TWINS.assertSame(connection -> {
            DatabaseMetaData metadata = connection.getMetaData();
            String catalog = connection.getCatalog();
            return List.of(
                    table(metadata.getTables(catalog, null, "%", new String[] {"TABLE"})),
                    table(metadata.getColumns(catalog, null, "%", "%")),
                    table(metadata.getPrimaryKeys(catalog, null, "pets")),
                    table(metadata.getImportedKeys(catalog, null, "pets")),
                    table(metadata.getExportedKeys(catalog, null, "owners")),
                    table(metadata.getIndexInfo(catalog, null, "owners", false, true)),
                    table(metadata.getBestRowIdentifier(catalog, null, "pets", 0, true)));
        });
    }

    @Test
    void namesNoOtherSchema() throws SQLException {
        String name = TWINS.database().name();
        try (Connection connection = TWINS.routed()) {
            DatabaseMetaData metadata = connection.getMetaData();
            assertThat(table(metadata.getSchemas())).isEmpty();
            assertThat(table(metadata.getCatalogs())).containsExactly(List.of("information_schema"), List.of(name));
            assertThat(table(metadata.getTables(null, null, "pets", null)))
                    .singleElement()
                    .satisfies(row -> assertThat(row).startsWith(name));
            assertThat(table(metadata.getTables(name + "__catalog", null, "%", null)))
                    .isEmpty();
            assertThat(metadata.getConnection()).isSameAs(connection);
        }
    }

    @Test
    void describesAPreparedStatementBeforeItRuns() throws Exception {
        TWINS.assertSame(connection -> {
            try (PreparedStatement query = connection.prepareStatement(
                            "SELECT o.name AS who, p.born FROM owners o JOIN pets p ON p.owner_id = o.id WHERE o.id = ?");
                    PreparedStatement delete = connection.prepareStatement("DELETE FROM pets WHERE id = ?")) {
                ResultSetMetaData columns = query.getMetaData();
                return Arrays.asList(
                        columns.getColumnLabel(1),
                        columns.getColumnName(1),
                        columns.getCatalogName(1),
                        columns.getTableName(2),
                        columns.getColumnTypeName(2),
                        query.getParameterMetaData().getParameterCount(),
                        delete.getMetaData());
            }
        });
    }

    @Test
    void answersWhileTransactionsHoldEveryConnection() throws Exception {
        try (ShardRouterDataSource router = TWINS.open("{max-size: 1}");
                Connection connection = router.getConnection();
                PreparedStatement query = connection.prepareStatement("SELECT body FROM notes")) {
            connection.setAutoCommit(false);
            run(connection, "INSERT INTO notes VALUES (1, '')");
            assertThat(table(connection.getMetaData().getPrimaryKeys(null, null, "notes")))
                    .hasSize(1);
            assertThat(query.getMetaData().getColumnCount()).isOne();
        }
    }
}
