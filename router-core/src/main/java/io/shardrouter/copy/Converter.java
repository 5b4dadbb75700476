package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the rows of one table into those of its new definition. A {@link Stage} says what is right. Where source and target
 * share a server, a plain {@code INSERT ... SELECT} is tried first: it nearly always gives the same, and the comparison finds
 * where it has not.
 */
final class Converter {
    private final ColumnMapping columns;
    private final RowIdentity identity;
    private final @Nullable Restoration restoration;
    private final @Nullable Numbering numbering;
    private final Stage whole;

    /** Null if comparisons can read the source as it is. */
    private final @Nullable Stage compared;

    private final List<TableColumn> written = new ArrayList<>();
    private final RowFormat format;

    /** Null unless it spares a stage. */
    private final @Nullable String sameValuesDigest;

    /** {@code routed} says whether a row's shard key picks its target. */
    Converter(
            ColumnMapping columns,
            RowIdentity identity,
            boolean routed,
            @Nullable Restoration restoration,
            @Nullable Numbering numbering) {
        this.columns = columns;
        this.identity = identity;
        this.restoration = restoration;
        this.numbering = numbering;
        this.whole = new Stage(columns, identity, columns.after.columns(), Map.of(), restoration);
        written.addAll(columns.written());
        written.addAll(identity.writtenHelpers());
        List<TableColumn> kept = new ArrayList<>(columns.kept());
        kept.addAll(identity.helpers().values());
        List<TableColumn> converted = columns.converted();
        KeyColumns key = identity.keys().rows();
        TableColumn shardKey = routed ? columns.after.shardKey() : null;
        boolean needsWhole = (restoration != null && restoration.changesComparedColumns())
                || (shardKey != null && !kept.contains(shardKey) && !converted.contains(shardKey));
        boolean narrow = !needsWhole && !converted.isEmpty();
        this.format = new RowFormat(key, routed ? columns.after : null, written, kept, converted, narrow);
        List<String> sameValues = converted.stream()
                .map(column -> SameValue.of(columns.carried.get(column), column))
                .filter(Objects::nonNull)
                .toList();
        this.sameValuesDigest = narrow && sameValues.size() == converted.size()
                ? RowFormat.digestOf(kept, sameValues, oldColumns())
                : null;
        if (narrow) {
            Set<String> tracked = key.columns.stream().map(TableColumn::name).collect(Collectors.toSet());
            List<TableColumn> wanted = columns.after.columns().stream()
                    .filter(column ->
                            converted.contains(column) || column.equals(shardKey) || tracked.contains(column.name()))
                    .toList();
            this.compared = new Stage(columns, identity, wanted, RowFormat.figures(kept, oldColumns()), null);
        } else {
            this.compared = needsWhole ? whole : null;
        }
    }

    /** As the source's view has them. */
    private List<TableColumn> oldColumns() {
        return columns.carried.entrySet().stream()
                .map(pair ->
                        ColumnMapping.renamed(pair.getValue(), pair.getKey().name()))
                .toList();
    }

    /** The most that {@link #sourceSize} can be. */
    long largestRow() {
        return RowFormat.largestSize(oldColumns());
    }

    /** Of a row in the source's view. */
    String sourceSize() {
        return RowFormat.size(oldColumns());
    }

    /** A digest of the source's view that a target has too if its rows hold the very same values. */
    @Nullable
    String sameValuesDigest() {
        return sameValuesDigest;
    }

    RowFormat format() {
        return format;
    }

    /** Null unless rows get numbers. Whoever {@linkplain #toWrite converts rows to write them} must have the table alone. */
    @Nullable
    Numbering numbering() {
        return numbering;
    }

    /** Whether converting a row again may give it another target. */
    boolean inventsShardKey() {
        if (!format.isSharded()) {
            return false;
        }
        TableColumn key = columns.after.shardKey();
        return key.equals(columns.numbered())
                || (!columns.carried.containsKey(key) && columns.newTexts.defaultExpression(key) != null);
    }

    boolean inventsValues() {
        return columns.inventsValues();
    }

    /** A table that has a source's rows which meet the condition, with all the new columns. */
    String toWrite(Channel channel, TableCopy.FeedingTable origin, String condition) throws SQLException {
        if (numbering == null) {
            return toRead(channel, origin, condition);
        }
        String stage = whole.fill(channel, origin, condition, numbering.next());
        numbering.passOver(channel, stage);
        return stage;
    }

    /** The same for all sources at once, in their order. Rows get their numbers by their keys, wherever they lie. */
    List<String> toWrite(Chunks.ChannelChoice reading, List<TableCopy.FeedingTable> origins, String condition)
            throws SQLException {
        Numbering numbers = Objects.requireNonNull(numbering);
        List<Renumbering.Part> parts = new ArrayList<>();
        for (TableCopy.FeedingTable origin : origins) {
            Channel channel = reading.from(origin.replicaSet());
            parts.add(new Renumbering.Part(channel, origin, whole.fill(channel, origin, condition, numbers.next())));
        }
        TableColumn column = Objects.requireNonNull(columns.numbered());
        TableColumn old = columns.carried.get(column);
        String name = Quote.name(column.name());
        String wasNumbered = old == null
                ? "TRUE"
                : "IFNULL(%s, 0) = 0 AND %s <> 0"
                        .formatted(Quote.name(identity.tracked(old).name()), name);
        new Renumbering(identity.keys().order(), name, wasNumbered, columns.session)
                .run(parts, new BigInteger(numbers.next()));
        for (Renumbering.Part part : parts) {
            numbers.passOver(part.channel(), part.stage());
        }
        return parts.stream().map(Renumbering.Part::stage).toList();
    }

    /** Whether the rows of several sources must be numbered together. An undo gives most rows their old numbers. */
    boolean numbersByKey() {
        return numbering != null
                && restoration == null
                && !identity.keys().order().columns.isEmpty();
    }

    /** A source's rows as for writing them, without using up any numbers. */
    String toRead(Channel channel, TableCopy.FeedingTable origin, String condition) throws SQLException {
        return whole.fill(channel, origin, condition, numbering == null ? "1" : numbering.first());
    }

    /** What to select those rows' {@linkplain RowFormat#sourceSummary summaries} from, with the clause that picks them. */
    String toCompare(Channel channel, TableCopy.FeedingTable origin, String condition) throws SQLException {
        return compared == null ? origin.where(condition) : compared.fill(channel, origin, condition, "1");
    }

    /** Whether {@link #insertFromSource} can work. Another time zone would give a condition on a {@code TIMESTAMP} other rows. */
    boolean canSkipStage() {
        return numbering == null
                && restoration == null
                && identity.keys().rows().columns.stream()
                        .noneMatch(column -> column.dataType().equals("timestamp"));
    }

    /** Returns the number of rows. Any of its errors may be one that the stage does not have. */
    long insertFromSource(Channel channel, String target, TableCopy.FeedingTable origin, String condition)
            throws SQLException {
        List<TableColumn> named = withoutComputedDefaults();
        String values = named.stream()
                .map(column -> isInView(column) ? Quote.name(column.name()) : implicitDefault(column))
                .collect(Collectors.joining(", "));
        return Long.parseLong(
                channel.string(columns.session.converting("INSERT INTO %s %s SELECT %s FROM %s; SELECT ROW_COUNT()"
                        .formatted(target, RowFormat.names(named), values, origin.where(condition)))));
    }

    /** The target works those out best, since MySQL cannot print every expression. */
    private List<TableColumn> withoutComputedDefaults() {
        return written.stream()
                .filter(column -> isInView(column)
                        || !column.defaultIsExpression()
                        || (restoration != null && columns.restored().contains(column)))
                .toList();
    }

    private boolean isInView(TableColumn column) {
        return columns.carried.containsKey(column) || identity.helpers().containsValue(column);
    }

    private static String implicitDefault(TableColumn column) {
        return switch (column.dataType()) {
            case "enum" -> "1";
            case "json" -> "'null'";
            default -> column.isText() || column.isBinary() ? "''" : "0";
        };
    }

    /** Inserts some of the rows that {@link #toWrite} gave on the same channel. The ending may say what to do at a duplicate. */
    void insertFromStage(Channel channel, String target, String stage, String condition, String ending)
            throws SQLException {
        List<TableColumn> named = withoutComputedDefaults();
        // Under other names, so that those in the ending can only mean the target's columns.
        String items = IntStream.range(0, named.size())
                .mapToObj(i -> Quote.name(named.get(i).name()) + " AS `~" + i + "`")
                .collect(Collectors.joining(", "));
        try {
            channel.execute(columns.session.storing(
                    "INSERT INTO %s %s SELECT * FROM (SELECT %s FROM %s WHERE %s) AS `~staged`%s"
                            .formatted(target, RowFormat.names(named), items, stage, condition, ending)));
        } catch (SQLException e) {
            throw ErrorCode.DUPLICATE_KEY.is(e) ? e : Misfits.ofConversion(e, columns.session);
        }
    }

    /**
     * Rows that came as literals were stored in UTC. Returns statements that work out their generated columns again in the
     * client's time zone, if that can matter.
     */
    @Nullable
    String regenerating(String schema, String target, String condition) {
        List<TableColumn> all = columns.after.columns();
        String unchanged = all.stream()
                .filter(column -> !column.generated() && (column.dataType().equals("timestamp") || column.onUpdate()))
                .map(column -> "%1$s = %1$s".formatted(Quote.name(column.name())))
                .collect(Collectors.joining(", "));
        if (columns.session.isInUtc() || unchanged.isEmpty() || all.stream().noneMatch(TableColumn::generated)) {
            return null;
        }
        // The condition has its times in UTC, so the rows are found before the zone changes.
        String keys = Quote.name(schema, "~written");
        StringJoiner elements = new StringJoiner(", ").add(Stage.ROW + " BIGINT AUTO_INCREMENT PRIMARY KEY");
        StringJoiner values = new StringJoiner(", ").add("NULL");
        StringJoiner equal = new StringJoiner(" AND ").setEmptyValue("TRUE");
        for (TableColumn column : identity.keys().rows().columns) {
            elements.add("`~%s` %s NULL".formatted(column.position(), column.typeSql()));
            values.add(Quote.name(column.name()));
            equal.add("`~%s` <=> %s".formatted(column.position(), Quote.name(column.name())));
        }
        return Stage.create(keys, elements.toString())
                + "; INSERT INTO %s SELECT DISTINCT %s FROM %s WHERE %s; ".formatted(keys, values, target, condition)
                + columns.session.storing("UPDATE %s JOIN %s ON %s SET %s".formatted(keys, target, equal, unchanged));
    }
}
