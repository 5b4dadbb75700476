package io.shardrouter.schema;

import io.shardrouter.sql.Value;
import java.nio.charset.StandardCharsets;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Hashes a binary string without its trailing zero bytes, so that the padding of {@code BINARY(n)} does not count. */
record BinaryHasher(long maxBytes, boolean nullable) implements KeyHasher {

    @Override
    public OptionalLong forLookup(Value value) {
        if (value instanceof Value.Null) {
            return OptionalLong.of(KeyHash.NULL);
        }
        byte[] bytes = bytesOf(value);
        return bytes == null ? OptionalLong.empty() : OptionalLong.of(ofStored(bytes));
    }

    @Override
    public OptionalLong forInsert(Value value) {
        if (value instanceof Value.Null && nullable) {
            return OptionalLong.of(KeyHash.NULL);
        }
        byte[] bytes =
                bytesOf(value instanceof Value.Int number ? new Value.Text(Long.toString(number.value())) : value);
        return bytes == null || bytes.length > maxBytes ? OptionalLong.empty() : OptionalLong.of(ofStored(bytes));
    }

    @Override
    public String storedForm(String columnSql) {
        return columnSql;
    }

    @Override
    public long ofStored(byte @Nullable [] stored) {
        if (stored == null) {
            return KeyHash.NULL;
        }
        int length = stored.length;
        while (length > 0 && stored[length - 1] == 0) {
            length--;
        }
        return KeyHash.ofBytes(stored, length);
    }

    @Override
    public boolean colocatedWith(KeyHasher other) {
        return other instanceof BinaryHasher;
    }

    static byte @Nullable [] bytesOf(Value value) {
        if (value instanceof Value.Bytes bytes) {
            return bytes.value();
        }
        // The bytes of other text depend on the connection's character set.
        if (value instanceof Value.Text text && text.value().chars().allMatch(c -> c < 0x80)) {
            return text.value().getBytes(StandardCharsets.US_ASCII);
        }
        return null;
    }
}
