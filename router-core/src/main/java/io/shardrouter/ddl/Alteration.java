package io.shardrouter.ddl;

import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Judges what an {@code ALTER TABLE} does to the rows of a sharded or broadcast table. */
record Alteration(DdlText text, TableDefinition before, TableDefinition after) {
    private static final Set<String> NO_COLUMNS = Set.of("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT");
    private static final Set<String> KEEP_VALUES = Set.of("ADD", "MODIFY", "ALTER", "ALGORITHM", "LOCK");
    private static final Set<String> PARTITION_UPKEEP = Set.of("ANALYZE", "CHECK", "OPTIMIZE", "REPAIR");
    private static final List<String> REBUILDING = List.of("FORCE", "ENGINE", "ROW_FORMAT", "KEY_BLOCK_SIZE");
    private static final Pattern DIFFERS_BY_SERVER = Pattern.compile(
            "(?i)\\b(uuid|uuid_short|rand|random_bytes|sysdate|connection_id|database|schema|version|\\w*user)\\(");

    /** Asks whether any copy of the table has a row that meets a condition. */
    interface RowFinder {
        boolean any(String condition) throws SQLException;
    }

    /** Whether each server would give the rows other values. */
    boolean inventsValues(RowFinder rows) throws SQLException {
        return numbersRows(rows)
                || after.columns().stream().anyMatch(column -> isAdded(column) && differsByServer(column));
    }

    private boolean isAdded(TableColumn column) {
        return !isRenamed(column) && (before.column(column.name()) == null || removes(column.name()));
    }

    /** Whether a new {@code AUTO_INCREMENT} column gives some rows their ids. */
    boolean numbersRows(RowFinder rows) throws SQLException {
        TableColumn column = after.autoIncrement();
        if (column == null) {
            return false;
        }
        TableColumn old =
                isAdded(column) ? null : before.column(Objects.requireNonNullElse(oldNameOf(column), column.name()));
        return old == null
                ? rows.any("TRUE")
                : !old.autoIncrement() && rows.any("%1$s IS NULL OR %1$s = 0".formatted(Quote.name(old.name())));
    }

    /** What an old column has become, under whatever name; null if it is dropped. */
    @Nullable
    TableColumn successorOf(TableColumn old) {
        return after.columns().stream()
                .filter(column -> removes(old.name())
                        ? old.name().equalsIgnoreCase(oldNameOf(column))
                        : old.name().equalsIgnoreCase(column.name()))
                .findFirst()
                .orElse(null);
    }

    /** Whether the ids that routers hold, or the next one, may no longer be right. */
    boolean affectsIds() {
        TableColumn old = before.autoIncrement();
        TableColumn changed = after.autoIncrement();
        return !before.name().equals(after.name())
                || (old == null) != (changed == null)
                || (changed != null && text.hasWord("AUTO_INCREMENT"));
    }

    /** Whether every value either survives or makes the statement fail, so that the old definition brings all back. */
    boolean keepsValues(boolean strict) {
        Tokens tokens = text.tokens();
        for (Ddl.Action action : text.ddl().actions()) {
            String verb = tokens.keyword(action.first());
            boolean harmless = switch (verb) {
                case "DROP", "RENAME" -> NO_COLUMNS.contains(tokens.keyword(action.first() + 1));
                case "CHANGE" -> removedBy(action) == null;
                default -> KEEP_VALUES.contains(verb);
            };
            if (!harmless) {
                return false;
            }
        }
        for (TableColumn old : before.columns()) {
            TableColumn changed = after.column(old.name());
            if (changed == null || !keepsValues(old, changed, strict)) {
                return false;
            }
        }
        return true;
    }

    private static boolean keepsValues(TableColumn old, TableColumn changed, boolean strict) {
        boolean losesNulls = old.nullable() && !changed.nullable();
        if (old.generated() != changed.generated()
                || (losesNulls && (!strict || old.dataType().equals("timestamp")))) {
            return false;
        }
        // Narrowing text is not among these: even strict mode cuts trailing spaces.
        return old.typeSql().equals(changed.typeSql())
                || (old.integerBits() > 0 && changed.integerBits() > 0 && (strict || holdsAllOf(changed, old)))
                || (old.dataType().startsWith("var")
                        && old.dataType().equals(changed.dataType())
                        && holdsAllOf(changed, old));
    }

    /** The column that has all of an old one's values afterwards, unchanged; null if there is none, or if it is generated. */
    @Nullable
    TableColumn heirOf(TableColumn old, boolean strict) {
        TableColumn heir = successorOf(old);
        return heir != null
                        && !old.generated()
                        && !heir.generated()
                        && (keepsValues(old, heir, strict) || widens(old, heir, strict))
                ? heir
                : null;
    }

    /** The widenings that have no way back. */
    private static boolean widens(TableColumn old, TableColumn changed, boolean strict) {
        if (old.nullable() && !changed.nullable() && !strict) {
            return false;
        }
        boolean sameKind =
                old.dataType().equals(changed.dataType()) && Objects.equals(old.collation(), changed.collation());
        if (old.isText() || old.isBinary()) {
            // CHAR cuts spaces, and BINARY adds zeros.
            return holdsAllOf(changed, old)
                    && !changed.dataType().equals("binary")
                    && (sameKind || !changed.dataType().equals("char"));
        }
        return sameKind
                && switch (old.dataType()) {
                    case "enum", "set" ->
                        changed.fullType().startsWith(old.fullType().replaceFirst("\\)$", ","));
                    case "decimal" -> strict && scaleOf(changed) >= scaleOf(old);
                    case "datetime", "time" -> changed.fullType().compareTo(old.fullType()) > 0;
                    default -> false;
                };
    }

    private static int scaleOf(TableColumn decimal) {
        return Integer.parseInt(decimal.fullType().replaceFirst(".*,(\\d+)\\).*", "$1"));
    }

    /** Whether it deletes rows. */
    boolean dropsPartitions() {
        Tokens tokens = text.tokens();
        return text.ddl().actions().stream()
                .mapToInt(Ddl.Action::first)
                .anyMatch(at -> tokens.is(at + 1, "PARTITION")
                        && (tokens.is(at, "DROP")
                                || tokens.is(at, "TRUNCATE")
                                // Rows whose values the new lists leave out are gone.
                                || (tokens.is(at, "REORGANIZE") && text.hasWord("IN"))));
    }

    /** Whether it works on partitions in a way that no copy could stand in for. */
    boolean maintainsPartitions() {
        Tokens tokens = text.tokens();
        return dropsPartitions()
                || text.ddl().actions().stream()
                        .mapToInt(Ddl.Action::first)
                        .anyMatch(
                                at -> tokens.is(at + 1, "PARTITION") && PARTITION_UPKEEP.contains(tokens.keyword(at)));
    }

    /** Whether {@code SELECT *} gives other columns afterwards. */
    boolean changesColumnList() {
        return !before.columns().stream()
                .map(TableColumn::name)
                .toList()
                .equals(after.columns().stream().map(TableColumn::name).toList());
    }

    /** Of a change that is not instant: whether it reads the rows, to build an index or the table. */
    boolean builds() {
        Map<String, String> sources = sourceColumns();
        List<TableColumn> stored = after.columns();
        boolean samePlaces = stored.size() == before.columns().size()
                && stored.stream().allMatch(column -> {
                    TableColumn old = before.columns().get(column.position());
                    return old.name().equals(sources.get(column.name()))
                            && old.nullable() == column.nullable()
                            && old.generated() == column.generated();
                });
        return !samePlaces
                || REBUILDING.stream().anyMatch(text::hasWord)
                || after.indexes().stream()
                        .anyMatch(index -> before.indexes().stream().noneMatch(old -> isSame(old, index, sources)));
    }

    private static boolean isSame(Index old, Index index, Map<String, String> sources) {
        return old.primary() == index.primary()
                && old.unique() == index.unique()
                && old.type().equals(index.type())
                && (old.name().equals(index.name())
                        || index.columns().size() == index.parts().size())
                && old.parts()
                        .equals(index.parts().stream()
                                .map(part -> new Index.Part(sources.get(part.column()), part.prefix()))
                                .toList());
    }

    /** By each column that has values from before, the column that they come from. */
    Map<String, String> sourceColumns() {
        Map<String, String> sources = new HashMap<>();
        for (TableColumn old : before.columns()) {
            TableColumn heir = successorOf(old);
            if (heir != null) {
                sources.put(heir.name(), old.name());
            }
        }
        return sources;
    }

    /** Whether it has the option {@code AUTO_INCREMENT = n}. */
    boolean setsCounter() {
        Tokens tokens = text.tokens();
        return IntStream.range(0, tokens.count())
                .anyMatch(at -> tokens.is(at, "AUTO_INCREMENT")
                        && (tokens.is(at + 1, "=") || tokens.kind(at + 1) == TokenKind.INTEGER));
    }

    static boolean holdsAllOf(TableColumn wide, TableColumn narrow) {
        if (narrow.integerBits() > 0) {
            return wide.unsigned() == narrow.unsigned()
                    ? wide.integerBits() >= narrow.integerBits()
                    : narrow.unsigned() && wide.integerBits() > narrow.integerBits();
        }
        return wide.isText() == narrow.isText()
                && wide.isBinary() == narrow.isBinary()
                && Objects.equals(wide.collation(), narrow.collation())
                && wide.maxLength() >= narrow.maxLength();
    }

    private static boolean differsByServer(TableColumn column) {
        return column.defaultIsExpression()
                && DIFFERS_BY_SERVER
                        .matcher(String.valueOf(column.defaultValue()))
                        .find();
    }

    /** The result cannot show this where another column takes over the name. */
    private boolean removes(String column) {
        return text.ddl().actions().stream().anyMatch(action -> column.equalsIgnoreCase(removedBy(action)));
    }

    private boolean isRenamed(TableColumn column) {
        return oldNameOf(column) != null;
    }

    private @Nullable String oldNameOf(TableColumn column) {
        for (Ddl.Action action : text.ddl().actions()) {
            if (column.name().equalsIgnoreCase(newNameIn(action))) {
                return removedBy(action);
            }
        }
        return null;
    }

    /** The column that an action drops or renames, if any. */
    private @Nullable String removedBy(Ddl.Action action) {
        Tokens tokens = text.tokens();
        int name = columnToken(action);
        if (tokens.is(action.first(), "DROP")) {
            String next = tokens.keyword(action.first() + 1);
            return NO_COLUMNS.contains(next) || next.equals("PARTITION") ? null : tokens.name(name);
        }
        String newName = newNameIn(action);
        return newName == null || newName.equalsIgnoreCase(tokens.name(name)) ? null : tokens.name(name);
    }

    private @Nullable String newNameIn(Ddl.Action action) {
        Tokens tokens = text.tokens();
        if (tokens.is(action.first(), "CHANGE")) {
            return tokens.name(columnToken(action) + 1);
        }
        boolean renames = tokens.is(action.first(), "RENAME") && tokens.is(action.first() + 1, "COLUMN");
        return renames ? tokens.name(columnToken(action) + 2) : null;
    }

    private int columnToken(Ddl.Action action) {
        return action.first() + (text.tokens().is(action.first() + 1, "COLUMN") ? 2 : 1);
    }
}
