package io.shardrouter.proxy.compare;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.proxy.suggest.DigestReader;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableRef;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Values for a read whose own MySQL has not recorded: one that was prepared, or too long. Each comes from a row of the column
 * that is named last before it, so that the read finds something.
 */
final class MadeUpValues {
    /** Begins such a read, since the source records it too. */
    static final String MARK = "/* import --compare, values made up */ ";

    private static final String ANY = "1";
    private static final int LONGEST = 1000;

    private final Connection source;
    private final String schema;
    private final Map<String, Optional<TableDefinition>> tables = new HashMap<>();
    private final Map<List<String>, String> literals = new HashMap<>();

    MadeUpValues(Connection source, String schema) {
        this.source = source;
        this.schema = schema;
    }

    Tokens fill(Tokens tokens) throws SQLException {
        Map<String, TableDefinition> named = tablesOf(tokens);
        Splicer text = tokens.splicer();
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.kind(i) == TokenKind.MARKER) {
                text.replace(i, i, " " + valueAt(tokens, i, named) + " ");
            }
        }
        return Lexer.lex(MARK + text.render(), tokens.mode());
    }

    private String valueAt(Tokens tokens, int marker, Map<String, TableDefinition> named) throws SQLException {
        if (tokens.countsRows(marker)) {
            return tokens.is(marker - 1, "OFFSET") || tokens.is(marker + 1, ",") ? "0" : "10";
        }
        if (tokens.is(marker - 1, "INTERVAL") || tokens.is(marker - 1, "BY")) {
            return ANY;
        }
        for (int i = marker - 1; i >= 0 && !tokens.is(i, "SELECT"); i--) {
            TableDefinition qualifier =
                    tokens.is(i - 1, ".") && tokens.isName(i - 2) ? named.get(tokens.name(i - 2)) : null;
            for (TableDefinition table : qualifier != null ? List.of(qualifier) : named.values()) {
                TableColumn column = tokens.isName(i) ? table.column(tokens.name(i)) : null;
                if (column != null) {
                    return literal(table, column, tokens.mode());
                }
            }
        }
        return ANY;
    }

    /** By alias. */
    private Map<String, TableDefinition> tablesOf(Tokens tokens) throws SQLException {
        Map<String, TableDefinition> named = new LinkedHashMap<>();
        List<TableRef.Table> references;
        try {
            references = Nodes.all(Parser.parse(tokens), TableRef.Table.class);
        } catch (Refusal refusal) {
            // The router will say so, whatever the values.
            return named;
        }
        for (TableRef.Table reference : references) {
            String name = reference.name().name().text();
            Optional<TableDefinition> table = tables.get(name);
            if (table == null) {
                table = Optional.ofNullable(new TableReader(source, schema).read(name));
                tables.put(name, table);
            }
            Name alias = reference.alias();
            table.ifPresent(found -> named.put(alias == null ? name : alias.text(), found));
        }
        return named;
    }

    private String literal(TableDefinition table, TableColumn column, SqlMode mode) throws SQLException {
        List<String> key = List.of(table.name(), column.name());
        String known = literals.get(key);
        if (known == null) {
            known = lookUp(table, column, mode);
            literals.put(key, known);
        }
        return known;
    }

    private String lookUp(TableDefinition table, TableColumn column, SqlMode mode) throws SQLException {
        // In the order of the primary key, all columns come from one row.
        String order = table.indexes().stream()
                .filter(Index::primary)
                .map(index -> " ORDER BY " + Quote.name(index.columns().get(0)))
                .findFirst()
                .orElse("");
        String sql = "SELECT LEFT(%1$s, %2$s) FROM %3$s AS %4$s WHERE %1$s IS NOT NULL%5$s LIMIT 1"
                .formatted(Quote.name(column.name()), LONGEST, Quote.name(table.name()), DigestReader.OWN_MARK, order);
        boolean number = column.integerBits() > 0 || column.dataType().equals("decimal");
        try {
            return Sql.list(
                            source,
                            sql,
                            row -> number
                                    ? row.getString(1)
                                    : column.isBinary()
                                            ? Quote.bytes(row.getBytes(1))
                                            : Quote.text(row.getString(1), mode.backslashEscapes()))
                    .stream()
                    .findFirst()
                    .orElse(ANY);
        } catch (SQLException e) {
            if (ErrorKind.OUTAGE.covers(e)) {
                throw e;
            }
            // As from a view that takes too long. Any value will do to see whether the read is refused.
            return ANY;
        }
    }
}
