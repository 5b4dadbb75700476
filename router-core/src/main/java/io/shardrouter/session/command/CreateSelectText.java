package io.shardrouter.session.command;

import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a {@code CREATE TABLE … SELECT} apart, into a plain {@code CREATE TABLE} and an {@code INSERT … SELECT}. */
final class CreateSelectText {
    private static final Set<String> NO_COLUMN =
            Set.of("CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "FOREIGN", "CHECK");

    private final Tokens tokens;
    private final Query query;
    private final TableName name;
    private final List<Element> own;
    private final int firstOption;
    private final int lastOption;
    private final String verb;

    /** {@code column} is null for a key or a constraint. */
    record Element(@Nullable String column, String sql) {
        boolean defines(Element other) {
            return column != null && column.equalsIgnoreCase(other.column);
        }
    }

    CreateSelectText(Ddl ddl, Tokens tokens) {
        this.tokens = tokens;
        this.query = Objects.requireNonNull(ddl.query());
        this.name = ddl.tables().get(0).table();
        int opening = name.last() + 1;
        boolean hasList = tokens.is(opening, "(") && opening < query.first();
        this.own = hasList ? elements(tokens, tokens.splicer(), opening) : List.of();
        this.firstOption = hasList ? tokens.endOfList(opening + 1, false) + 1 : opening;
        int last = query.first() - (tokens.is(query.first() - 1, "AS") ? 2 : 1);
        this.verb = tokens.is(last, "IGNORE") ? "INSERT IGNORE" : tokens.is(last, "REPLACE") ? "REPLACE" : "INSERT";
        this.lastOption = verb.equals("INSERT") ? last : last - 1;
    }

    private static List<Element> elements(Tokens text, Splicer splicer, int opening) {
        List<Element> elements = new ArrayList<>();
        for (int first = opening + 1; first == opening + 1 || text.is(first - 1, ","); ) {
            int end = text.endOfList(first, true);
            boolean column = text.isName(first) && !NO_COLUMN.contains(text.keyword(first));
            elements.add(new Element(column ? text.name(first) : null, splicer.render(first, end - 1)));
            first = end + 1;
        }
        return elements;
    }

    String table() {
        return name.name().text();
    }

    boolean ifNotExists() {
        return tokens.is(name.first() - 1, "EXISTS");
    }

    Tokens query() {
        return Lexer.lex(tokens.text(query), tokens.mode());
    }

    /** The query with no rows, which has the same types. */
    Tokens emptyQuery() {
        Splicer splicer = tokens.splicer();
        if (query.limit() != null) {
            splicer.replace(query.limit(), "LIMIT 0");
        } else {
            splicer.insertAfter(
                    query.orderBy() != null
                            ? query.orderBy().last()
                            : query.body().last(),
                    " LIMIT 0");
        }
        return Lexer.lex(splicer.render(query), tokens.mode());
    }

    /** A temporary table with the query's columns, behind a key that a server may insist on. */
    String createSample(String sample, String emptyQuery) {
        StringBuilder sql =
                new StringBuilder("CREATE TEMPORARY TABLE %s (`~key` INT PRIMARY KEY DEFAULT 0) ENGINE = InnoDB"
                        .formatted(Quote.name(sample)));
        // MySQL shows a column's character set only where it is not the table's.
        for (int i = firstOption; i < lastOption; i++) {
            boolean charset = tokens.is(i, "CHARSET")
                    || (tokens.is(i, "SET") && (tokens.is(i - 1, "CHARACTER") || tokens.is(i - 1, "CHAR")));
            if (charset || tokens.is(i, "COLLATE")) {
                sql.append(charset ? " CHARSET " : " COLLATE ")
                        .append(tokens.text(i + (tokens.is(i + 1, "=") ? 2 : 1)));
            }
        }
        return sql + " AS " + emptyQuery;
    }

    /** The query's columns, from the sample's {@code SHOW CREATE TABLE} under an empty {@code sql_mode}. */
    List<Element> columnsOf(String sample) {
        Tokens shown = Lexer.lex(sample, SqlMode.of("", tokens.mode().serverVersion()));
        Splicer splicer = shown.splicer();
        for (int i = 0; i < shown.count(); i++) {
            if (shown.kind(i) == TokenKind.STRING) {
                splicer.replace(i, i, Quote.text(shown.name(i), tokens.mode().backslashEscapes()));
            }
        }
        int opening = 4;
        Set<String> primary = primaryKey();
        for (int first = opening + 1;
                first == opening + 1 || shown.is(first - 1, ",");
                first = shown.endOfList(first, true) + 1) {
            if (primary.contains(shown.name(first))) {
                dropNull(shown, splicer, first);
            }
        }
        return elements(shown, splicer, opening).stream()
                .filter(element -> element.column() != null)
                .skip(1)
                .toList();
    }

    /** The names in the statement's own {@code PRIMARY KEY (…)}. */
    private Set<String> primaryKey() {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Element element : own) {
            Tokens key = Lexer.lex(element.sql(), tokens.mode());
            if (element.column() == null && IntStream.range(0, key.count()).anyMatch(i -> key.is(i, "PRIMARY"))) {
                IntStream.range(0, key.count())
                        .filter(i -> key.isName(i) && (key.is(i - 1, "(") || key.is(i - 1, ",")))
                        .forEach(i -> names.add(key.name(i)));
            }
        }
        return names;
    }

    /** A primary key makes a column NOT NULL, unless its definition says otherwise. */
    private static void dropNull(Tokens shown, Splicer splicer, int first) {
        for (int i = first; i < shown.endOfList(first, true); i++) {
            if (shown.is(i, "DEFAULT") && shown.is(i + 1, "NULL")) {
                splicer.replace(shown.is(i - 1, "NULL") ? i - 1 : i, i + 1, "");
            }
        }
    }

    /** As in MySQL, the columns that only the statement defines come first, and its definitions outweigh the query's. */
    String create(String as, boolean temporary, List<Element> selected) {
        Stream<Element> first = own.stream().filter(element -> selected.stream().noneMatch(element::defines));
        Stream<Element> rest = selected.stream()
                .flatMap(column -> own.stream().anyMatch(column::defines)
                        ? own.stream().filter(column::defines)
                        : Stream.of(column));
        return "CREATE %sTABLE %s (%s) %s"
                .formatted(
                        temporary ? "TEMPORARY " : "",
                        Quote.name(as),
                        Stream.concat(first, rest).map(Element::sql).collect(Collectors.joining(", ")),
                        tokens.splicer().render(firstOption, lastOption));
    }

    String insert(String into, List<Element> selected) {
        return "%s INTO %s (%s) %s"
                .formatted(
                        verb,
                        Quote.name(into),
                        selected.stream()
                                .map(column -> Quote.name(Objects.requireNonNull(column.column())))
                                .collect(Collectors.joining(", ")),
                        tokens.text(query));
    }
}
