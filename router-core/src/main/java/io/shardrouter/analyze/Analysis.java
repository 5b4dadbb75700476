package io.shardrouter.analyze;

import io.shardrouter.schema.Location;
import io.shardrouter.schema.QuietTriggers;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** All that can be known about a statement without its values. One serves every statement with its fingerprint. */
public final class Analysis {
    /** How many characters of finished SQL a prepared statement may keep, for each unit of its weight. */
    private static final int KEPT_SQL = 32;

    private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}_$][\\p{L}\\d_$]*");

    private final Statement statement;
    private final Schema schema;
    private final Resolution resolution;
    private final Traits traits;
    private final ProgramUse programs;
    private final Footprint footprint;
    private final Equalities equalities;
    private final Rewrites rewrites;
    private final @Nullable WriteShape writeShape;
    private final List<Source> viewsToExpand;
    private final List<RowCheck> checks;
    private final Pin[] pins;
    private final List<IndexSearch> searches;
    private final @Nullable OneRowQuery oneRow;
    private final boolean needsHome;
    private final boolean needsTables;
    private final boolean cacheable;
    private final int weight;
    private volatile @Nullable KeptSql kept;
    private volatile @Nullable Set<String> usedNames;

    /**
     * A sharded source, and the expression that its key must equal, if there is one.
     *
     * @param leaders the sources with an {@link IndexSearch} beside whose rows its own must lie; it may be one itself
     */
    public record Pin(
            Source source,
            KeyConstraint constraint,
            @Nullable Expr soleKey,
            List<Source> leaders) {
        /** The places in the shard map of the shards on which it can have rows that matter. */
        public BitSet places(Bindings bindings) {
            BitSet places = constraint.shards(source.table(), bindings);
            for (Source leader : leaders) {
                BitSet found = bindings.found().places().get(leader);
                if (found != null) {
                    places.and(found);
                }
            }
            return places;
        }

        private boolean awaitsIndex(Bindings bindings) {
            return leaders.stream()
                    .map(bindings.found().places()::get)
                    .anyMatch(found -> found != null && found.isEmpty());
        }
    }

    /** One text's SQL by physical schema. */
    private record KeptSql(String text, Map<String, String> bySchema) {}

    /** Throws {@link io.shardrouter.sql.NotLoaded}, or a {@link Refusal} for what clients may not do. */
    Analysis(Statement statement, Tokens tokens, Schema schema, List<RowCheck> checks) {
        this.checks = checks;
        this.statement = statement;
        this.schema = schema;
        List<Node> nodes = new ArrayList<>();
        if (!(statement instanceof Ddl)) {
            Nodes.walk(
                    statement,
                    node -> !(node instanceof Expr.Literal || node instanceof Expr.Marker) && nodes.add(node));
        }
        resolution = Resolver.resolve(statement, tokens, schema);
        ColumnExpansion.check(statement, resolution);
        if (statement instanceof Ddl ddl && ddl.query() != null) {
            ColumnExpansion.checkUnresolved(ddl.query(), tokens, schema);
        }
        Access.check(nodes, resolution, schema);
        FullText.check(nodes, resolution, tokens);
        SortedRollups.check(statement, nodes, resolution);
        viewsToExpand = ViewReach.toExpand(statement, resolution, schema);
        QuietTriggers.refuseIn(tokens);
        programs = new ProgramUse(statement, nodes, resolution, schema);
        traits = Traits.of(nodes, resolution, programs);
        footprint = programs.addedTo(Footprint.of(traits));
        equalities = new Equalities(
                resolution,
                traits.nondeterministic()
                        || Traits.only(nodes, Expr.Assign.class).findAny().isPresent());
        rewrites = new Rewrites(statement, nodes, resolution, tokens, schema);
        writeShape = statement instanceof Write write ? new WriteShape(write, resolution, schema, checks) : null;
        searches = resolution.sources.stream()
                .filter(source -> source.isSharded() && !programs.isPinned())
                .map(source -> IndexSearch.of(source, resolution, equalities, traits))
                .filter(Objects::nonNull)
                .toList();
        List<Pin> found = new ArrayList<>();
        for (Source source : resolution.sources) {
            if (source.isSharded()) {
                KeyConstraint constraint = KeyConditions.of(List.of(source.key()), resolution, equalities, traits);
                List<Source> leaders = searches.stream()
                        .map(IndexSearch::source)
                        .filter(leader -> equalities.narrowing(source.key()).contains(leader.key()))
                        .toList();
                found.add(new Pin(source, constraint, constraint.soleKey(), leaders));
            }
        }
        pins = found.toArray(new Pin[0]);
        needsHome = programs.needsHome()
                || traits.namedLocks()
                || statement instanceof Command.Show
                || resolution.sources.stream().anyMatch(Source::isInHome);
        oneRow = statement instanceof Query query && !needsHome
                ? searches.stream()
                        .filter(search -> search.findsOneRow()
                                && found.stream().allMatch(pin -> pin.leaders.contains(search.source())))
                        .findFirst()
                        .map(search -> OneRowQuery.of(search, query, resolution))
                        .orElse(null)
                : null;
        needsTables = programs.callsOnShards()
                || programs.callsUseTables()
                || !traits.read().isEmpty()
                || !traits.written().isEmpty();
        cacheable = Parser.isCacheable(statement, tokens) && !namesMayBeLabels(nodes, resolution);
        int fields = 0;
        for (Source source : resolution.sources) {
            fields += source.fields.size();
        }
        weight = (tokens.fingerprint().weight() + 3 * fields + 64) * (tokens.parameterCount() > 0 ? 3 : 1);
    }

    /** A label such as {@code 'id'} or {@code a + 1} is no part of the fingerprint, yet a name can refer to it. */
    private static boolean namesMayBeLabels(List<Node> nodes, Resolution resolution) {
        List<Expr> unnamed = new ArrayList<>();
        for (Node node : nodes) {
            if (node instanceof QueryBody.SelectItem item && item.alias() == null) {
                Expr expr = item.expr().unwrapped();
                if (!(expr instanceof Expr.ColumnRef || expr instanceof Expr.Star)) {
                    unnamed.add(expr);
                }
            }
        }
        if (unnamed.isEmpty()) {
            return false;
        }
        boolean labelsAreSeen = resolution.blocks.size() > 1
                || resolution.blocks.stream().anyMatch(b -> b.orderBy != null || b.having() != null || b.grouped());
        return labelsAreSeen
                && (unnamed.stream()
                                .anyMatch(
                                        e -> e instanceof Expr.Literal text && text.kind() == Expr.Literal.Kind.STRING)
                        || Traits.only(nodes, Expr.ColumnRef.class)
                                .anyMatch(column -> !PLAIN_NAME
                                        .matcher(column.name().text())
                                        .matches()));
    }

    public Statement statement() {
        return statement;
    }

    public Schema schema() {
        return schema;
    }

    /** Unless there are none, the statement cannot be planned as it is. */
    public List<Source> viewsToExpand() {
        return viewsToExpand;
    }

    /** Whatever is made of this statement must keep them. */
    public List<RowCheck> checks() {
        return checks;
    }

    public Traits traits() {
        return traits;
    }

    public ProgramUse programs() {
        return programs;
    }

    /** Folded, with the tables behind its views, programs and foreign keys. May throw {@link NotLoaded} the first time. */
    public Set<String> usedNames() {
        Set<String> known = usedNames;
        if (known == null) {
            known = UsedNames.of(this);
            usedNames = known;
        }
        return known;
    }

    public Footprint footprint() {
        return footprint;
    }

    public Resolution resolution() {
        return resolution;
    }

    public Equalities equalities() {
        return equalities;
    }

    public Rewrites rewrites() {
        return rewrites;
    }

    /** Of a {@link Write} only. */
    public WriteShape writeShape() {
        return Objects.requireNonNull(writeShape);
    }

    /** Whether it names something that only home has. */
    public boolean needsHome() {
        return needsHome;
    }

    /** The shards on which a sharded source can have rows that matter; none if the conditions contradict each other. */
    public List<Shard> shards(Source source, Bindings bindings) {
        for (Pin pin : pins) {
            if (pin.source == source) {
                if (!pin.leaders.isEmpty() && pin.awaitsIndex(bindings)) {
                    return List.of(FoundShards.placeholder(bindings.layout()));
                }
                return pin.places(bindings).stream()
                        .mapToObj(bindings.layout().shards().shards()::get)
                        .toList();
            }
        }
        throw new IllegalArgumentException(source + " is not sharded");
    }

    public Pin[] pins() {
        return pins;
    }

    public List<IndexSearch> searches() {
        return searches;
    }

    /** Whether every row of a source that matters has, in these fields of it, values that the statement gives. */
    public boolean givesValues(List<Field> fields) {
        return KeyConditions.of(fields, resolution, equalities, traits).alternatives(IndexSearch.MOST_TERMS).stream()
                .allMatch(given -> given.keySet().containsAll(fields));
    }

    /** Null unless it is such a query. */
    public @Nullable OneRowQuery oneRow() {
        return oneRow;
    }

    public boolean needsTables() {
        return needsTables;
    }

    public boolean cacheable() {
        return cacheable;
    }

    public int weight() {
        return weight;
    }

    /** The whole statement for one location. */
    public String sql(Bindings bindings, Location location, boolean inline) {
        Tokens tokens = bindings.tokens();
        boolean markers = tokens.parameterCount() > 0;
        boolean asInHome = location instanceof Location.Home || !needsTables;
        if (asInHome && !rewrites.changesTextInHome() && !(inline && markers)) {
            return tokens.sql();
        }
        if (inline || !markers || rewrites.dependsOnSession()) {
            return splice(bindings, location, asInHome, inline);
        }
        KeptSql known = kept;
        if (known == null || !known.text.equals(tokens.sql())) {
            known = new KeptSql(tokens.sql(), new ConcurrentHashMap<>());
        }
        String sql = known.bySchema.get(location.schema());
        if (sql == null) {
            sql = splice(bindings, location, asInHome, false);
            if ((known.bySchema.size() + 2L) * sql.length() <= (long) KEPT_SQL * weight / 3) {
                known.bySchema.put(location.schema(), sql);
                kept = known;
            }
        }
        return sql;
    }

    private String splice(Bindings bindings, Location location, boolean asInHome, boolean inline) {
        String schemaSql = asInHome ? null : Quote.name(location.schema());
        Splicer splicer = rewrites.splicer(bindings, schemaSql, inline, Rewrites.Labels.EDITED);
        if (writeShape != null && !asInHome) {
            writeShape.completeInsert(splicer, 0);
        }
        return splicer.render();
    }

    /** An INSERT of one row for its shard, with the parameters as literals. */
    public String sqlWithId(Bindings bindings, Location shard, long id) {
        Splicer splicer = rewrites.splicer(bindings, Quote.name(shard.schema()), true, Rewrites.Labels.EDITED);
        writeShape().completeInsert(splicer, id);
        return splicer.render();
    }

    /** The same with other SQL for one of its values. */
    public String sqlWithValue(Bindings bindings, Location shard, Expr value, String sql) {
        Splicer splicer = rewrites.splicer(bindings, Quote.name(shard.schema()), true, Rewrites.Labels.EDITED);
        writeShape().completeInsert(splicer, 0);
        return splicer.replace(value, sql).render();
    }
}
