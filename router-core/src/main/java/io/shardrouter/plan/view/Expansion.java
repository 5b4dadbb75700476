package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.analyze.Source;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What turns the statements of one fingerprint into statements on tables. Their literals and markers stay as they are. */
public final class Expansion {
    private final Analysis analysis;
    private final Edits edits;
    private final List<QueryBody.SelectItem> relabelled;
    private final List<RowCheck> checks = new ArrayList<>(0);
    private @Nullable String insertedView;
    private boolean hidesId;

    /** Throws {@link io.shardrouter.sql.NotLoaded}, or a {@link Refusal}. The result holds only for a statement that home finds valid. */
    public Expansion(Analysis analysis, Tokens tokens, Dialect dialect) {
        this.analysis = analysis;
        Resolution resolution = analysis.resolution();
        Statement statement =
                analysis.statement() instanceof Command.Explain explain ? explain.statement() : analysis.statement();
        Openings openings = new Openings(analysis.schema(), dialect);
        resolution.sources().forEach(source -> openings.reserve(source.alias()));
        Substitution substitution = new Substitution(analysis, tokens, openings);
        for (Source view : resolution.written()) {
            if (!analysis.viewsToExpand().contains(view)) {
                continue;
            }
            if (statement instanceof Write.Insert insert) {
                // Its table can have no alias, and so takes its name whatever else has it.
                ViewParts parts = writable(
                        view,
                        new Openings(analysis.schema(), dialect)
                                .open(view.table(), Openings.Use.WRITTEN, "")
                                .parts());
                parts.tables().forEach(entry -> openings.reserve(entry.alias()));
                ViewParts.Entry entry = new InsertThrough(insert, resolution, parts)
                        .edit(substitution.edits(), analysis.schema().database());
                addCheck(view, parts, entry, null, tokens);
                TableColumn id = Objects.requireNonNull(entry.table()).autoIncrement();
                hidesId = id != null && !parts.columns().contains(ViewParts.ViewColumn.of(entry, id.name()));
                insertedView = view.table().name();
            } else {
                substitution.expand(view, Openings.Use.WRITTEN, " FOR UPDATE", view::alias);
                ViewParts parts = writable(view, substitution.merged(view));
                if (statement instanceof Write.Update update) {
                    checkUpdate(update, view, parts, substitution, tokens);
                }
            }
        }
        for (Source view : analysis.viewsToExpand()) {
            if (!resolution.written().contains(view)) {
                substitution.expand(view, Openings.Use.READ, lockOf(view), view::alias);
            }
        }
        edits = substitution.finish(null);
        relabelled = Nodes.all(statement, QueryBody.SelectItem.class).stream()
                .filter(item -> edits.touch(item) && analysis.rewrites().label(item, tokens) != null)
                .toList();
    }

    /** MySQL locks the rows behind a view that it merges, but not those behind a derived table. */
    private String lockOf(Source source) {
        for (Query.Lock lock : source.block().locks()) {
            if (lock.of().isEmpty()
                    || lock.of().stream()
                            .anyMatch(alias -> analysis.resolution().source(alias) == source)) {
                return (lock.exclusive() ? " FOR UPDATE" : " FOR SHARE")
                        + (lock.nowait() ? " NOWAIT" : lock.skipLocked() ? " SKIP LOCKED" : "");
            }
        }
        return "";
    }

    private static ViewParts writable(Source view, @Nullable ViewParts parts) {
        if (parts == null) {
            throw notWritable(view);
        }
        return parts;
    }

    static Refusal notWritable(Source view) {
        return Refusal.of(("This statement cannot be turned into a write to the table behind the view %s. "
                        + "Join the view with ON and qualify the columns, or write to that table itself.")
                .formatted(view.table()));
    }

    private void checkUpdate(
            Write.Update update, Source view, ViewParts parts, Substitution substitution, Tokens tokens) {
        Map<ViewParts.Entry, Set<String>> assigned = new LinkedHashMap<>();
        for (Write.Assignment assignment : update.set()) {
            Field field = analysis.resolution().field(assignment.column());
            if (field != null && field.source() == view) {
                ViewParts.ViewColumn column = substitution.column(field);
                ViewParts.Entry entry = column.entry();
                if (entry == null || entry.table() == null) {
                    throw notWritable(view);
                }
                assigned.computeIfAbsent(entry, any -> new HashSet<>()).add(column.name());
            }
        }
        assigned.forEach((entry, columns) -> addCheck(view, parts, entry, columns, tokens));
    }

    private void addCheck(
            Source view, ViewParts parts, ViewParts.Entry entry, @Nullable Set<String> assigned, Tokens tokens) {
        RowCheck check = CheckOption.of(view.table(), parts, entry, assigned, analysis.schema(), tokens.mode());
        if (check != null) {
            checks.add(check);
            if (Nodes.all(analysis.statement(), Write.Insert.class).stream()
                    .anyMatch(insert -> !insert.onDuplicate().isEmpty())) {
                CheckOption.requireUnset(check.table(), check.columns(), "UPDATE", analysis.schema());
            }
        }
    }

    /** The alias that a table has from its second use on. */
    public static String furtherAlias(String table, int use) {
        return table + "~" + use;
    }

    public Tokens apply(Tokens tokens) {
        Splicer splicer = edits.on(tokens);
        for (QueryBody.SelectItem item : relabelled) {
            splicer.insertAfter(
                    item.last(),
                    " AS "
                            + Quote.name(
                                    Objects.requireNonNull(analysis.rewrites().label(item, tokens))));
        }
        StringBuilder sql = new StringBuilder(splicer.render());
        for (String comment : tokens.comments()) {
            // It may be a hint for the router.
            if (tokens.sql().indexOf(comment, tokens.end(tokens.count() - 1)) >= 0) {
                sql.append('\n').append(comment);
            }
        }
        return Lexer.lex(sql.toString(), tokens.mode());
    }

    /** Whether it inserts through a view that leaves out the id, so that {@code LAST_INSERT_ID()} stays as it is. */
    public boolean hidesId() {
        return hidesId;
    }

    public List<RowCheck> checks() {
        return checks;
    }

    /** MySQL does not name a column that a view may hide. */
    public Warning asThroughView(Warning warning) {
        return insertedView == null || !ErrorCode.NO_DEFAULT_FOR_FIELD.is(warning)
                ? warning
                : new Warning(warning.level(), ErrorCode.NO_DEFAULT_FOR_VIEW_FIELD.number(), noDefault());
    }

    public SQLException asThroughView(SQLException error) {
        return insertedView == null || !ErrorCode.NO_DEFAULT_FOR_FIELD.is(error)
                ? error
                : ErrorCode.NO_DEFAULT_FOR_VIEW_FIELD.error(noDefault());
    }

    private String noDefault() {
        return "Field of view '%s.%s' underlying table doesn't have a default value"
                .formatted(analysis.schema().database(), insertedView);
    }

    public long bytes() {
        return edits.bytes();
    }
}
