package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.sql.SQLException;

/**
 * The numbers of a column that becomes {@code AUTO_INCREMENT}, counted over all targets. Numbers of a transaction that fails are
 * given again, so a table that takes no writes gets them without a gap. Its user has the table's lock alone.
 */
final class Numbering {
    private final String column;
    private final BigInteger first;
    private BigInteger committed;
    private BigInteger next;

    Numbering(TableColumn column, BigInteger first) {
        this.column = Quote.name(column.name());
        this.first = first;
        this.committed = first;
        this.next = first;
    }

    String first() {
        return first.toString();
    }

    String next() {
        return next.toString();
    }

    /** The next number will be above all in the table. */
    void passOver(Channel channel, String table) throws SQLException {
        String highest =
                channel.string("SELECT CAST(IFNULL(MAX(%s), 0) AS DECIMAL(65)) FROM %s".formatted(column, table));
        next = next.max(new BigInteger(highest).add(BigInteger.ONE));
    }

    /** Call before the commit, whose answer may get lost. */
    void commit() {
        committed = next;
    }

    void rollback() {
        next = committed;
    }
}
