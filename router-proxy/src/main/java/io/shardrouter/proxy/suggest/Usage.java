package io.shardrouter.proxy.suggest;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Source;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the statements of one digest do with which tables, whatever their placement. */
final class Usage {
    final Digest digest;
    /** Empty if the statement is not understood. */
    final List<Read> reads = new ArrayList<>();

    final Set<Table> written = new LinkedHashSet<>();

    private final SourceSchema schema;
    private final Tokens tokens;
    private final @Nullable Analysis analysis;
    private final Map<Place, List<@Nullable String>> soleValues = new HashMap<>();

    /** One mention of a table. {@code given} are the columns for which the statement has values. */
    record Read(Source source, Table table, Set<TableColumn> given, boolean inserted) {}

    /** The analysis is null if the statement is not understood; then the tokens need only be its beginning. */
    Usage(Digest digest, SourceSchema schema, Tokens tokens, @Nullable Analysis analysis) {
        this.digest = digest;
        this.schema = schema;
        this.tokens = tokens;
        this.analysis = analysis;
        if (analysis == null) {
            noteTarget();
            return;
        }
        written.addAll(analysis.traits().written());
        for (Source source : analysis.resolution().sources()) {
            if (source.kind() == Source.Kind.TABLE) {
                boolean inserted = isInsert() && analysis.resolution().written().contains(source);
                Set<TableColumn> given = source.fields().stream()
                        .filter(field -> !inserted && analysis.givesValues(List.of(field)))
                        .map(field -> Objects.requireNonNull(field.column()))
                        .collect(Collectors.toSet());
                reads.add(new Read(source, source.table(), given, inserted));
            }
        }
    }

    /** A busy table must not be taken for a quiet one because its statements are long. */
    private void noteTarget() {
        if (isInsert() || tokens.is(0, "UPDATE") || isDelete()) {
            IntStream.range(1, tokens.count())
                    .filter(i -> tokens.isName(i) && !tokens.is(i + 1, "."))
                    .mapToObj(i -> schema.table(tokens.name(i)))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresent(written::add);
        }
    }

    boolean isUnderstood() {
        return analysis != null;
    }

    boolean isInsert() {
        return tokens.is(0, "INSERT") || tokens.is(0, "REPLACE");
    }

    boolean isDelete() {
        return tokens.is(0, "DELETE");
    }

    /** Whether it is an insert that cannot update instead. */
    boolean onlyAddsRows() {
        return tokens.is(0, "INSERT")
                && (analysis == null
                        || !(analysis.statement() instanceof Write.Insert insert)
                        || insert.onDuplicate().isEmpty());
    }

    Set<Table> tables() {
        Set<Table> tables = new LinkedHashSet<>(written);
        reads.forEach(read -> tables.add(read.table()));
        return tables;
    }

    /** Whether it writes a value to one of these columns, or takes one away. */
    boolean changes(Read read, List<String> columns) {
        Analysis known = Objects.requireNonNull(analysis);
        if (!known.resolution().written().contains(read.source())) {
            return false;
        }
        return !(known.statement() instanceof Write.Update update)
                || update.set().stream()
                        .map(assignment -> known.resolution().field(assignment.column()))
                        .anyMatch(field -> field != null
                                && field.source() == read.source()
                                && columns.stream().anyMatch(field.name()::equalsIgnoreCase));
    }

    /** The other mentions of tables whose values a column must have, each with its column. */
    Map<Read, Set<TableColumn>> narrowing(Read read, TableColumn column) {
        Map<Read, Set<TableColumn>> found = new LinkedHashMap<>();
        Field own = Objects.requireNonNull(read.source().field(column.name()));
        for (Field field : Objects.requireNonNull(analysis).equalities().narrowing(own)) {
            for (Read other : reads) {
                if (other.source() != read.source() && other.source() == field.source()) {
                    found.computeIfAbsent(other, key -> new HashSet<>()).add(Objects.requireNonNull(field.column()));
                }
            }
        }
        return found;
    }

    /** The one value that all rows have in this column, as it is written; null if they can have several. All markers count as equal. */
    @Nullable
    String soleValue(Read read, Place key) {
        if (read.inserted()) {
            return insertedValue(key);
        }
        if (!read.given().contains(key.column())) {
            return null;
        }
        int place = Objects.requireNonNull(analysis).resolution().sources().indexOf(read.source());
        return soleValues.computeIfAbsent(key, this::soleValues).get(place);
    }

    /** By source, as the router's own analysis finds them. */
    private List<@Nullable String> soleValues(Place key) {
        Analysis sharded = Workload.analyze(tokens, schema.shardedBy(key));
        List<@Nullable String> values = new ArrayList<>(Collections.nCopies(
                Objects.requireNonNull(analysis).resolution().sources().size(), null));
        if (sharded != null) {
            for (Analysis.Pin pin : sharded.pins()) {
                Expr sole = pin.soleKey();
                values.set(sharded.resolution().sources().indexOf(pin.source()), sole == null ? null : valueOf(sole));
            }
        }
        return values;
    }

    private @Nullable String insertedValue(Place key) {
        Analysis known = Objects.requireNonNull(analysis);
        Write.Insert insert = (Write.Insert) known.statement();
        if (insert.query() != null) {
            return null;
        } else if (insert.rows().size() <= 1) {
            return "?";
        }
        InsertShape shape = known.writeShape().insert();
        int at = shape == null ? -1 : shape.columns().indexOf(key.column());
        if (shape == null || at < 0) {
            return null;
        }
        Set<String> values =
                shape.rows().stream().map(row -> valueOf(row.get(at))).collect(Collectors.toSet());
        return values.size() == 1 && !key.isUnique() ? values.iterator().next() : null;
    }

    private String valueOf(Expr value) {
        return tokens.text(value).replace("'", "");
    }
}
