package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableAlias;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Write;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out the edits that expand the views in one text: a client's statement, or a view's own query. */
final class Substitution {
    private final Analysis analysis;
    private final Resolution resolution;
    private final Tokens tokens;
    private final Openings openings;
    private final Merging merging;
    private final Edits edits = new Edits();
    private final Map<Source, ViewParts> merged = new LinkedHashMap<>();

    /** The sources that stay, under the alias that their columns must now have. */
    private final Map<Source, String> renamed = new HashMap<>();

    Substitution(Analysis analysis, Tokens tokens, Openings openings) {
        this.analysis = analysis;
        this.resolution = analysis.resolution();
        this.tokens = tokens;
        this.openings = openings;
        this.merging = new Merging(analysis, tokens);
    }

    /** For a view's own tables. Qualified, they cannot be taken for a client's common table expressions. */
    void rename(Source source) {
        String alias = openings.alias(
                source.kind() == Source.Kind.TABLE ? source.table().name() : source.alias());
        renamed.put(source, alias);
        if (source.ref() instanceof TableRef.Table table) {
            String name = table.name().name().text();
            boolean own = source.kind() == Source.Kind.TABLE || source.kind() == Source.Kind.UNKNOWN;
            String partitions = table.partitions().isEmpty()
                    ? ""
                    : table.partitions().stream()
                            .map(it -> Quote.name(it.text()))
                            .collect(Collectors.joining(", ", " PARTITION (", ")"));
            int last = Math.max(
                    table.exposedName().token(),
                    table.partitions().isEmpty()
                            ? 0
                            : table.partitions()
                                            .get(table.partitions().size() - 1)
                                            .token()
                                    + 1);
            edits.replace(
                    table.first(),
                    last,
                    (own ? Quote.name(analysis.schema().database(), name) : tokens.text(table.name()))
                            + partitions
                            + (alias.equals(name) ? "" : " AS " + Quote.name(alias)));
        } else {
            Name old = source.ref() instanceof TableRef.Derived derived
                    ? derived.alias()
                    : ((TableRef.JsonTable) source.ref()).alias();
            edits.replace(old.token(), old.token(), Quote.name(alias));
        }
    }

    /** For a view within a view. */
    void expand(Source source, Openings.Use use, String lock) {
        expand(source, use, lock, () -> openings.alias(source.alias()));
    }

    void expand(Source source, Openings.Use use, String lock, Supplier<String> derivedAlias) {
        Openings.Opened opened = openings.open(source.table(), use, lock);
        ViewParts parts = opened.parts();
        if (parts != null && merging.allows(source, parts, use != Openings.Use.READ)) {
            merged.put(source, parts);
            edits.replace(source.ref(), parts.tables().size() == 1 ? parts.from() : "(" + parts.from() + ")");
            return;
        }
        String alias = derivedAlias.get();
        renamed.put(source, alias);
        edits.replace(
                source.ref(),
                "(" + opened.query() + ") AS " + Quote.name(alias)
                        + (opened.needsColumnList()
                                ? " " + InsertShape.listOf(source.table().columns())
                                : ""));
        if (source.block().node() instanceof QueryBody.ExplicitTable table) {
            edits.replace(table.first(), table.first(), "SELECT * FROM");
        }
    }

    /** For the target of an INSERT, whose names the caller deals with itself. */
    Edits edits() {
        return edits;
    }

    @Nullable
    ViewParts merged(Source source) {
        return merged.get(source);
    }

    ViewParts.Entry entry(Source source) {
        return new ViewParts.Entry(
                aliasOf(source),
                source.kind() == Source.Kind.TABLE && !source.isView() ? source.table() : null,
                source.fields().stream().map(Field::name).toList());
    }

    ViewParts.ViewColumn column(Field field) {
        ViewParts view = merged.get(field.source());
        return view == null
                ? ViewParts.ViewColumn.of(entry(field.source()), field.name())
                : view.columns().get(field.source().fields().indexOf(field));
    }

    private String aliasOf(Source source) {
        return renamed.getOrDefault(source, source.alias());
    }

    /** What the views of a block add to its WHERE. */
    List<String> conditionsFor(Block block) {
        return block.sources().stream()
                .filter(source -> merged.containsKey(source) && !source.nullable())
                .flatMap(source -> Objects.requireNonNull(merged.get(source)).conditions().stream())
                .toList();
    }

    /** The order that a block takes over from its view, as in MySQL; or empty. */
    String orderFor(Block block) {
        ViewParts view =
                block.sources().size() == 1 ? merged.get(block.sources().get(0)) : null;
        boolean passesOn = block.orderBy() == null && !Merging.combinesRows(block);
        return view != null && passesOn && (block.select() != null ? isWholeQuery(block) : isPlainWrite(block, view))
                ? view.order()
                : "";
    }

    private boolean isWholeQuery(Block block) {
        return Nodes.all(analysis.statement(), QueryBody.SetOperation.class).stream()
                .noneMatch(set -> set.operands().contains(block.node()));
    }

    private static boolean isPlainWrite(Block block, ViewParts view) {
        return view.tables().size() == 1
                && !(block.node() instanceof Write.Delete delete
                        && !delete.targets().isEmpty());
    }

    /** {@code takenApart} is a block whose clauses the caller puts together. */
    Edits finish(@Nullable Block takenApart) {
        editNames();
        for (Map.Entry<Source, ViewParts> view : merged.entrySet()) {
            TableRef.Join join = view.getKey().nullable() ? merging.outerJoinOf(view.getKey()) : null;
            if (join != null) {
                addTo(Objects.requireNonNull(join.on()), view.getValue().conditions());
            }
        }
        for (Block block : resolution.blocks()) {
            if (block.select() != null) {
                block.select().items().forEach(item -> editItem(item, block));
            }
            if (block != takenApart && block.sources().stream().anyMatch(merged::containsKey)) {
                addClauses(block);
            }
        }
        for (TableAlias alias : Nodes.all(analysis.statement(), TableAlias.class)) {
            Source source = resolution.source(alias);
            ViewParts view = merged.get(source);
            if (view != null) {
                edits.replace(
                        alias,
                        view.tables().stream()
                                .map(entry -> Quote.name(entry.alias()))
                                .collect(Collectors.joining(", ")));
            } else if (source != null && renamed.containsKey(source)) {
                edits.replace(alias, Quote.name(aliasOf(source)));
            }
        }
        return edits;
    }

    private void editNames() {
        Set<Expr> alone = new HashSet<>();
        Nodes.all(analysis.statement(), OrderBy.Item.class)
                .forEach(item -> alone.add(item.expr().unwrapped()));
        Set<Expr> stored =
                analysis.statement() instanceof Write.Insert insert ? InsertThrough.storedNames(insert) : Set.of();
        for (Expr.ColumnRef name : merging.names()) {
            if (resolution.referent(name) instanceof Field field
                    && !stored.contains(name)
                    && !isInsertedView(field.source())) {
                boolean contested = name.table() == null
                        && merged.values().stream().anyMatch(view -> view.countOf(field.name()) > 0);
                if (merged.containsKey(field.source())) {
                    edits.replace(
                            name,
                            alone.contains(name)
                                    ? column(field).forSorting()
                                    : column(field).sql());
                } else if (contested || (name.table() != null && renamed.containsKey(field.source()))) {
                    edits.replace(
                            name,
                            Quote.name(aliasOf(field.source()), name.name().text()));
                }
            }
        }
    }

    private boolean isInsertedView(Source source) {
        return source.block().node() instanceof Write.Insert
                && analysis.viewsToExpand().contains(source);
    }

    private void editItem(QueryBody.SelectItem item, Block block) {
        if (item.expr() instanceof Expr.Star star) {
            List<Source> sources = block.sources().stream()
                    .filter(source -> star.table() == null
                            || analysis.schema()
                                    .defaults()
                                    .fold(source.alias())
                                    .equals(analysis.schema()
                                            .defaults()
                                            .fold(star.table().text())))
                    // As written: the sides of a right join are resolved the other way round.
                    .sorted(Comparator.comparingInt(source -> source.ref().first()))
                    .toList();
            if (sources.stream()
                    .anyMatch(source ->
                            merged.containsKey(source) || (star.table() != null && renamed.containsKey(source)))) {
                edits.replace(star, sources.stream().map(this::allColumns).collect(Collectors.joining(", ")));
            }
        } else if (item.alias() == null
                && item.expr().unwrapped() instanceof Expr.ColumnRef name
                && resolution.referent(name) instanceof Field field
                && merged.containsKey(field.source())) {
            edits.after(item.last(), " AS " + Quote.name(field.name()));
        }
    }

    private String allColumns(Source source) {
        return !merged.containsKey(source)
                ? Quote.name(aliasOf(source)) + ".*"
                : source.fields().stream()
                        .map(field -> column(field).sql() + " AS " + Quote.name(field.name()))
                        .collect(Collectors.joining(", "));
    }

    private void addClauses(Block block) {
        Expr where;
        List<? extends Node> before;
        if (block.node() instanceof Write.Update update) {
            where = update.where();
            before = update.set();
        } else if (block.node() instanceof Write.Delete delete) {
            where = delete.where();
            before = delete.tables();
        } else {
            QueryBody.Select select = Objects.requireNonNull(block.select());
            where = select.where();
            before = select.from();
        }
        int last = (where != null ? where : before.get(before.size() - 1)).last();
        List<String> conditions = conditionsFor(block);
        if (where != null) {
            addTo(where, conditions);
        } else if (!conditions.isEmpty()) {
            edits.after(last, " WHERE " + String.join(" AND ", conditions));
        }
        String order = orderFor(block);
        if (!order.isEmpty()) {
            edits.after(block.select() != null ? block.node().last() : last, " ORDER BY " + order);
        }
    }

    private void addTo(Expr condition, List<String> more) {
        if (!more.isEmpty()) {
            edits.before(condition.first(), String.join(" AND ", more) + " AND (");
            edits.after(condition.last(), ")");
        }
    }
}
