package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Filter;
import io.shardrouter.analyze.Relation;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableRef;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the fields by which the final query may look rows up, one row of another table at a time. */
final class SearchedFields {
    private final Resolution resolution;
    private final List<Fragment> fragments;

    /** The query's own block, and those of its derived tables. */
    private final Set<Block> runOnce = new HashSet<>();

    private SearchedFields(Planning planning, List<Fragment> fragments) {
        this.resolution = planning.resolution();
        this.fragments = fragments;
        addRunOnce(resolution.relation(planning.query()));
    }

    private void addRunOnce(Relation relation) {
        Block block = relation.block();
        if (block != null) {
            runOnce.add(block);
            for (Source source : block.sources()) {
                Relation inner = source.relation();
                if (inner != null
                        && source.ref() instanceof TableRef.Derived derived
                        && !derived.lateral()
                        && !source.nullable()) {
                    addRunOnce(inner);
                }
            }
        }
    }

    static Set<Field> of(Planning planning, List<Fragment> fragments) {
        return new SearchedFields(planning, fragments).searched();
    }

    private Set<Field> searched() {
        Set<Field> searched = new HashSet<>();
        for (Block block : resolution.blocks()) {
            for (Filter filter : block.filters()) {
                List<Field> pair = filter.equated();
                for (int i = 0; i < pair.size(); i++) {
                    if (mayIndex(pair.get(i), pair.get(1 - i))) {
                        searched.add(pair.get(i));
                    }
                }
                Expr condition = filter.condition();
                for (Expr.Comparison comparison :
                        condition == null ? List.<Expr.Comparison>of() : Nodes.all(condition, Expr.Comparison.class)) {
                    if (comparison.operator() == Expr.Comparison.Operator.EQUAL) {
                        addSearched(comparison.left(), comparison.right(), block, searched);
                        addSearched(comparison.right(), comparison.left(), block, searched);
                    }
                }
            }
        }
        return searched;
    }

    /** An index slows loading down, so a join to a unique key gets one only on that side. */
    private void addSearched(Expr side, Expr other, Block block, Set<Field> searched) {
        Field field = resolution.field(side);
        Field partner = resolution.field(other);
        if (field == null
                || field.source().block() != block
                || !mayIndex(field, partner)
                || resolution.reach(other).outer().isEmpty()
                || fragments.stream().anyMatch(fragment -> Locality.isWithin(side, fragment.roots()))) {
            return;
        }
        boolean partnerIsSearched = partner != null
                && partner.source().block() == block
                && !field.source().nullable()
                && Indexes.isUnique(partner);
        if (Indexes.isUnique(field) || !(partnerIsSearched || joinsByHash(field, partner))) {
            for (Field inner = field; inner != null; inner = inner.passedOn()) {
                searched.add(inner);
            }
        }
    }

    /** An index converts a value of another type in its own way, so one that the table lacks could change the answer. */
    private static boolean mayIndex(Field field, @Nullable Field partner) {
        TableColumn own = field.origin();
        TableColumn other = partner == null ? null : partner.origin();
        if (own == null || Indexes.finds(field)) {
            return true;
        }
        return other != null
                && (own.dataType().equals(other.dataType())
                        || (own.integerBits() > 0 && other.integerBits() > 0)
                        || (own.isText() && other.isText()));
    }

    /**
     * A temporary table has no statistics, so MySQL takes each of its indexes for unique, and would begin with a join that
     * multiplies rows. Without the indexes it puts that join off, and hashes; a subquery might do so for each outer row.
     */
    private boolean joinsByHash(Field field, @Nullable Field partner) {
        return partner != null
                && runOnce.contains(field.source().block())
                && partner.source().block() == field.source().block()
                && isInnerInteger(field)
                && isInnerInteger(partner);
    }

    private static boolean isInnerInteger(Field field) {
        TableColumn column = field.column();
        return column != null && column.integerBits() > 0 && !field.source().nullable();
    }
}
