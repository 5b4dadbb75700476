package io.shardrouter.plan.keys;

import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.TableColumn;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out rows' values in one key, and so their entries. This is a stored format.
 *
 * <p>A unique key's entry has the hash of all its parts, and a digest of their forms. Any other has the hash of its
 * first part, so that this alone finds it; its digest begins with a hash of the other parts, and goes on with the row's
 * identity. Whatever takes values may throw {@link io.shardrouter.sql.NotLoaded}.
 */
public final class Entries {
    private static final int DIGEST_DIGITS = 32;
    private static final int REST_DIGITS = 8;

    private final GlobalKey key;

    public Entries(GlobalKey key) {
        this.key = key;
    }

    /** The items to select from the table for {@link #read}. */
    public List<String> items() {
        List<String> items = new ArrayList<>();
        for (KeyPart part : key.parts()) {
            TableColumn column = part.column();
            String form = part.formSql();
            if (column == null) {
                items.add("CAST(IF(CHARSET(%1$s) = 'binary', %1$s, CONVERT(%1$s USING utf8mb4)) AS BINARY)"
                        .formatted(part.sql()));
                // JSON takes text in UTF-16 or UTF-32 for bytes.
                items.add(
                        "CAST(IF(CHARSET(%1$s) = 'binary', JSON_TYPE(JSON_EXTRACT(JSON_ARRAY(%1$s), '$[0]')), 'STRING') AS BINARY)"
                                .formatted(part.sql()));
            } else {
                items.add(Transfer.of(column).select(part.sql()));
            }
            if (form != null) {
                items.add(form);
            }
        }
        key.identity().forEach(column -> items.add(StoredRows.select(column, "")));
        return items;
    }

    /** For a result's row that has the {@link #items} from this place on. Null if the row has no entry. */
    public @Nullable KeyValue read(byte[][] selected, int first) {
        int at = first;
        List<@Nullable PartValue> values = new ArrayList<>();
        for (KeyPart part : key.parts()) {
            byte[] value = selected[at++];
            byte[] type = part.column() == null ? selected[at++] : null;
            byte[] form = part.formSql() == null ? null : selected[at++];
            values.add(value == null ? null : new PartValue(part, value, form != null ? form : part.form(value), type));
        }
        return valueOf(
                values, Arrays.asList(selected).subList(at, at + key.identity().size()));
    }

    /** For a {@link StoredRows} row that has the key's inputs, unless the key {@linkplain GlobalKey#isComputed is computed}. */
    public @Nullable KeyValue of(byte[][] row) {
        List<@Nullable PartValue> values = new ArrayList<>();
        for (KeyPart part : key.parts()) {
            byte[] value = row[Objects.requireNonNull(part.column()).position()];
            values.add(value == null ? null : new PartValue(part, part.indexed(value), part.form(value), null));
        }
        return valueOf(
                values,
                key.identity().stream().map(column -> row[column.position()]).toList());
    }

    /** How many parts a lookup must have values for. */
    public int partsNeeded() {
        return key.unique() ? key.parts().size() : 1;
    }

    /** The entries' hash, from {@link KeyPart#hashForLookup} of the parts that are needed. */
    public static long hash(List<Long> partHashes) {
        long hash = 0;
        for (long part : partHashes) {
            hash = KeyHash.ofInteger(hash) ^ part;
        }
        return hash;
    }

    /** A further condition on the entries of a key that is not unique, from the hashes of all parts but the first. */
    public static String restSql(List<Long> otherPartHashes) {
        String rest = rest(otherPartHashes);
        int open = DIGEST_DIGITS - REST_DIGITS;
        return "digest BETWEEN X'" + rest + "0".repeat(open) + "' AND X'" + rest + "f".repeat(open) + "'";
    }

    private static String rest(List<Long> otherPartHashes) {
        return HexFormat.of().toHexDigits((int) hash(otherPartHashes));
    }

    private @Nullable KeyValue valueOf(List<@Nullable PartValue> values, List<byte[]> identity) {
        List<PartValue> present = values.stream().filter(Objects::nonNull).toList();
        if (values.subList(0, partsNeeded()).contains(null)) {
            return null;
        }
        List<Long> hashes = new ArrayList<>();
        values.forEach(value -> hashes.add(value == null ? 0 : value.part().hash(value.form())));
        List<byte[]> digested = new ArrayList<>(identity);
        present.forEach(value -> digested.add(value.form()));
        String digest = (key.unique() ? "" : rest(hashes.subList(1, hashes.size()))) + sha256(digested);
        return new KeyValue(
                hash(hashes.subList(0, partsNeeded())),
                digest.substring(0, DIGEST_DIGITS),
                present.stream().map(PartValue::condition).collect(Collectors.joining(" AND ")),
                present.stream().map(PartValue::scan).collect(Collectors.joining(" AND ")),
                PartValue.shown(present));
    }

    private static String sha256(List<byte[]> pieces) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (byte[] piece : pieces) {
                // A shard key among a row's identity can be NULL.
                digest.update(ByteBuffer.allocate(Integer.BYTES)
                        .putInt(piece == null ? -1 : piece.length)
                        .array());
                digest.update(piece == null ? new byte[0] : piece);
            }
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256.", e);
        }
    }
}
