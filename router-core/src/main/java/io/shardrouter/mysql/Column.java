package io.shardrouter.mysql;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A result column, field for field as the MySQL protocol defines it.
 *
 * @param type one of {@link FieldType}
 * @param collation the id of the collation that values are sent in
 */
public record Column(
        String schema,
        String table,
        String originalTable,
        String name,
        String originalName,
        int collation,
        long length,
        int type,
        int flags,
        int decimals) {

    public static final int BINARY_COLLATION = 63;

    public static final int UNSIGNED_FLAG = 32;
    public static final int ZEROFILL_FLAG = 64;

    public static final int ENUM_FLAG = 256;
    public static final int SET_FLAG = 2048;

    public static final int NOT_NULL_FLAG = 1;
    private static final int BINARY_FLAG = 128;
    private static final int UTF8MB4_COLLATION = 255;
    private static final int ANY_DECIMALS = 31;

    /** A utf8mb4 column of an answer that the router makes itself. */
    public static Column text(String name, int characters) {
        return new Column(
                "", "", "", name, "", UTF8MB4_COLLATION, 4L * characters, FieldType.VAR_STRING, 0, ANY_DECIMALS);
    }

    /** An unsigned column of an answer that the router makes itself. */
    public static Column unsigned(String name, int type, int digits) {
        int flags = NOT_NULL_FLAG | UNSIGNED_FLAG | BINARY_FLAG;
        return new Column("", "", "", name, "", BINARY_COLLATION, digits, type, flags, 0);
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    public Column withOrigin(String schemaName, String tableName) {
        return new Column(schemaName, table, tableName, name, originalName, collation, length, type, flags, decimals);
    }

    /** This one, as coming from where another does. */
    public Column withOrigin(Column other) {
        return new Column(
                other.schema,
                other.table,
                other.originalTable,
                name,
                other.originalName,
                collation,
                length,
                type,
                flags,
                decimals);
    }

    /** The same for each; {@code origins} may be empty, to leave them as they are. */
    public static List<Column> withOrigins(List<Column> columns, List<Column> origins) {
        return origins.size() != columns.size()
                ? columns
                : IntStream.range(0, columns.size())
                        .mapToObj(i -> columns.get(i).withOrigin(origins.get(i)))
                        .toList();
    }
}
