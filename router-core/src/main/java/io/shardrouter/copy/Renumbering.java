package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Numbers a chunk's rows as one MySQL would: in the order of their key over all sources. Each source has numbered its own
 * {@link Stage} by then, and gets the right numbers in place of those.
 *
 * @param column quoted
 * @param wasNumbered a condition on a stage's row; the others have brought their own number
 */
record Renumbering(KeyColumns order, String column, String wasNumbered, ConversionSession session) {
    private static final int ROWS_IN_A_STATEMENT = 1000;

    /** A source's stage, by its qualified name. */
    record Part(Channel channel, TableCopy.FeedingTable origin, String stage) {}

    void run(List<Part> parts, BigInteger first) throws SQLException {
        List<List<String>> numbers = new ArrayList<>();
        parts.forEach(part -> numbers.add(new ArrayList<>()));
        AtomicReference<BigInteger> next = new AtomicReference<>(first);
        parts.get(0).channel().query(sorted(parts), row -> {
            byte[] own = row.bytes(1);
            BigInteger number = own == null
                    ? Objects.requireNonNull(next.get())
                    : new BigInteger(new String(own, StandardCharsets.US_ASCII));
            next.accumulateAndGet(number.add(BigInteger.ONE), BigInteger::max);
            numbers.get((int) row.number(0)).add(number.toString());
        });
        for (int i = 0; i < parts.size(); i++) {
            store(parts.get(i), numbers.get(i));
        }
    }

    /** Gathers all keys on the first source, since only MySQL can order them. Selects each row's part and own number. */
    private String sorted(List<Part> parts) throws SQLException {
        Channel sorter = parts.get(0).channel();
        String keys = Quote.name(parts.get(0).origin().schema(), "~order");
        StringJoiner elements = new StringJoiner(", ").add(Stage.ROW + " BIGINT AUTO_INCREMENT PRIMARY KEY");
        elements.add("`~part` INT").add("`~own` DECIMAL(65)");
        order.columns.forEach(key -> elements.add(Quote.name(key.name()) + " " + key.typeSql() + " NULL"));
        sorter.execute(session.storing(Stage.create(keys, elements.toString())));
        for (int i = 0; i < parts.size(); i++) {
            for (List<String> rows : KeyColumns.batches(keysOf(parts.get(i), i), ROWS_IN_A_STATEMENT)) {
                sorter.execute("INSERT INTO %s VALUES %s".formatted(keys, String.join(",", rows)));
            }
        }
        return "SELECT `~part`, `~own` FROM %s ORDER BY %s, %s".formatted(keys, order.orderBy(), Stage.ROW);
    }

    private List<String> keysOf(Part part, int index) throws SQLException {
        List<String> rows = new ArrayList<>();
        String sql = "SELECT %s, IF(%s, NULL, CAST(%s AS DECIMAL(65))) FROM %s ORDER BY %s"
                .formatted(order.selectList(), wasNumbered, column, part.stage(), Stage.ROW);
        part.channel().query(sql, row -> {
            byte[] own = row.bytes(order.columns.size());
            String number = own == null ? "NULL" : new String(own, StandardCharsets.US_ASCII);
            rows.add("(NULL,%s,%s,%s)".formatted(index, number, String.join(",", order.of(row))));
        });
        return rows;
    }

    private void store(Part part, List<String> numbers) throws SQLException {
        if (numbers.isEmpty()) {
            return;
        }
        String sql = "UPDATE %s SET %s = ELT(%s, %s) WHERE %s"
                .formatted(part.stage(), column, Stage.ROW, String.join(",", numbers), wasNumbered);
        try {
            part.channel().execute(session.altering(sql));
        } catch (SQLException e) {
            throw Misfits.ofConversion(e, session);
        }
    }
}
