package io.shardrouter.benchmarks.system;

import io.shardrouter.catalog.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One client of {@link TpcCData}, with its warehouse and the five transactions of the TPC's benchmark C. Each row of an order
 * has its own statements. Stock is locked in the order of its key, so that clients do not deadlock.
 */
final class TpcCTerminal {
    /** What a transaction came to. */
    enum Done {
        NEW_ORDER,
        UNKNOWN_ITEM,
        PAYMENT,
        ORDER_STATUS,
        DELIVERY,
        STOCK_LEVEL
    }

    private static final String THE_CUSTOMER = " WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?";
    private static final String THE_DISTRICT = " WHERE d_w_id = ? AND d_id = ?";
    private static final String THE_ORDER = " WHERE o_w_id = ? AND o_d_id = ? AND o_id = ?";
    private static final String ITS_LINES = " WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id = ?";
    private static final String THE_STOCK = " WHERE s_w_id = ? AND s_i_id = ?";

    private final TpcCData data;
    private final Connection connection;
    private final int warehouse;
    private final Dice dice;

    private record Line(int supplier, int item, int quantity) {}

    TpcCTerminal(TpcCData data, Connection connection, int warehouse, Dice dice) throws SQLException {
        this.data = data;
        this.connection = connection;
        this.warehouse = warehouse;
        this.dice = dice;
        connection.setAutoCommit(false);
    }

    /** One transaction of the prescribed mix. */
    Done transact() throws SQLException {
        int district = dice.between(1, TpcCData.DISTRICTS);
        int kind = dice.between(1, 100);
        Done done = kind <= 45
                ? newOrder(district)
                : kind <= 88
                        ? payment(district)
                        : kind <= 92 ? orderStatus(district) : kind <= 96 ? delivery() : stockLevel(district);
        if (done == Done.UNKNOWN_ITEM) {
            connection.rollback();
        } else {
            connection.commit();
        }
        return done;
    }

    private Done newOrder(int district) throws SQLException {
        int customer = anyCustomer();
        List<Line> lines = Stream.generate(() -> new Line(
                        dice.percent(1) ? otherWarehouse() : warehouse,
                        1 + TpcCData.skewed(dice, data.items(), 16),
                        dice.between(1, 10)))
                .limit(dice.between(5, 15))
                .sorted(Comparator.comparingInt(Line::supplier).thenComparingInt(Line::item))
                .collect(Collectors.toCollection(ArrayList::new));
        if (dice.percent(1)) {
            lines.set(lines.size() - 1, new Line(warehouse, data.items() + 1, 1));
        }
        one("SELECT w_tax FROM warehouse WHERE w_id = ?", warehouse);
        one("SELECT c_discount, c_last, c_credit FROM customer" + THE_CUSTOMER, warehouse, district, customer);
        int order =
                number("SELECT d_next_o_id, d_tax FROM district" + THE_DISTRICT + " FOR UPDATE", warehouse, district);
        change("UPDATE district SET d_next_o_id = ?" + THE_DISTRICT, order + 1, warehouse, district);
        change(
                "INSERT INTO orders (o_w_id, o_d_id, o_id, o_c_id, o_entry_d, o_ol_cnt, o_all_local) VALUES (?, ?, ?, ?, ?, ?, ?)",
                warehouse,
                district,
                order,
                customer,
                now(),
                lines.size(),
                lines.stream().allMatch(line -> line.supplier() == warehouse) ? 1 : 0);
        change("INSERT INTO new_order (no_w_id, no_d_id, no_o_id) VALUES (?, ?, ?)", warehouse, district, order);
        for (int i = 0; i < lines.size(); i++) {
            Line line = lines.get(i);
            List<List<String>> item = rows("SELECT i_price, i_name, i_data FROM item WHERE i_id = ?", line.item());
            if (item.isEmpty()) {
                return Done.UNKNOWN_ITEM;
            }
            String information = take(line, district);
            change(
                    """
                    INSERT INTO order_line (ol_w_id, ol_d_id, ol_o_id, ol_number, ol_i_id, ol_supply_w_id, ol_quantity, \
                    ol_amount, ol_dist_info) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                    warehouse,
                    district,
                    order,
                    i + 1,
                    line.item(),
                    line.supplier(),
                    line.quantity(),
                    new BigDecimal(item.get(0).get(0)).multiply(BigDecimal.valueOf(line.quantity())),
                    information);
        }
        return Done.NEW_ORDER;
    }

    /** Gives what the stock says for the district. */
    private String take(Line line, int district) throws SQLException {
        String column = (district < 10 ? "s_dist_0" : "s_dist_") + district;
        List<String> stock = one(
                "SELECT s_quantity, " + column + ", s_data FROM stock" + THE_STOCK + " FOR UPDATE",
                line.supplier(),
                line.item());
        int left = Integer.parseInt(stock.get(0)) - line.quantity();
        change(
                "UPDATE stock SET s_quantity = ?, s_ytd = s_ytd + ?, s_order_cnt = s_order_cnt + 1, s_remote_cnt = s_remote_cnt + ?"
                        + THE_STOCK,
                left >= 10 ? left : left + 91,
                line.quantity(),
                line.supplier() == warehouse ? 0 : 1,
                line.supplier(),
                line.item());
        return stock.get(1);
    }

    private Done payment(int district) throws SQLException {
        BigDecimal amount = dice.hundredths(100, 500_000);
        boolean remote = dice.percent(15);
        int itsWarehouse = remote ? otherWarehouse() : warehouse;
        int itsDistrict = remote ? dice.between(1, TpcCData.DISTRICTS) : district;
        change("UPDATE warehouse SET w_ytd = w_ytd + ? WHERE w_id = ?", amount, warehouse);
        String names = one(
                        "SELECT w_name, w_street_1, w_street_2, w_city, w_state, w_zip FROM warehouse WHERE w_id = ?",
                        warehouse)
                .get(0);
        change("UPDATE district SET d_ytd = d_ytd + ?" + THE_DISTRICT, amount, warehouse, district);
        names += "    "
                + one(
                                "SELECT d_name, d_street_1, d_street_2, d_city, d_state, d_zip FROM district"
                                        + THE_DISTRICT,
                                warehouse,
                                district)
                        .get(0);
        int customer = findCustomer(itsWarehouse, itsDistrict);
        String credit = one("""
                SELECT c_credit, c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state, c_zip, c_phone, c_since, \
                c_credit_lim, c_discount, c_balance FROM customer""" + THE_CUSTOMER + " FOR UPDATE", itsWarehouse, itsDistrict, customer)
                .get(0);
        String pay =
                "UPDATE customer SET c_balance = c_balance - ?, c_ytd_payment = c_ytd_payment + ?, c_payment_cnt = c_payment_cnt + 1";
        if (credit.equals("BC")) {
            String note = Dice.row(customer, itsDistrict, itsWarehouse, district, warehouse, amount) + " ";
            change(
                    pay + ", c_data = LEFT(CONCAT(?, c_data), 500)" + THE_CUSTOMER,
                    amount,
                    amount,
                    note,
                    itsWarehouse,
                    itsDistrict,
                    customer);
        } else {
            change(pay + THE_CUSTOMER, amount, amount, itsWarehouse, itsDistrict, customer);
        }
        change(
                "INSERT INTO history (h_w_id, h_d_id, h_c_w_id, h_c_d_id, h_c_id, h_date, h_amount, h_data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                warehouse,
                district,
                itsWarehouse,
                itsDistrict,
                customer,
                now(),
                amount,
                names);
        return Done.PAYMENT;
    }

    private Done orderStatus(int district) throws SQLException {
        int customer = findCustomer(warehouse, district);
        one("SELECT c_balance, c_first, c_middle, c_last FROM customer" + THE_CUSTOMER, warehouse, district, customer);
        List<String> order = one("""
                SELECT o_id, o_ol_cnt, o_entry_d, o_carrier_id FROM orders WHERE o_w_id = ? AND o_d_id = ? AND o_c_id = ? \
                ORDER BY o_id DESC LIMIT 1""", warehouse, district, customer);
        List<List<String>> lines = rows(
                "SELECT ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d FROM order_line" + ITS_LINES,
                warehouse,
                district,
                Integer.parseInt(order.get(0)));
        Data.requireEqual("the count of an order's lines", lines.size(), Integer.parseInt(order.get(1)));
        return Done.ORDER_STATUS;
    }

    private Done delivery() throws SQLException {
        int carrier = dice.between(1, 10);
        for (int district = 1; district <= TpcCData.DISTRICTS; district++) {
            for (List<String> oldest : rows(
                    "SELECT no_o_id FROM new_order WHERE no_w_id = ? AND no_d_id = ? ORDER BY no_o_id LIMIT 1 FOR UPDATE",
                    warehouse,
                    district)) {
                int order = Integer.parseInt(oldest.get(0));
                change(
                        "DELETE FROM new_order WHERE no_w_id = ? AND no_d_id = ? AND no_o_id = ?",
                        warehouse,
                        district,
                        order);
                int customer = number("SELECT o_c_id FROM orders" + THE_ORDER, warehouse, district, order);
                change("UPDATE orders SET o_carrier_id = ?" + THE_ORDER, carrier, warehouse, district, order);
                change("UPDATE order_line SET ol_delivery_d = ?" + ITS_LINES, now(), warehouse, district, order);
                String total = one("SELECT SUM(ol_amount) FROM order_line" + ITS_LINES, warehouse, district, order)
                        .get(0);
                change(
                        "UPDATE customer SET c_balance = c_balance + ?, c_delivery_cnt = c_delivery_cnt + 1"
                                + THE_CUSTOMER,
                        new BigDecimal(total),
                        warehouse,
                        district,
                        customer);
            }
        }
        return Done.DELIVERY;
    }

    private Done stockLevel(int district) throws SQLException {
        int next = number("SELECT d_next_o_id FROM district" + THE_DISTRICT, warehouse, district);
        one("""
                SELECT COUNT(DISTINCT s.s_i_id) FROM order_line l JOIN stock s ON s.s_w_id = l.ol_w_id AND s.s_i_id = l.ol_i_id \
                WHERE l.ol_w_id = ? AND l.ol_d_id = ? AND l.ol_o_id >= ? AND l.ol_o_id < ? AND s.s_w_id = ? AND s.s_quantity < ?""", warehouse, district, next - 20, next, warehouse, dice.between(10, 20));
        return Done.STOCK_LEVEL;
    }

    /** Three times in five, the middle one of those with a last name. */
    private int findCustomer(int itsWarehouse, int district) throws SQLException {
        if (!dice.percent(60)) {
            return anyCustomer();
        }
        List<List<String>> named = rows(
                "SELECT c_id FROM customer WHERE c_w_id = ? AND c_d_id = ? AND c_last = ? ORDER BY c_first",
                itsWarehouse,
                district,
                TpcCData.lastName(TpcCData.skewed(dice, data.names(), 4)));
        return Integer.parseInt(named.get((named.size() - 1) / 2).get(0));
    }

    private int anyCustomer() {
        return 1 + TpcCData.skewed(dice, data.customers(), 4);
    }

    private int otherWarehouse() {
        return 1 + (warehouse - 1 + dice.between(1, data.warehouses() - 1)) % data.warehouses();
    }

    private static LocalDateTime now() {
        return LocalDateTime.now(ZoneOffset.UTC).withNano(0);
    }

    private List<List<String>> rows(String sql, Object... values) throws SQLException {
        return Sql.list(
                connection,
                sql,
                row -> {
                    List<String> columns = new ArrayList<>();
                    for (int i = 1, count = row.getMetaData().getColumnCount(); i <= count; i++) {
                        columns.add(String.valueOf(row.getString(i)));
                    }
                    return columns;
                },
                values);
    }

    private List<String> one(String sql, Object... values) throws SQLException {
        List<List<String>> rows = rows(sql, values);
        Data.requireEqual(sql, rows.size(), 1);
        return rows.get(0);
    }

    private int number(String sql, Object... values) throws SQLException {
        return Integer.parseInt(one(sql, values).get(0));
    }

    private void change(String sql, Object... values) throws SQLException {
        // ShardingSphere lacks the executeLargeUpdate that Sql calls.
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            Data.requireEqual(sql, statement.executeUpdate() > 0, true);
        }
    }
}
