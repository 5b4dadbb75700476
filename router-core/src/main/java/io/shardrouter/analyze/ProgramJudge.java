package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.ProgramBody.Origin;
import io.shardrouter.sql.ProgramBody.Step;
import io.shardrouter.sql.ProgramBody.Variable;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says where each stored program of one schema can run, and remembers it. Thread-safe. Every method may throw {@link
 * NotLoaded}.
 */
public final class ProgramJudge {
    final Schema schema;

    /** A body's statements are analyzed on their own, since calls and triggers may lead in a circle. */
    private final Schema tablesOnly;

    private final Map<Program, Optional<ProgramBody>> bodies = new ConcurrentHashMap<>();
    private final Map<String, Optional<Analysis>> analyses = new ConcurrentHashMap<>();
    private final Map<Program, ProgramReach> reaches = new ConcurrentHashMap<>();

    private ProgramJudge(Schema schema) {
        this.schema = schema;
        this.tablesOnly = schema.with(Programs.NONE);
    }

    public static ProgramJudge of(Schema schema) {
        return schema.derived(ProgramJudge.class, ProgramJudge::new);
    }

    /** Null if its text is hidden, or not even its head is understood. */
    public @Nullable ProgramBody body(Program program) {
        return bodies.computeIfAbsent(program, this::parse).orElse(null);
    }

    private Optional<ProgramBody> parse(Program program) {
        Tokens tokens = Lexer.lex(
                program.create(),
                SqlMode.of(
                        program.sqlMode(),
                        SqlMode.versionNumber(schema.defaults().version())));
        try {
            return Parser.parse(tokens) instanceof Ddl ddl && ddl.body() != null
                    ? Optional.of(ProgramBody.of(ddl, tokens))
                    : Optional.empty();
        } catch (Refusal notUnderstood) {
            return Optional.empty();
        }
    }

    /** Null for a step of which only the words are known. */
    public @Nullable Analysis analysis(ProgramBody body, Step step) {
        String key = body.tokens().mode() + step.sql();
        Optional<Analysis> known = step.node() == null ? Optional.empty() : analyses.get(key);
        if (known == null) {
            try {
                known = Optional.of(AnalysisCache.analyzeOnce(
                                Lexer.lex(step.sql(), body.tokens().mode()), tablesOnly))
                        .filter(analysis -> !analysis.traits().systemViews());
            } catch (Refusal notAllowed) {
                known = Optional.empty();
            }
            analyses.put(key, known);
        }
        return known.orElse(null);
    }

    public ProgramReach reach(Program program) {
        ProgramReach reach = reaches.get(program);
        if (reach == null) {
            try {
                reach = judge(program);
            } catch (Refusal unusableTable) {
                reach = ProgramReach.refused(
                        "uses a table that the router cannot serve (" + unusableTable.getMessage() + ")");
            }
            reaches.put(program, reach);
        }
        return reach;
    }

    /** Of the parameters that could be its key, the one that gets furthest explains best why none is. */
    private ProgramReach judge(Program program) {
        ProgramWalk best = new ProgramWalk(this, program, null);
        ProgramBody body = body(program);
        for (Variable parameter : body == null || !best.lacksKey() ? List.<Variable>of() : body.parameters()) {
            ProgramWalk walk = parameter.origin() == Origin.IN ? new ProgramWalk(this, program, parameter) : best;
            best = walk.progress() > best.progress() ? walk : best;
        }
        return best.reach();
    }

    public Triggers triggers(Table table) {
        List<Triggers.Trigger> found = new ArrayList<>(0);
        for (Program program : triggersOn(table)) {
            ProgramBody body = body(program);
            found.add(new Triggers.Trigger(
                    program, body == null || body.isBefore(), body == null ? null : body.event(), reach(program)));
        }
        return new Triggers(table, found);
    }

    List<Program> triggersOn(Table table) {
        String name = schema.defaults().fold(table.name());
        return schema.programs().all().stream()
                .filter(program -> program.table() != null
                        && schema.defaults().fold(program.table()).equals(name))
                .toList();
    }

    /** Each names a program that cannot run, and says why. */
    public Set<String> problems() {
        Set<String> problems = new LinkedHashSet<>();
        for (Program program : schema.programs().all()) {
            String hidden = body(program) == null ? new ProgramWrites(schema).hiddenBody() : null;
            if (reach(program).objection() != null) {
                problems.add(reach(program).problem(program));
            } else if (hidden != null) {
                problems.add("The %s %s. GRANT that to the router's account.".formatted(program, hidden));
            }
        }
        return problems;
    }

    /** Those that only the shards can run, with all that they call. */
    public Set<Program> neededOnShards() {
        return withCallees(program -> program.table() != null
                ? Placement.of(schema.rule(program.table())) == Placement.SHARDED
                : runs(program, ProgramReach.Place.SHARD));
    }

    /** Those and the functions that run anywhere, in an order in which they can be made. */
    public List<Program> forShards() {
        Set<Program> wanted = withCallees(
                program -> program.kind() == Program.Kind.FUNCTION && runs(program, ProgramReach.Place.ANYWHERE));
        wanted.addAll(neededOnShards());
        return schema.programs().all().stream()
                .filter(program -> wanted.contains(program) && body(program) != null)
                .sorted(Comparator.comparing(Program::kind))
                .toList();
    }

    private boolean runs(Program program, ProgramReach.Place place) {
        return reach(program).objection() == null && reach(program).place() == place;
    }

    private Set<Program> withCallees(Predicate<Program> which) {
        Set<Program> found = new HashSet<>();
        schema.programs().all().stream().filter(which).forEach(program -> {
            found.add(program);
            found.addAll(reach(program).callees());
        });
        return found;
    }
}
