package io.shardrouter.benchmarks.system;

import static io.shardrouter.benchmarks.system.Dice.row;

import io.shardrouter.catalog.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The tables, cardinalities and distributions of the TPC's benchmark H. Comments, addresses and most words of the parts'
 * names are random letters, with the words that queries look for as frequent as the specification makes them.
 */
final class TpcHData {
    static final String TABLES = """
            tables:
              orders: {shard-key: o_orderkey}
              lineitem: {shard-key: l_orderkey}
              part: {shard-key: p_partkey}
              partsupp: {shard-key: ps_partkey}
              customer: {shard-key: c_custkey}
              supplier: {shard-key: s_suppkey}
              nation: {type: broadcast}
              region: {type: broadcast}
            """;

    /** With an index for each foreign key, as the specification allows. */
    private static final String SCHEMA = """
            CREATE TABLE region (r_regionkey INT PRIMARY KEY, r_name CHAR(25) NOT NULL, r_comment VARCHAR(152));
            CREATE TABLE nation (
              n_nationkey INT PRIMARY KEY, n_name CHAR(25) NOT NULL, n_regionkey INT NOT NULL, n_comment VARCHAR(152),
              KEY (n_regionkey));
            CREATE TABLE supplier (
              s_suppkey INT PRIMARY KEY, s_name CHAR(25) NOT NULL, s_address VARCHAR(40) NOT NULL,
              s_nationkey INT NOT NULL, s_phone CHAR(15) NOT NULL, s_acctbal DECIMAL(15, 2) NOT NULL,
              s_comment VARCHAR(101) NOT NULL, KEY (s_nationkey));
            CREATE TABLE customer (
              c_custkey INT PRIMARY KEY, c_name VARCHAR(25) NOT NULL, c_address VARCHAR(40) NOT NULL,
              c_nationkey INT NOT NULL, c_phone CHAR(15) NOT NULL, c_acctbal DECIMAL(15, 2) NOT NULL,
              c_mktsegment CHAR(10) NOT NULL, c_comment VARCHAR(117) NOT NULL, KEY (c_nationkey));
            CREATE TABLE part (
              p_partkey INT PRIMARY KEY, p_name VARCHAR(55) NOT NULL, p_mfgr CHAR(25) NOT NULL,
              p_brand CHAR(10) NOT NULL, p_type VARCHAR(25) NOT NULL, p_size INT NOT NULL,
              p_container CHAR(10) NOT NULL, p_retailprice DECIMAL(15, 2) NOT NULL, p_comment VARCHAR(23) NOT NULL);
            CREATE TABLE partsupp (
              ps_partkey INT, ps_suppkey INT, ps_availqty INT NOT NULL, ps_supplycost DECIMAL(15, 2) NOT NULL,
              ps_comment VARCHAR(199) NOT NULL, PRIMARY KEY (ps_partkey, ps_suppkey), KEY (ps_suppkey));
            CREATE TABLE orders (
              o_orderkey INT PRIMARY KEY, o_custkey INT NOT NULL, o_orderstatus CHAR(1) NOT NULL,
              o_totalprice DECIMAL(15, 2) NOT NULL, o_orderdate DATE NOT NULL, o_orderpriority CHAR(15) NOT NULL,
              o_clerk CHAR(15) NOT NULL, o_shippriority INT NOT NULL, o_comment VARCHAR(79) NOT NULL, KEY (o_custkey));
            CREATE TABLE lineitem (
              l_orderkey INT, l_partkey INT NOT NULL, l_suppkey INT NOT NULL, l_linenumber INT,
              l_quantity DECIMAL(15, 2) NOT NULL, l_extendedprice DECIMAL(15, 2) NOT NULL,
              l_discount DECIMAL(15, 2) NOT NULL, l_tax DECIMAL(15, 2) NOT NULL, l_returnflag CHAR(1) NOT NULL,
              l_linestatus CHAR(1) NOT NULL, l_shipdate DATE NOT NULL, l_commitdate DATE NOT NULL,
              l_receiptdate DATE NOT NULL, l_shipinstruct CHAR(25) NOT NULL, l_shipmode CHAR(10) NOT NULL,
              l_comment VARCHAR(44) NOT NULL, PRIMARY KEY (l_orderkey, l_linenumber),
              KEY (l_partkey, l_suppkey), KEY (l_suppkey));
            """;

    private static final List<String> REGIONS = list("AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST");
    private static final List<String> NATIONS = list("""
            ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,IRAN,IRAQ,JAPAN,JORDAN,KENYA,\
            MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES""");
    private static final String REGION_OF_NATION = "0111403322442400012342331";
    private static final List<String> SEGMENTS = list("AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY");
    private static final List<String> GRADES = list("ECONOMY,LARGE,MEDIUM,PROMO,SMALL,STANDARD");
    private static final List<String> FINISHES = list("ANODIZED,BRUSHED,BURNISHED,PLATED,POLISHED");
    private static final List<String> METALS = list("BRASS,COPPER,NICKEL,STEEL,TIN");
    private static final List<String> SIZES = list("JUMBO,LG,MED,SM,WRAP");
    private static final List<String> CONTAINERS = list("BAG,BOX,CAN,CASE,DRUM,JAR,PACK,PKG");
    private static final List<String> PRIORITIES = list("1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW");
    private static final List<String> INSTRUCTIONS = list("COLLECT COD,DELIVER IN PERSON,NONE,TAKE BACK RETURN");
    private static final List<String> MODES = list("AIR,FOB,MAIL,RAIL,REG AIR,SHIP,TRUCK");
    private static final int COLOURS = 92;
    private static final int SUPPLIERS_A_PART = 4;
    private static final LocalDate FIRST_DAY = LocalDate.of(1992, 1, 1);
    private static final LocalDate TODAY = LocalDate.of(1995, 6, 17);

    /** The last order lies 151 days before the end of 1998. */
    private static final int DAYS_WITH_ORDERS = 2406;

    private static final int ORDERS_AT_ONCE = 5000;

    private final Dice dice = new Dice(1);
    private final Connection connection;
    private final int suppliers;
    private final int customers;
    private final int parts;

    private TpcHData(Connection connection, int suppliers) {
        this.connection = connection;
        this.suppliers = suppliers;
        this.customers = 15 * suppliers;
        this.parts = 20 * suppliers;
    }

    /** The scale factor 1 has 10,000 suppliers. The rows are the same each time. */
    static void create(Connection connection, int suppliers) throws SQLException {
        Data.script(connection, SCHEMA);
        TpcHData data = new TpcHData(connection, suppliers);
        data.fillPartners();
        data.fillParts();
        for (int first = 0, orders = 10 * data.customers; first < orders; first += ORDERS_AT_ONCE) {
            data.fillOrders(first, Math.min(ORDERS_AT_ONCE, orders - first));
        }
        Sql.execute(connection, "ANALYZE TABLE region, nation, supplier, customer, part, partsupp, orders, lineitem");
    }

    private static List<String> list(String words) {
        return List.of(words.split(",", -1));
    }

    private void fillPartners() throws SQLException {
        Data.insert(connection, "region", 0, REGIONS.size(), key -> row(key, REGIONS.get(key), dice.letters(31, 115)));
        Data.insert(
                connection,
                "nation",
                0,
                NATIONS.size(),
                key -> row(key, NATIONS.get(key), REGION_OF_NATION.charAt(key) - '0', dice.letters(31, 114)));
        Data.insert(
                connection,
                "supplier",
                1,
                suppliers,
                key -> partner("Supplier", key) + ","
                        + row(
                                key % 2000 == 7
                                        ? dice.lettersWith(25, 100, "Customer", "Complaints")
                                        : dice.letters(25, 100)));
        Data.insert(
                connection,
                "customer",
                1,
                customers,
                key -> partner("Customer", key) + "," + row(dice.oneOf(SEGMENTS), dice.letters(29, 116)));
    }

    private String partner(String kind, int key) {
        int nation = dice.between(0, NATIONS.size() - 1);
        String phone = (nation + 10) + "-" + dice.between(100, 999) + "-" + dice.between(100, 999) + "-"
                + dice.between(1000, 9999);
        return row(key, numbered(kind, key), dice.letters(10, 40), nation, phone, dice.hundredths(-99_999, 999_999));
    }

    private static String numbered(String kind, int number) {
        return kind + "#" + Integer.toString(1_000_000_000 + number).substring(1);
    }

    private void fillParts() throws SQLException {
        List<String> colours = Stream.concat(Stream.of("forest", "green"), Stream.generate(() -> dice.letters(4, 9)))
                .limit(COLOURS)
                .toList();
        Data.insert(connection, "part", 1, parts, key -> {
            int maker = dice.between(1, 5);
            return row(
                    key,
                    Stream.generate(() -> dice.oneOf(colours))
                            .distinct()
                            .limit(5)
                            .collect(Collectors.joining(" ")),
                    "Manufacturer#" + maker,
                    "Brand#" + maker + dice.between(1, 5),
                    dice.oneOf(GRADES) + " " + dice.oneOf(FINISHES) + " " + dice.oneOf(METALS),
                    dice.between(1, 50),
                    dice.oneOf(SIZES) + " " + dice.oneOf(CONTAINERS),
                    BigDecimal.valueOf(centsOf(key), 2),
                    dice.letters(5, 22));
        });
        Data.insert(connection, "partsupp", 0, SUPPLIERS_A_PART * parts, number -> {
            int part = 1 + number / SUPPLIERS_A_PART;
            return row(
                    part,
                    supplierOf(part, number % SUPPLIERS_A_PART),
                    dice.between(1, 9999),
                    dice.hundredths(100, 100_000),
                    dice.letters(49, 198));
        });
    }

    private static long centsOf(int part) {
        return 90_000 + part / 10 % 20_001 + 100L * (part % 1000);
    }

    /** The specification's step can come round to the same supplier where there are fewer than 240. */
    private int supplierOf(int part, int choice) {
        int quarter = suppliers / SUPPLIERS_A_PART;
        int step = quarter + (part - 1) / suppliers % Math.max(1, quarter / 3);
        return (part + choice * step) % suppliers + 1;
    }

    private void fillOrders(int first, int count) throws SQLException {
        List<String> lines = new ArrayList<>();
        Data.insert(connection, "orders", first, count, number -> order(number, lines));
        Data.insert(connection, "lineitem", 0, lines.size(), lines::get);
    }

    /** Only the first 8 of every 32 keys are used, and every third customer has no order. */
    private String order(int number, List<String> lines) {
        int key = number / 8 * 32 + number % 8 + 1;
        int customer = 3 * dice.between(0, customers / 3 - 1) + dice.between(1, 2);
        LocalDate ordered = FIRST_DAY.plusDays(dice.between(0, DAYS_WITH_ORDERS - 1));
        int count = dice.between(1, 7);
        int open = 0;
        long total = 0;
        for (int line = 1; line <= count; line++) {
            int part = dice.between(1, parts);
            int quantity = dice.between(1, 50);
            int discount = dice.between(0, 10);
            int tax = dice.between(0, 8);
            long cents = quantity * centsOf(part);
            LocalDate shipped = ordered.plusDays(dice.between(1, 121));
            LocalDate received = shipped.plusDays(dice.between(1, 30));
            open += shipped.isAfter(TODAY) ? 1 : 0;
            total += cents * (100 - discount) * (100 + tax) / 10_000;
            lines.add(row(
                    key,
                    part,
                    supplierOf(part, dice.between(0, SUPPLIERS_A_PART - 1)),
                    line,
                    quantity,
                    BigDecimal.valueOf(cents, 2),
                    BigDecimal.valueOf(discount, 2),
                    BigDecimal.valueOf(tax, 2),
                    received.isAfter(TODAY) ? "N" : dice.percent(50) ? "R" : "A",
                    shipped.isAfter(TODAY) ? "O" : "F",
                    shipped,
                    ordered.plusDays(dice.between(30, 90)),
                    received,
                    dice.oneOf(INSTRUCTIONS),
                    dice.oneOf(MODES),
                    dice.letters(10, 43)));
        }
        return row(
                key,
                customer,
                open == 0 ? "F" : open == count ? "O" : "P",
                BigDecimal.valueOf(total, 2),
                ordered,
                dice.oneOf(PRIORITIES),
                numbered("Clerk", dice.between(1, Math.max(1, suppliers / 10))),
                0,
                dice.percent(1) ? dice.lettersWith(19, 78, "special", "requests") : dice.letters(19, 78));
    }
}
