package io.shardrouter.analyze;

import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.With;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The databases whose tables and routines a statement names, from its syntax alone. */
public final class NamedDatabases {
    private static final Set<String> SHOWN_OF_A_DATABASE = Set.of("TABLES", "TABLE STATUS", "TRIGGERS", "EVENTS");

    private static final Set<String> SHOWN_OF_ALL =
            Set.of("DATABASES", "GRANTS", "PROCEDURE STATUS", "FUNCTION STATUS");

    private final Statement statement;
    private final ServerDefaults server;
    private final Set<String> qualifiers = new LinkedHashSet<>();
    private final List<Expr.Call> databaseCalls = new ArrayList<>();
    private boolean unqualified;
    private boolean systemViews;

    public NamedDatabases(Statement statement, ServerDefaults server) {
        this.statement = statement;
        this.server = server;
        if (statement instanceof Command.Show show) {
            systemViews = SHOWN_OF_ALL.contains(show.kind());
            TableName object = show.object();
            if (show.schema() != null || object != null || SHOWN_OF_A_DATABASE.contains(show.kind())) {
                note(show.schema() != null || object == null ? show.schema() : object.schema());
            }
            if (show.where() != null) {
                visit(show.where(), Set.of());
            }
            return;
        }
        visit(statement, Set.of());
        if (statement instanceof Ddl ddl) {
            if (ddl.name() != null) {
                note(ddl.name().schema());
            }
            // A view would keep the call.
            unqualified |= !databaseCalls.isEmpty();
            databaseCalls.clear();
        }
    }

    /** Folded, and without {@code information_schema}. */
    public Set<String> qualifiers() {
        return qualifiers;
    }

    /** Whether it names something of the session's default database. */
    public boolean hasUnqualified() {
        return unqualified;
    }

    public boolean readsSystemViews() {
        return systemViews;
    }

    /** The statement for connections whose default database is another than the session's. Labels stay as they are. */
    public Tokens withDatabaseCallsAs(@Nullable String database, Tokens tokens) {
        if (databaseCalls.isEmpty()) {
            return tokens;
        }
        Splicer splicer = tokens.splicer();
        String value = database == null ? "CAST(NULL AS CHAR(64))" : "(" + Quote.text(database) + ")";
        databaseCalls.forEach(call -> splicer.replace(call, value));
        for (QueryBody.SelectItem item : Nodes.all(statement, QueryBody.SelectItem.class)) {
            if (item.alias() == null
                    && databaseCalls.stream()
                            .anyMatch(call -> item.first() <= call.first() && call.last() <= item.last())) {
                splicer.insertAfter(item.last(), " AS " + Quote.name(tokens.label(item.expr())));
            }
        }
        return Lexer.lex(splicer.render(), tokens.mode());
    }

    private void visit(Node node, Set<String> ctes) {
        if (node instanceof TableName table) {
            note(table, ctes);
        } else if (node instanceof Ddl.TableUse use
                && use.role() == Ddl.Role.REFERENCES
                && use.table().schema() == null) {
            // MySQL looks for it beside the child.
            return;
        } else if (node instanceof Expr.StoredCall call) {
            note(call.schema());
        } else if (node instanceof Command.Call call) {
            note(call.schema());
        } else if (node instanceof Expr.Call call
                && (call.name().equals("DATABASE") || call.name().equals("SCHEMA"))) {
            databaseCalls.add(call);
        }
        Set<String> visible = ctes;
        for (Node child : node.children()) {
            if (child instanceof With with) {
                visible = visitWith(with, visible);
            } else {
                visit(child, visible);
            }
        }
    }

    private Set<String> visitWith(With with, Set<String> outer) {
        Set<String> visible = new HashSet<>(outer);
        for (With.Cte cte : with.ctes()) {
            String name = server.fold(cte.name().text());
            if (with.recursive()) {
                visible.add(name);
            }
            visit(cte.query(), visible);
            visible.add(name);
        }
        return visible;
    }

    private void note(TableName table, Set<String> ctes) {
        if (table.schema() != null || !ctes.contains(server.fold(table.name().text()))) {
            note(table.schema());
        }
    }

    private void note(@Nullable Name qualifier) {
        if (qualifier == null) {
            unqualified = true;
        } else if (SystemViews.isSchema(qualifier.text())) {
            systemViews = true;
        } else {
            qualifiers.add(server.fold(qualifier.text()));
        }
    }
}
