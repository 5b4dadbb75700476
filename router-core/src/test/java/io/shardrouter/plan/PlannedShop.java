package io.shardrouter.plan;

import com.mysql.cj.jdbc.result.ResultSetMetaData;
import com.mysql.cj.result.Field;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.SessionFacts;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Descriptions;
import io.shardrouter.schema.CollationWeights;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Shop;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The {@link Shop} on four shards, as far as planning can see it, without a server. What MySQL would be asked is read
 * from a file; {@link #FLAG} asks a real one, and rewrites that file on {@link #close}.
 */
public final class PlannedShop implements Descriptions, AutoCloseable {
    static final String FLAG = "-Dplans.rewrite=true";
    static final boolean REWRITE = Boolean.getBoolean("plans.rewrite");
    static final Path RESOURCES = Path.of("src/test/resources/io/shardrouter/plan");

    private static final String NAME = "shop";
    private static final int ANY_DECIMALS = 31;
    private static final String MORE_RULES = """
              kinds: {shard-key: id}
              parents: {shard-key: id}
              children: {shard-key: k}
              numbered: {shard-key: k}
              tickets: {shard-key: id}
              everywhere: {type: broadcast}
              keyless: {type: broadcast}
              counted: {type: broadcast}
              members: {shard-key: id, global-indexes: [city]}
              posts: {shard-key: member_id}
              logins: {shard-key: k}
              stock: {shard-key: store}
              sales: {shard-key: store}
            """;
    private static final List<String> MORE_TABLES = List.of(
            """
            CREATE TABLE kinds (id INT PRIMARY KEY, other INT NOT NULL, bits BIT(8), yr YEAR, raw VARBINARY(9),
                padded VARCHAR(9) COLLATE utf8mb4_general_ci, body TEXT, FULLTEXT (body))""",
            "CREATE TABLE parents (id INT PRIMARY KEY, k INT NOT NULL, v INT)",
            "CREATE TABLE children (id INT, k INT, v INT, PRIMARY KEY (k, id))",
            "CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL, v INT)",
            "CREATE TABLE tickets LIKE numbered",
            "CREATE TABLE counted LIKE numbered",
            "CREATE TABLE everywhere LIKE parents",
            "CREATE TABLE lone LIKE parents",
            "CREATE TABLE keyless (id INT, k INT, v INT)",
            """
            CREATE TABLE members (id INT PRIMARY KEY, email VARCHAR(40) UNIQUE, org INT, badge INT, city INT, age INT, n INT,
              UNIQUE seat (org, badge), KEY city (city, age))""",
            "CREATE TABLE posts (member_id INT, id INT, n INT, PRIMARY KEY (member_id, id))",
            "CREATE TABLE logins (k INT PRIMARY KEY, email VARCHAR(40), city INT)",
            "CREATE TABLE stock (store INT, item INT, PRIMARY KEY (store, item))",
            "CREATE TABLE sales (store INT, supplier INT, item INT, FOREIGN KEY (supplier, item) REFERENCES stock (store, item))");

    private final StoredAnswers answers;
    private final Layout layout;
    private TestDatabase database;
    private Connection mysql;

    /** The file of answers is named from this package's resources, without {@code .answers.yml}. */
    public PlannedShop(String name) throws IOException {
        answers = new StoredAnswers(RESOURCES.resolve(name + ".answers.yml"));
        Map<String, TableRule> rules = Configs.of(
                        "database: shop\nreplica-sets: {one: {servers: [{address: unused}]}}\n" + Shop.RULES
                                + MORE_RULES)
                .tables();
        List<KeyRange> ranges = KeyRange.ALL.divide(4);
        layout = new Layout(
                new Schema(
                        NAME,
                        1,
                        new ServerDefaults("8.4.2", "utf8mb4", "utf8mb4_0900_ai_ci", false),
                        rules,
                        table -> table(table, rules.get(table))),
                new ShardMap(
                        1,
                        IntStream.range(0, ranges.size())
                                .mapToObj(
                                        i -> new Shard("s" + i, ranges.get(i), i < 2 ? "one" : "two", NAME + "__s" + i))
                                .toList()),
                new Location.Home("one", NAME));
    }

    public Bindings bind(String sql, SessionFacts session) {
        return new Bindings(Lexer.lex(sql, SqlMode.DEFAULT), Parameters.NONE, session, layout);
    }

    /** The shop has none, so this fails for any name that planning asks for. */
    public Table temporaryTable(String name) {
        return Objects.requireNonNull(layout.schema().table(name), name);
    }

    @Override
    public List<Column> of(String sql) {
        return answers.get(sql, Column.class, () -> {
            Connection connection = mysql();
            try (PreparedStatement query = connection.prepareStatement(sql.replaceAll("\\bshop\\b", database.name()))) {
                return query.getMetaData() == null
                        ? List.of()
                        : Arrays.stream(query.getMetaData()
                                        .unwrap(ResultSetMetaData.class)
                                        .getFields())
                                .map(this::column)
                                .toList();
            }
        });
    }

    private Column column(Field field) {
        return new Column(
                field.getDatabaseName() == null ? "" : NAME,
                Objects.toString(field.getTableName(), ""),
                Objects.toString(field.getOriginalTableName(), ""),
                field.getName().replace(database.name(), NAME),
                Objects.toString(field.getOriginalName(), ""),
                field.getCollationIndex(),
                field.getLength(),
                field.getMysqlTypeId(),
                Short.toUnsignedInt(field.getFlags()),
                // Connector/J gives 0 for "any", and the shop has no approximate number with fixed decimals.
                ColumnTypes.isApproximateNumber(field.getMysqlTypeId()) ? ANY_DECIMALS : field.getDecimals());
    }

    private Table table(String name, TableRule rule) throws SQLException {
        List<TableDefinition> found = answers.get("table " + name, TableDefinition.class, () -> {
            TableDefinition read = new TableReader(mysql(), database.name()).read(name);
            return read == null ? List.of() : List.of(read);
        });
        if (found.isEmpty()) {
            return null;
        }
        KeyHasher hasher = rule == null || rule.shardKey() == null
                ? null
                : ShardKeys.hasher(ShardKeys.require(found.get(0), rule.shardKey()), this::weights);
        if (rule == null) {
            return new Table(found.get(0), rule, hasher);
        }
        GlobalKeys keys = new GlobalKeys(found.get(0), rule, Expressions.NONE);
        List<GlobalIndex> built = keys.with(List.of(), this::weights).stream()
                .filter(GlobalKey::wantsIndex)
                .map(key -> new GlobalIndex(
                        "entries_" + key.name(), name, key.name(), key.signature(), GlobalIndex.State.PUBLIC))
                .toList();
        return new Table(found.get(0), rule, hasher, Expressions.NONE, keys.with(built, this::weights));
    }

    private CollationWeights weights(String charset, String collation) throws SQLException {
        return new CollationWeights(
                charset,
                collation,
                first -> answers
                        .get("weights of %s from %d".formatted(collation, first), String.class, () -> {
                            List<String> page = new ArrayList<>();
                            for (int point = first; point < first + CollationWeights.PAGE_SIZE; point++) {
                                page.addAll(Jdbc.column(
                                        mysql(),
                                        "SELECT HEX(WEIGHT_STRING(CONVERT(_utf32 0x%08x USING %s) COLLATE %s))"
                                                .formatted(point, charset, collation)));
                            }
                            return page;
                        })
                        .stream()
                        .map(HexFormat.of()::parseHex)
                        .toList());
    }

    private Connection mysql() throws SQLException {
        if (mysql == null) {
            database = TestDatabase.create();
            mysql = DriverManager.getConnection(
                    "jdbc:mysql://%s/%s?sslMode=DISABLED&useServerPrepStmts=true&emulateUnsupportedPstmts=false"
                            .formatted(TestServers.oracle(), database.name()),
                    "root",
                    "");
            Shop.load(mysql);
            Jdbc.run(mysql, MORE_TABLES.toArray(String[]::new));
        }
        return mysql;
    }

    @Override
    public void close() throws SQLException {
        if (mysql != null) {
            answers.save();
            mysql.close();
            database.close();
        }
    }
}
