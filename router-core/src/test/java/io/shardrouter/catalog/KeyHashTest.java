package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Settings;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.KeyCollations;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hash is a stored format, and keys that a real MySQL calls equal must share it. */
class KeyHashTest {
    /** Cases, accents, expansions, contractions of some languages, ignorable characters and kinds of spaces. */
    private static final List<String> PIECES = List.of(
            "a", "A", "á", "ä", "å", "ae", "æ", "aa", "e", "é", "e\u0301", "s", "ss", "ß", "c", "h", "ch", "l", "ll",
            "l·", "·", "i", "I", "ı", "İ", "j", "ĳ", "u", "v", "ü", "ue", "y", "dz", "ǆ", "ž", "ñ", "n", "и", "й",
            "\u0306", "\u0301", "\u00ad", "\0", " ", " ", "\u00a0", "\u3000", "\t", "ﬁ", "f", "1", "①", "-", "あ", "ア",
            "ー", "가", "\u1100", "\u1161", "เ", "ก", "日", "😀", "😁", "\ufffd");

    private static TestDatabase database;
    private static Topology topology;
    private static WeightReader weights;
    private static Connection mysql;

    @BeforeAll
    static void connect() throws SQLException {
        database = TestDatabase.create();
        topology = new Topology(database.settings());
        weights = new WeightReader(new Reach(topology), "one");
        mysql = database.oracle();
        Sql.execute(mysql, "SET sql_mode = ''");
    }

    @AfterAll
    static void close() {
        topology.close();
        database.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 | e220a8397b1dcdaf
            1 | 910a2dec89025cc1
            42 | bdd732262feb6e95
            -1 | e4d971771b652c20
            9223372036854775807 | 2a67d7552e039ea7
            -9223372036854775808 | 481ec0a212a9f3db
            """)
    void integersArePinned(long key, String hash) {
        assertThat(KeyHasher.integer(64, false, false).forInsert(new Value.Int(key)))
                .hasValue(Long.parseUnsignedLong(hash, 16));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '' | c3817c016ba4ff30
            '61' | 5f29c2aadd9b8527
            '6100' | 5f29c2aadd9b8527
            '0061' | 754fd1742deefa1d
            '123e4567e89b12d3a456426614174000' | 0be3e8ad82857374
            """)
    void binaryKeysArePinned(String key, String hash) {
        assertThat(KeyHasher.binary(16, false)
                        .forInsert(new Value.Bytes(HexFormat.of().parseHex(key))))
                .hasValue(Long.parseUnsignedLong(hash, 16));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            utf8mb4_0900_ai_ci | '' | c3817c016ba4ff30
            utf8mb4_0900_ai_ci | 'José' | 41486f4d9c07eecf
            utf8mb4_0900_ai_ci | 'JOSE' | 41486f4d9c07eecf
            utf8mb4_0900_ai_ci | 'straße' | bc80c157992878d1
            utf8mb4_0900_ai_ci | '日本' | 5687a8ece6f98e58
            utf8mb4_0900_ai_ci | '😀' | aceae52fb4478384
            utf8mb4_0900_ai_ci | '123e4567-e89b-12d3-a456-426614174000' | 51cca08766935d81
            utf8mb4_0900_as_cs | 'José' | 41486f4d9c07eecf
            utf8mb4_0900_bin | 'José' | bdb0135e39d90d42
            utf8mb4_bin | 'José' | 12f83d4d17548c1b
            utf8mb4_general_ci | 'José' | edb37000a67867e5
            utf8mb4_unicode_ci | 'José' | 00b57b3e6a2c0552
            latin1_swedish_ci | 'José' | 765044119b7e2e8c
            """)
    void textIsPinned(String collation, String key, String hash) throws SQLException {
        KeyHasher hasher = KeyHasher.text(weights.weights(charsetOf(collation), collation), 36, true);
        assertThat(NotLoaded.loading(() -> hasher.forInsert(new Value.Text(key))))
                .hasValue(Long.parseUnsignedLong(hash, 16));
        assertThat(hasher.forInsert(Value.NULL)).hasValue(0);
    }

    static List<String> acceptedCollations() throws SQLException {
        return Sql.strings(mysql, "SELECT collation_name FROM information_schema.collations ORDER BY 1").stream()
                .filter(KeyCollations::accepts)
                .toList();
    }

    @Tag("soak")
    @ParameterizedTest
    @MethodSource("acceptedCollations")
    void equalTextHashesAlikeInEveryAcceptedCollation(String collation) throws SQLException {
        equalTextHashesAlike(collation);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "utf8mb4_0900_ai_ci",
                "utf8mb4_0900_as_ci",
                "utf8mb4_0900_as_cs",
                "utf8mb4_0900_bin",
                "utf8mb4_bin",
                "utf8mb4_general_ci",
                "utf8mb4_unicode_ci",
                "utf8mb4_unicode_520_ci",
                "utf8mb4_german2_ci",
                "utf8mb4_turkish_ci",
                "utf8mb3_general_ci",
                "utf16_bin",
                "latin1_swedish_ci",
                "ascii_general_ci"
            })
    void equalTextHashesAlike(String collation) throws SQLException {
        Random random = new Random(collation.hashCode());
        List<String> texts = new ArrayList<>();
        for (String first : PIECES) {
            texts.add(first);
            PIECES.forEach(second -> texts.add(first + second));
        }
        for (int i = 0; i < 200; i++) {
            texts.add(texts.get(random.nextInt(texts.size())) + texts.get(random.nextInt(texts.size())));
        }
        String type = random.nextBoolean() ? "CHAR(12)" : "VARCHAR(12)";
        KeyHasher hasher = store(
                type + " COLLATE " + collation, texts.stream().map(Quote::text).toList());
        Map<Integer, Long> byClass = new HashMap<>();
        int certain = 0;
        for (Stored row : stored(hasher)) {
            String text = texts.get(row.id());
            assertThat(byClass.computeIfAbsent(row.equalityClass(), it -> row.hash()))
                    .as(() -> "equals of " + Quote.text(text))
                    .isEqualTo(row.hash());
            OptionalLong predicted = NotLoaded.loading(() -> hasher.forInsert(new Value.Text(text)));
            if (predicted.isPresent()) {
                certain++;
                assertThat(predicted).as(() -> Quote.text(text)).hasValue(row.hash());
                assertThat(hasher.forLookup(new Value.Text(text))).isEqualTo(predicted);
            }
        }
        assertThat(certain).isGreaterThan(500);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TINYINT",
                "INT UNSIGNED",
                "INT(6) ZEROFILL",
                "BIGINT",
                "BIGINT UNSIGNED",
                "BINARY(4)",
                "VARBINARY(4)",
                "CHAR(4)",
                "VARCHAR(20) COLLATE latin1_swedish_ci"
            })
    void aLiteralOfAnyTypeFindsItsRowsOrAsksEveryShard(String type) throws SQLException {
        List<String> literals = new ArrayList<>(List.of(
                "NULL",
                "TRUE",
                "''",
                "'a'",
                "'a '",
                "'A'",
                "'a\\0'",
                "X'61'",
                "X'6100'",
                "X'E9'",
                "'é'",
                "'abcde'",
                "0x2A",
                "b'101010'",
                "'4.2e1'",
                "'42abc'",
                "_binary'42'",
                "N'42'",
                "_latin1 X'E9'"));
        for (String number : List.of(
                "0",
                "1",
                "42",
                "127",
                "128",
                "4294967295",
                "4294967296",
                "9007199254740992",
                "9007199254740993",
                "9223372036854775807",
                "9223372036854775808",
                "18446744073709551615",
                "18446744073709551616")) {
            for (String form : List.of("%s", "%s.0", "%s.4", "%s.5", "%se0", "'%s'", "' %s '", "'0%s.0'", "'-%s'")) {
                literals.add(form.formatted(number));
            }
        }
        KeyHasher hasher = store(type, literals);
        List<Stored> rows = stored(hasher);
        int certain = 0;
        for (int i = 0; i < literals.size(); i++) {
            String literal = literals.get(i);
            Tokens tokens = Lexer.lex("SELECT " + literal, SqlMode.DEFAULT);
            Expr expr = Nodes.all(Parser.parse(tokens), Expr.class).get(0);
            Value value = tokens.value(expr, Parameters.NONE);
            OptionalLong inserted = NotLoaded.loading(() -> hasher.forInsert(value));
            if (inserted.isPresent()) {
                assertThat(inserted)
                        .as("inserting %s", literal)
                        .hasValue(rows.get(i).hash());
            }
            OptionalLong sought = NotLoaded.loading(() -> hasher.forLookup(value));
            if (sought.isPresent()) {
                certain++;
                for (String hint : List.of("FORCE", "IGNORE")) {
                    String sql = "SELECT id FROM t " + hint + " INDEX (k) WHERE k <=> " + literal;
                    for (int id : Sql.list(mysql, sql, row -> row.getInt(1))) {
                        assertThat(sought)
                                .as("%s finds %s", literal, literals.get(id))
                                .hasValue(rows.get(id).hash());
                    }
                }
            }
        }
        assertThat(certain).isGreaterThan(40);
    }

    private record Stored(int id, int equalityClass, long hash) {}

    private static KeyHasher store(String type, List<String> literals) throws SQLException {
        Sql.execute(mysql, "DROP TABLE IF EXISTS t");
        Sql.execute(mysql, "CREATE TABLE t (id INT PRIMARY KEY, k " + type + ", KEY (k))");
        Sql.execute(
                mysql,
                IntStream.range(0, literals.size())
                        .mapToObj(i -> "(" + i + "," + literals.get(i) + ")")
                        .collect(Collectors.joining(",", "INSERT INTO t VALUES ", "")));
        TableDefinition table = Objects.requireNonNull(new TableReader(mysql, database.name()).read("t"));
        return ShardKeys.hasher(ShardKeys.require(table, "k"), weights);
    }

    private static List<Stored> stored(KeyHasher hasher) throws SQLException {
        return Sql.list(
                mysql,
                "SELECT id, RANK() OVER (ORDER BY k), " + hasher.storedForm("k") + " FROM t ORDER BY id",
                row -> new Stored(row.getInt(1), row.getInt(2), hasher.ofStored(row.getBytes(3))));
    }

    private static String charsetOf(String collation) {
        return collation.substring(0, collation.indexOf('_'));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "utf8mb4_0900_ai_ci",
                "utf8mb4_0900_as_cs",
                "utf8mb4_unicode_ci",
                "utf8mb4_czech_ci",
                "latin1_german2_ci",
                "latin2_czech_cs",
                "cp1250_czech_cs",
                "utf16_bin"
            })
    void entriesAreEqualJustWhereTheIndexSaysSo(String collation) throws SQLException {
        assertEntriesFollowTheIndex(collation);
    }

    @Tag("soak")
    @TestFactory
    Stream<DynamicTest> entriesFollowEveryCollation() throws SQLException {
        return Sql.strings(
                        mysql,
                        "SELECT collation_name FROM information_schema.collations WHERE collation_name <> 'binary'")
                .stream()
                .filter(KeyCollations::weighsExactly)
                .map(collation -> DynamicTest.dynamicTest(collation, () -> assertEntriesFollowTheIndex(collation)));
    }

    /** An upsert tells which earlier text a unique index takes each one for. */
    private static void assertEntriesFollowTheIndex(String collation) throws SQLException {
        Sql.execute(mysql, "DROP TABLE IF EXISTS texts, classes");
        String text = "VARCHAR(8) COLLATE " + collation;
        Sql.execute(mysql, "CREATE TABLE texts (k INT PRIMARY KEY, s " + text + ")");
        Sql.execute(mysql, "CREATE TABLE classes (k INT PRIMARY KEY, s " + text + ", members TEXT, UNIQUE (s))");
        Random random = new Random(collation.hashCode());
        List<String> texts = new ArrayList<>(PIECES);
        PIECES.forEach(piece ->
                texts.addAll(List.of(piece + " ", "a" + piece, piece + PIECES.get(random.nextInt(PIECES.size())))));
        Sql.update(
                mysql,
                "INSERT INTO texts VALUES "
                        + IntStream.range(0, texts.size())
                                .mapToObj(k -> "(" + k + ", ?)")
                                .collect(Collectors.joining(",")),
                texts.toArray());
        Sql.execute(
                mysql,
                "INSERT INTO classes SELECT k, s, k FROM texts ORDER BY k ON DUPLICATE KEY UPDATE members = CONCAT(members, ',', texts.k)");
        GlobalKey key = new GlobalKeys(
                        new TableReader(mysql, database.name()).read("classes"),
                        new Settings.TableRule("k", false),
                        Expressions.NONE)
                .with(List.of(), weights)
                .get(0);
        Entries entries = new Entries(key);
        List<byte[][]> rows =
                Sql.list(mysql, "SELECT " + String.join(", ", entries.items()) + " FROM texts ORDER BY k", row -> {
                    byte[][] values = new byte[entries.items().size()][];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = row.getBytes(i + 1);
                    }
                    return values;
                });
        Map<String, String> byEntry = new HashMap<>();
        for (int k = 0; k < rows.size(); k++) {
            byte[][] row = rows.get(k);
            byEntry.merge(
                    NotLoaded.loading(() -> entries.read(row, 0)).entrySql(),
                    Integer.toString(k),
                    (a, b) -> a + "," + b);
        }
        List<String> classes = Sql.strings(mysql, "SELECT members FROM classes");
        assertThat(Stream.concat(
                        byEntry.values().stream()
                                .filter(it -> !classes.contains(it))
                                .map(it -> "router: " + it),
                        classes.stream()
                                .filter(it -> !byEntry.containsValue(it))
                                .map(it -> "MySQL: " + it)))
                .isEmpty();
    }
}
