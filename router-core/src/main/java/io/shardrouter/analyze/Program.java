package io.shardrouter.analyze;

import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the text of a view or stored program tells of the rows that it may change. Where it cannot tell, it says too much.
 *
 * @param kind view, trigger, procedure, function or event
 * @param names a view's tables; of a program, every name in it
 * @param changes null if the account may not read its body
 */
public record Program(
        String kind,
        String name,
        Set<String> names,
        @Nullable List<Change> changes,
        @Nullable Trigger trigger) {
    private static final Set<String> VERBS = Set.of("INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE");

    /** What one statement does to one table or view. {@code assigned} is null if it may assign any column. */
    public record Change(
            String table,
            boolean inserts,
            boolean deletes,
            @Nullable Set<String> assigned) {
        /** Through a view, whose columns have names of their own. */
        Change passedTo(String base) {
            return new Change(base, inserts, deletes, assigned == null || !assigned.isEmpty() ? null : assigned);
        }
    }

    /** {@code event} is INSERT, UPDATE or DELETE, and {@code assigned} has the columns of NEW that it may set. */
    public record Trigger(String table, String event, Set<String> assigned) {}

    public static Program view(String name, Collection<String> tables) {
        return new Program("view", name, Set.copyOf(tables), List.of(), null);
    }

    public static Program routine(String kind, String name, @Nullable Tokens body) {
        return body == null
                ? new Program(kind, name, Set.of(), null, null)
                : new Program(kind, name, namesIn(body), changesIn(body), null);
    }

    public static Program trigger(String name, String table, String event, Tokens body) {
        return new Program(
                "trigger", name, namesIn(body), changesIn(body), new Trigger(table, event, assignedIn(body)));
    }

    /** Null unless the statement defines a view, or the body of a program. */
    public static @Nullable Program definedBy(Ddl ddl, Tokens tokens) {
        if (ddl.query() != null && ddl.kind() != Ddl.Kind.CREATE_TABLE) {
            return view(
                    ddl.tables().get(0).table().name().text(),
                    Nodes.all(ddl.query(), TableName.class).stream()
                            .map(table -> table.name().text())
                            .toList());
        }
        if (ddl.name() == null || ddl.body() == null) {
            return null;
        }
        String name = ddl.name().name().text();
        Tokens body = slice(tokens, ddl.body().first(), ddl.body().last());
        return ddl.kind() == Ddl.Kind.CREATE_TRIGGER
                ? trigger(
                        name,
                        ddl.tables().get(0).table().name().text(),
                        tokens.keyword(ddl.name().last() + 2),
                        body)
                : routine(ddl.kind().name().replaceFirst(".*_", "").toLowerCase(Locale.ROOT), name, body);
    }

    public static List<Change> changesOf(Write write) {
        if (write instanceof Write.Insert insert) {
            return List.of(new Change(
                    insert.table().name().name().text(), true, insert.replace(), assigned(insert.onDuplicate(), null)));
        }
        List<Change> changes = new ArrayList<>();
        if (write instanceof Write.Update update) {
            for (TableRef.Table table : joined(update.tables())) {
                changes.add(new Change(table.name().name().text(), false, false, assigned(update.set(), table)));
            }
        } else if (write instanceof Write.Delete delete) {
            for (TableRef.Table table : joined(delete.tables())) {
                boolean target = delete.targets().isEmpty()
                        || delete.targets().stream().anyMatch(alias -> standsFor(alias.name(), table));
                changes.add(new Change(table.name().name().text(), false, target, Set.of()));
            }
        }
        return changes;
    }

    private static List<TableRef.Table> joined(List<TableRef> from) {
        List<TableRef.Table> tables = new ArrayList<>();
        from.forEach(part -> Nodes.walk(part, node -> {
            if (node instanceof TableRef.Table table) {
                tables.add(table);
            }
            return !(node instanceof Query);
        }));
        return tables;
    }

    private static Set<String> assigned(List<Write.Assignment> assignments, TableRef.@Nullable Table table) {
        return assignments.stream()
                .map(Write.Assignment::column)
                .filter(column -> table == null || column.table() == null || standsFor(column.table(), table))
                .map(column -> column.name().text())
                .collect(Collectors.toSet());
    }

    private static boolean standsFor(Name qualifier, TableRef.Table table) {
        return qualifier.text().equalsIgnoreCase(table.exposedName().text());
    }

    private static List<Change> changesIn(Tokens body) {
        List<Change> changes = new ArrayList<>();
        for (int i = 0; i < body.count(); i++) {
            boolean function = body.is(i + 1, "(") && !body.is(i, "UPDATE");
            if (VERBS.contains(body.keyword(i)) && !function && !body.is(i - 1, "FOR") && !body.is(i - 1, ".")) {
                int first = i;
                while (i + 1 < body.count() && !body.is(i + 1, ";")) {
                    i++;
                }
                changes.addAll(changesOf(slice(body, first, i)));
            }
        }
        return changes;
    }

    /** One that the parser does not take, as with a variable in its LIMIT, may do anything to whatever it names. */
    private static List<Change> changesOf(Tokens statement) {
        List<Change> any = namesIn(statement).stream()
                .map(name -> new Change(name, true, true, null))
                .toList();
        try {
            return Parser.parse(statement) instanceof Write write ? changesOf(write) : any;
        } catch (Refusal notUnderstood) {
            return any;
        }
    }

    /** A procedure can set an argument. */
    private static Set<String> assignedIn(Tokens body) {
        Set<String> columns = new HashSet<>();
        boolean inCall = false;
        for (int i = 0; i < body.count(); i++) {
            inCall = body.is(i, "CALL") || (inCall && !body.is(i, ";"));
            boolean set =
                    (body.is(i - 1, "SET") || body.is(i - 1, ",")) && (body.is(i + 3, "=") || body.is(i + 3, ":="));
            if ((set || inCall) && body.isName(i) && body.name(i).equalsIgnoreCase("NEW") && body.is(i + 1, ".")) {
                columns.add(body.name(i + 2));
            }
        }
        return columns;
    }

    private static Set<String> namesIn(Tokens tokens) {
        return IntStream.range(0, tokens.count())
                .filter(tokens::isName)
                .mapToObj(tokens::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Without comments, since a version comment may begin before it or end behind it. */
    private static Tokens slice(Tokens tokens, int first, int last) {
        StringBuilder text = new StringBuilder();
        for (int i = first; i <= last; i++) {
            text.append(i > first && tokens.start(i) > tokens.end(i - 1) ? " " : "")
                    .append(tokens.text(i));
        }
        return Lexer.lex(text.toString(), tokens.mode());
    }

    public boolean isView() {
        return kind.equals("view");
    }

    @Override
    public String toString() {
        return kind + " " + name;
    }
}
