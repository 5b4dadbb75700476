package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.sql.Quote;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** A logged statement, with what it takes to run it again. */
public final class StatementEvent {
    private final LogEvent event;
    private final String defaultSchema;
    private final String text;
    private final byte[] status;

    public StatementEvent(LogEvent event) {
        this.event = event;
        Payload body = event.body().skip(8); // Thread and duration.
        int schemaLength = body.int1();
        body.skip(2); // Error code.
        status = body.bytes(body.int2());
        defaultSchema = body.utf8(schemaLength);
        text = new String(body.skip(1).rest(), StandardCharsets.ISO_8859_1);
    }

    /** Each character is one byte of the client's character set. */
    public String text() {
        return text;
    }

    /** Empty if it had none. */
    public String defaultSchema() {
        return defaultSchema;
    }

    /** Empty if MySQL does not say. */
    public List<String> changedSchemas() {
        return LoggedStatement.read(event.body()).schemas();
    }

    /** A {@code SET} of the session's variables that can shape the result of DDL. */
    public String settings() {
        StringBuilder sql = new StringBuilder("SET time_zone = '+00:00'");
        long micros = 0;
        // Variables do not tell their lengths. Those after the ones that are known here do not matter.
        for (Payload in = new Payload(status); in.remaining() > 0; ) {
            switch (in.int1()) {
                case 0, 10 -> in.skip(4);
                case 1 -> sql.append(", sql_mode = ").append(in.fixed(8));
                case 3 ->
                    sql.append(", auto_increment_increment = %s, auto_increment_offset = %s"
                            .formatted(in.int2(), in.int2()));
                case 4 ->
                    sql.append(", character_set_client = %s, collation_connection = %s, collation_server = %s"
                            .formatted(in.int2(), in.int2(), in.int2()));
                case 5 -> sql.append(", time_zone = ").append(Quote.text(in.utf8(in.int1())));
                case 6 -> in.skip(in.int1());
                case 7, 8 -> in.skip(2);
                case 9 -> in.skip(8);
                case 11 -> in.skip(in.int1()).skip(in.int1());
                case 12 -> {
                    int count = in.int1();
                    for (int i = 0; i < count && count != 254; i++) {
                        in.terminated();
                    }
                }
                case 13 -> micros = in.fixed(3);
                case 16 -> sql.append(", explicit_defaults_for_timestamp = ").append(in.int1());
                default -> in.skip(in.remaining());
            }
        }
        return sql + ", timestamp = "
                + BigDecimal.valueOf(event.seconds() * 1_000_000 + micros, 6).toPlainString();
    }
}
