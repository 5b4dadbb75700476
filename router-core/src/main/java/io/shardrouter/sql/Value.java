package io.shardrouter.sql;

import java.math.BigDecimal;

/** A literal or a bound parameter, as far as routing needs to know it. */
public sealed interface Value {
    Value NULL = new Null();

    /** Something only MySQL can evaluate: an expression, a date, text in a character set we do not decode. */
    Value UNKNOWN = new Unknown();

    record Null() implements Value {}

    record Unknown() implements Value {}

    record Int(long value) implements Value {}

    /** An exact number that is no {@code long}: it has a fraction or too many digits. */
    record Decimal(BigDecimal value) implements Value {}

    record Approximate(double value) implements Value {}

    /** A string in the connection's character set. Bytes that are invalid there appear as lone surrogates. */
    record Text(String value) implements Value {}

    /** A binary string. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
    record Bytes(byte[] value) implements Value {}
}
