package io.shardrouter.analyze;

import io.shardrouter.analyze.Names.Place;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.QueryBody.Select;
import io.shardrouter.sql.ast.QueryBody.SelectItem;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableAlias;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Window;
import io.shardrouter.sql.ast.With;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what each name in a statement stands for. What is wrong with a statement it leaves for MySQL to report. */
final class Resolver {
    /** MySQL's own limits, which also bound the work here. */
    private static final int MAX_TABLES_IN_BLOCK = 61;

    private static final int MAX_OUTPUTS = 4096;

    private final Tokens tokens;
    private final Schema schema;
    private final Resolution resolution = new Resolution();
    /** The common table expressions in sight, innermost first. */
    private final Deque<Relation> ctes = new ArrayDeque<>();
    /** Those whose own query is being resolved. */
    private final Set<Relation> unfinished = new HashSet<>();

    private Resolver(Tokens tokens, Schema schema) {
        this.tokens = tokens;
        this.schema = schema;
    }

    static Resolution resolve(Statement statement, Tokens tokens, Schema schema) {
        Resolver resolver = new Resolver(tokens, schema);
        resolver.statement(statement);
        return resolver.resolution;
    }

    private void statement(Statement statement) {
        if (statement instanceof Query query) {
            relation(new Relation(query, null), null);
        } else if (statement instanceof Write.Insert insert) {
            insert(insert);
        } else if (statement instanceof Write.Update update) {
            Names names = writeBlock(update, update.with(), update.tables(), update.where(), update.orderBy());
            names.block().limit = update.limit();
            for (Write.Assignment assignment : update.set()) {
                expression(assignment, names);
                Field field = resolution.field(assignment.column());
                addWritten(field == null ? null : field.source(), names);
            }
        } else if (statement instanceof Write.Delete delete) {
            Names names = writeBlock(delete, delete.with(), delete.tables(), delete.where(), delete.orderBy());
            names.block().limit = delete.limit();
            delete.targets().forEach(target -> addWritten(pointedAt(target, names.block()), names));
            if (delete.targets().isEmpty()) {
                addWritten(null, names);
            }
        } else if (statement instanceof Command.Explain explain) {
            statement(explain.statement());
        } else if (statement instanceof Command) {
            expression(statement, names(new Block(statement), Joined.NOTHING, null));
        }
    }

    private void insert(Write.Insert insert) {
        Block block = newBlock(insert);
        resolution.writeBlock = block;
        Joined target = from(insert.table(), block, Joined.NOTHING, null);
        resolution.written.addAll(target.sources());
        Names names = names(block, target, null);
        for (Node child : insert.children()) {
            if (child instanceof Query query) {
                relation(new Relation(query, null), null);
            } else if (!(child instanceof TableRef)) {
                expression(child, names);
            }
        }
    }

    private Names writeBlock(
            Write write, @Nullable With with, List<TableRef> tables, @Nullable Expr where, @Nullable OrderBy orderBy) {
        declare(with, null);
        Block block = newBlock(write);
        resolution.writeBlock = block;
        block.orderBy = orderBy;
        Names names = fromAndWhere(block, tables, where, null);
        if (orderBy != null) {
            expression(orderBy, names);
        }
        return names;
    }

    private void addWritten(@Nullable Source target, Names names) {
        for (Source source : target == null ? names.sources() : List.of(target)) {
            if (!resolution.written.contains(source)) {
                resolution.written.add(source);
            }
        }
    }

    private @Nullable Source pointedAt(TableAlias alias, Block block) {
        Names names = new Names(block, block.sources, List.of(), Place.CONDITION, null);
        Source source = names.source(alias.name().text(), schema.defaults());
        if (source != null) {
            resolution.sourcesByNode.put(alias, source);
        }
        return source;
    }

    private Relation relation(Relation relation, @Nullable Names outer) {
        resolution.relations.put(relation.query(), relation);
        query(relation.query(), relation, outer);
        return relation;
    }

    /** Gives the names of the query's block, if clauses after the query would still belong to that block. */
    private @Nullable Names query(Query query, Relation relation, @Nullable Names outer) {
        int ctesBefore = ctes.size();
        declare(query.with(), outer);
        int firstBlock = relation.blocks.size();
        Names names = body(query.body(), relation, outer);
        relation.limited |= query.limit() != null;
        relation.ordered |= query.orderBy() != null;
        if (names != null) {
            names.block().orderBy = query.orderBy();
            names.block().limit = query.limit();
        }
        if (query.orderBy() != null) {
            Names seen = names != null ? names : resultOf(query, relation.blocks.get(firstBlock), outer);
            for (OrderBy.Item item : query.orderBy().items()) {
                boolean alone = item.expr().unwrapped() instanceof Expr.ColumnRef;
                expression(item, seen.at(alone ? Place.ITEMS_FIRST : Place.COLUMNS_FIRST));
            }
        }
        Block last = relation.blocks.get(relation.blocks.size() - 1);
        last.locks.addAll(query.locks());
        query.locks().forEach(lock -> lock.of().forEach(alias -> pointedAt(alias, last)));
        while (ctes.size() > ctesBefore) {
            ctes.pop();
        }
        return query.orderBy() == null && query.limit() == null ? names : null;
    }

    /** The ORDER BY of a set operation sees only the labels of its first block. */
    private static Names resultOf(Query query, Block first, @Nullable Names outer) {
        Block result = new Block(query);
        first.outputs.forEach(output -> result.outputs.add(new Output(result, output.name(), null, null)));
        return names(result, Joined.NOTHING, outer);
    }

    private void declare(@Nullable With with, @Nullable Names outer) {
        if (with == null) {
            return;
        }
        for (With.Cte cte : with.ctes()) {
            Relation relation = new Relation(cte.query(), cte);
            if (with.recursive()) {
                ctes.push(relation);
            }
            unfinished.add(relation);
            relation(relation, outer);
            unfinished.remove(relation);
            if (!with.recursive()) {
                ctes.push(relation);
            }
        }
    }

    private @Nullable Names body(QueryBody body, Relation relation, @Nullable Names outer) {
        if (body instanceof QueryBody.Nested nested) {
            return query(nested.query(), relation, outer);
        }
        if (body instanceof QueryBody.SetOperation operation) {
            operation.operands().forEach(operand -> body(operand, relation, outer));
            return null;
        }
        Block block = newBlock(body);
        Names names;
        if (body instanceof Select select) {
            names = select(select, block, outer);
        } else if (body instanceof QueryBody.ExplicitTable explicit) {
            names = fromAndWhere(block, List.of(explicit.table()), null, outer);
            expand(null, null, names);
        } else {
            names = names(block, Joined.NOTHING, outer);
            expression(body, names);
            for (int i = 0; i < ((QueryBody.Values) body).rows().get(0).items().size(); i++) {
                block.outputs.add(new Output(block, "column_" + i, null, null));
            }
        }
        relation.blocks.add(block);
        return names;
    }

    private Names select(Select select, Block block, @Nullable Names outer) {
        Names names = fromAndWhere(block, select.from(), select.where(), outer);
        for (SelectItem item : select.items()) {
            if (item.expr() instanceof Expr.Star star) {
                expand(item, star.table(), names);
            } else {
                expression(item.expr(), names.at(Place.SELECT_LIST));
                String name = item.alias() != null ? item.alias().text() : tokens.label(item.expr());
                block.outputs.add(new Output(block, name, item, resolution.field(item.expr())));
            }
        }
        block.groupBy().forEach(item -> expression(item, names.at(Place.COLUMNS_FIRST)));
        if (select.having() != null) {
            expression(select.having(), names.at(Place.HAVING));
        }
        select.windows().forEach(window -> expression(window, names.at(Place.COLUMNS_FIRST)));
        return names;
    }

    private void expand(@Nullable SelectItem item, @Nullable Name table, Names names) {
        Block block = names.block();
        Source source = table == null ? null : names.source(table.text(), schema.defaults());
        if (table != null && source == null) {
            block.opaque = true;
            return;
        }
        block.opaque |=
                source != null ? source.isOpaque() : names.sources().stream().anyMatch(Source::isOpaque);
        for (Field field : source != null ? source.fields : names.columns()) {
            if (!field.invisible()) {
                block.outputs.add(new Output(block, field.name(), item, field));
            }
        }
        if (block.outputs.size() > MAX_OUTPUTS) {
            throw Refusal.of("This query has more than %d columns. Select fewer.".formatted(MAX_OUTPUTS));
        }
    }

    private Names fromAndWhere(Block block, List<TableRef> from, @Nullable Expr where, @Nullable Names outer) {
        Joined all = list(from, block, Joined.NOTHING, outer);
        Names names = names(block, all, outer);
        if (where != null) {
            expression(where, names);
            all.filter(where, all.sources(), block);
        }
        return names;
    }

    private Joined list(List<TableRef> refs, Block block, Joined before, @Nullable Names outer) {
        Joined all = Joined.NOTHING;
        for (TableRef ref : refs) {
            all = all.and(from(ref, block, before.and(all), outer));
        }
        return all;
    }

    /** What comes {@code before} is seen by LATERAL and JSON_TABLE. */
    private Joined from(TableRef ref, Block block, Joined before, @Nullable Names outer) {
        if (ref instanceof TableRef.Group group) {
            return list(group.tables(), block, before, outer);
        }
        if (ref instanceof TableRef.Join join) {
            Joined left;
            Joined right;
            // MySQL turns a right join around, so there the left side may refer to the right.
            if (join.kind() == TableRef.Join.Kind.RIGHT) {
                right = from(join.right(), block, before, outer);
                left = from(join.left(), block, before.and(right), outer);
            } else {
                left = from(join.left(), block, before, outer);
                right = from(join.right(), block, before.and(left), outer);
            }
            if (join.on() != null) {
                expression(join.on(), names(block, left.and(right), outer));
            }
            return left.join(join, right, block);
        }
        Source source = ref instanceof TableRef.Table table
                ? table(table, block)
                : computed(ref, block, names(block, before, outer));
        resolution.sources.add(source);
        resolution.sourcesByNode.put(ref, source);
        block.sources.add(source);
        if (block.sources.size() > MAX_TABLES_IN_BLOCK) {
            throw Refusal.of("MySQL can join at most %d tables. Split the query.".formatted(MAX_TABLES_IN_BLOCK));
        }
        return Joined.of(source);
    }

    private Source computed(TableRef ref, Block block, Names lateral) {
        if (ref instanceof TableRef.JsonTable json) {
            expression(json.document(), lateral);
            Source source = new Source(block, ref, json.alias().text(), Source.Kind.JSON_TABLE);
            addFields(source, json.columns().stream().map(Name::text).toList());
            return source;
        }
        TableRef.Derived derived = (TableRef.Derived) ref;
        Relation relation =
                relation(new Relation(derived.query(), null), derived.lateral() ? lateral : lateral.outer());
        return reading(
                new Source(block, ref, derived.alias().text(), Source.Kind.DERIVED), relation, derived.columns());
    }

    private Source table(TableRef.Table ref, Block block) {
        String alias = ref.exposedName().text();
        TableName name = ref.name();
        if (name.schema() == null) {
            String folded = schema.defaults().fold(name.name().text());
            for (Relation relation : ctes) {
                With.Cte cte = Objects.requireNonNull(relation.cte());
                if (schema.defaults().fold(cte.name().text()).equals(folded)) {
                    relation.recursive |= unfinished.contains(relation);
                    return reading(new Source(block, ref, alias, Source.Kind.CTE), relation, cte.columns());
                }
            }
        } else if (SystemViews.has(name.schema(), name.name())) {
            return new Source(block, ref, alias, Source.Kind.SYSTEM);
        }
        Access.requireOwn(name.schema(), schema);
        Table table = schema.table(name.name().text());
        Source source = new Source(block, ref, alias, table == null ? Source.Kind.UNKNOWN : Source.Kind.TABLE);
        if (table != null) {
            source.table = table;
            table.columns()
                    .forEach(column -> source.fields.add(new Field(source, column.name(), column.position(), column)));
        }
        return source;
    }

    private static Source reading(Source source, Relation relation, List<Name> columns) {
        source.relation = relation;
        relation.uses++;
        if (!columns.isEmpty()) {
            addFields(source, columns.stream().map(Name::text).toList());
        } else if (!relation.blocks.isEmpty()) {
            addFields(
                    source,
                    relation.blocks.get(0).outputs.stream().map(Output::name).toList());
        }
        return source;
    }

    private static void addFields(Source source, List<String> names) {
        names.forEach(name -> source.fields.add(new Field(source, name, source.fields.size(), null)));
    }

    private void expression(Node node, Names names) {
        if (node instanceof Expr.ColumnRef column) {
            Referent referent = names.find(column, resolution, schema.defaults());
            if (referent != null) {
                resolution.referents.put(column, referent);
            }
        } else if (node instanceof Expr.Subquery subquery) {
            relation(new Relation(subquery.query(), null), names);
        } else if (node instanceof Expr.Exists exists) {
            Block block = relation(new Relation(exists.subquery().query(), null), names)
                    .block();
            if (block != null) {
                block.existential = true;
            }
        } else if (node instanceof Expr.Aggregate aggregate) {
            aggregate(aggregate, names);
        } else {
            if (node instanceof Expr.WindowCall call) {
                names.block().windowCalls.add(call);
            }
            Names inside = node instanceof Window ? names.at(Place.COLUMNS_FIRST) : names;
            node.children().forEach(child -> expression(child, inside));
        }
    }

    private void aggregate(Expr.Aggregate aggregate, Names names) {
        names.block().aggregates.add(aggregate);
        Names inside = names.place() == Place.HAVING ? names.at(Place.COLUMNS_FIRST) : names;
        aggregate.children().forEach(child -> expression(child, inside));
        Set<Field> read = resolution.reach(aggregate).outer();
        resolution.outerAggregates |= !read.isEmpty()
                && read.stream().noneMatch(field -> field.source().block() == names.block());
    }

    private Block newBlock(Node node) {
        Block block = new Block(node);
        resolution.blocks.add(block);
        return block;
    }

    private static Names names(Block block, Joined joined, @Nullable Names outer) {
        return new Names(block, joined.sources(), joined.columns(), Place.CONDITION, outer);
    }
}
