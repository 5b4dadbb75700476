package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Source;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.tree.ByServer;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.HashJoin;
import io.shardrouter.plan.tree.KeyLookup;
import io.shardrouter.plan.tree.Lookup;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Page;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Project;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.plan.tree.SlottedSql;
import io.shardrouter.plan.tree.SortForm;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.plan.tree.TopN;
import io.shardrouter.plan.tree.TryFirstRows;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes ordered fragments as their queries and the operators that join, sort and project their rows. */
final class JoinWriter {
    private final Planning planning;
    private final Block block;
    private final List<JoinGraph.Member> members;

    /** What each fragment's query selects. A joined row has these one after the other. */
    private final Map<Fragment, SortColumns> columns = new LinkedHashMap<>();

    /** Those that select more than a union is {@linkplain UnionOperands trusted} with. */
    private final Set<Fragment> computing = new HashSet<>();

    /** A column of one fragment's rows. Its place in a joined row is known only once all have been added. */
    private record Place(Fragment fragment, int column) {}

    private record Key(Fragment fragment, SortKey key) {}

    /** {@code lookedUp} is the equality whose right side, which is at {@code values}, narrows the member's query. */
    private record Meeting(
            JoinGraph.Member member, List<Key> own, List<Key> earlier, JoinGraph.Equality lookedUp, Place values) {}

    JoinWriter(Planning planning, Block block, List<JoinGraph.Member> members) {
        this.planning = planning;
        this.block = block;
        this.members = members;
        members.forEach(member -> columns.put(member.fragment(), new SortColumns(List.of())));
    }

    /** Null if the select list or ORDER BY needs more than one fragment's row at a time. */
    @Nullable
    Operator write(@Nullable Paging paging) {
        List<Column> described = planning.describeStatement();
        List<Place> outputs = outputs(described);
        List<Key> order = order();
        if (outputs == null || order == null) {
            return null;
        }
        List<Meeting> meetings = members.stream().skip(1).map(this::meeting).toList();
        Operator rows = first(paging, order);
        for (Meeting meeting : meetings) {
            rows = join(rows, meeting);
        }
        if (!order.isEmpty()) {
            int width = columns.values().stream()
                    .mapToInt(each -> each.shape().width())
                    .sum();
            rows = new TopN(rows, joined(order), RowLimit.ALL, width);
        }
        return new Project(rows, outputs.stream().map(this::joined).toList(), described);
    }

    private @Nullable List<Place> outputs(List<Column> described) {
        List<Place> places = new ArrayList<>();
        for (int i = 0;
                i < block.outputs().size()
                        && described.size() == block.outputs().size();
                i++) {
            Term term = Term.ofOutput(block, i);
            Fragment fragment = evaluating(term);
            // MySQL may sort a BIT that it has joined as an integer, and send it as one.
            if (fragment == null || (ColumnTypes.isBit(term.field()) && block.orderBy() != null)) {
                return null;
            }
            if (term.field() == null) {
                computing.add(fragment);
            }
            places.add(new Place(fragment, columnsOf(fragment).add(term.sql(fragment.renderer(planning)))));
        }
        return places.isEmpty() ? null : places;
    }

    /** Of a made-up row, only a plain column is sure to be NULL. */
    private @Nullable Fragment evaluating(Term term) {
        Field field = term.field();
        if (field != null) {
            return owner(field);
        }
        Expr expr = Objects.requireNonNull(term.expr());
        boolean constant = !Nodes.hasSubquery(expr) && Pushdown.standsAlone(expr, planning);
        return columns.keySet().stream()
                .filter(fragment -> fragment.block == block
                        && !fragment.isNullable()
                        && (constant || fragment.covers(term, planning)))
                .findFirst()
                .orElse(null);
    }

    private @Nullable List<Key> order() {
        List<SortedTerm> order = SortedTerm.of(block, planning);
        if (order == null) {
            return null;
        }
        List<Key> keys = new ArrayList<>();
        for (SortedTerm sorted : order) {
            TableColumn origin = sorted.term().origin();
            if (origin == null || !ColumnTypes.isShort(origin) || SortForm.of(origin) == null) {
                return null;
            }
            keys.add(key(Objects.requireNonNull(sorted.term().field()), sorted.descending()));
        }
        if (planning.query().limit() == null) {
            // As one MySQL mostly would. The rows are in memory anyway.
            KeepKeyOrder.keyOf(block, planning).stream()
                    .takeWhile(field -> Objects.requireNonNull(field.column()).integerBits() > 0)
                    .forEach(field -> keys.add(key(field, false)));
        }
        return keys;
    }

    private Meeting meeting(JoinGraph.Member member) {
        JoinGraph.Equality best = member.on().stream()
                .min(Comparator.comparing((JoinGraph.Equality equality) -> !Indexes.isShardKey(equality.left()))
                        .thenComparing(equality -> !Indexes.isUnique(equality.left()))
                        .thenComparing(equality -> !Indexes.finds(equality.left())))
                .orElseThrow();
        Fragment earlier = owner(best.right());
        int values = columnsOf(earlier)
                .add(Transfer.of(earlier.typeOf(best.right()))
                        .select(best.right().sql()));
        return new Meeting(
                member,
                member.on().stream()
                        .map(equality -> key(equality.left(), false))
                        .toList(),
                member.on().stream()
                        .map(equality -> key(equality.right(), false))
                        .toList(),
                best,
                new Place(earlier, values));
    }

    private Operator first(@Nullable Paging paging, List<Key> order) {
        Fragment fragment = members.get(0).fragment();
        if (paging == null || paging.fragment() != fragment) {
            return remote(fragment, fragment.pushed.top());
        }
        RowLimit page = paging.limit();
        String tried = planning.slot(bindings -> Long.toString(Page.firstTry(page.end(bindings))));
        Remote rows = remote(fragment, paging.orderSql() + " LIMIT " + tried);
        int width = columnsOf(fragment).shape().width();
        return new TryFirstRows(order.isEmpty() ? rows : new TopN(rows, joined(order), RowLimit.ALL, width), page);
    }

    private Operator join(Operator rows, Meeting meeting) {
        JoinGraph.Member member = meeting.member;
        Field field = meeting.lookedUp.left();
        Field key = meeting.lookedUp.right();
        Remote remote = remote(member.fragment(), "");
        // All the keys of a whole table seldom leave rows out, and without an index they save no reading either.
        boolean narrows = !(rows instanceof Remote)
                || members.get(0).fragment().isFiltered()
                || Indexes.finds(field)
                || Indexes.isShardKey(field);
        KeyLookup lookup = Indexes.lookup(
                field,
                member.fragment().typeOf(field),
                joined(meeting.values),
                owner(key).typeOf(key),
                key.sql());
        return new HashJoin(
                member.kind(),
                rows,
                joined(meeting.earlier),
                narrows ? new Lookup(remote, lookup) : remote,
                meeting.own.stream().map(Key::key).toList(),
                member.on().stream()
                        .map(equality ->
                                equality.right().sql() + " = " + equality.left().sql())
                        .collect(Collectors.joining(" AND ")));
    }

    private Remote remote(Fragment fragment, String tail) {
        boolean manyRepeats = fragment.block != block && !fragment.isFiltered() && fragment.pushed.grouping() != null;
        String items = (manyRepeats ? "DISTINCT " : "") + columnsOf(fragment).items();
        Remote remote = fragment.select(items, tail, planning);
        if (computing.contains(fragment)
                || !fragment.sources.stream().allMatch(source -> source.kind() == Source.Kind.TABLE)
                || !UnionOperands.allowsStatement(planning)) {
            return remote;
        }
        SlottedSql beginning = planning.finish("SELECT " + items);
        return remote.with(new ByServer(beginning, beginning, false, false));
    }

    private Key key(Field field, boolean descending) {
        Fragment fragment = owner(field);
        if (!ColumnTypes.isShort(fragment.typeOf(field))) {
            computing.add(fragment);
        }
        SortForm form = Objects.requireNonNull(SortForm.of(fragment.typeOf(field)));
        return new Key(fragment, columnsOf(fragment).key(form, field.sql(), -1, descending));
    }

    private Fragment owner(Field field) {
        return columns.keySet().stream()
                .filter(fragment -> fragment.has(field))
                .findFirst()
                .orElseThrow();
    }

    private SortColumns columnsOf(Fragment fragment) {
        return Objects.requireNonNull(columns.get(fragment));
    }

    private List<SortKey> joined(List<Key> keys) {
        return keys.stream()
                .map(each -> new SortKey(
                        each.key.kind(), joined(new Place(each.fragment, each.key.column())), each.key.descending()))
                .toList();
    }

    private int joined(Place place) {
        return place.column
                + columns.keySet().stream()
                        .takeWhile(fragment -> fragment != place.fragment)
                        .mapToInt(fragment -> columnsOf(fragment).shape().width())
                        .sum();
    }
}
