package io.shardrouter.analyze;

import io.shardrouter.analyze.ProgramReach.Effect;
import io.shardrouter.analyze.ProgramReach.Place;
import io.shardrouter.analyze.ProgramWrites.Change;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Functions;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.ProgramBody.Origin;
import io.shardrouter.sql.ProgramBody.Step;
import io.shardrouter.sql.ProgramBody.Variable;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through one program and all that it sets off, on the assumption that it runs on the shard of its row or of one
 * parameter. It follows that value into the routines and triggers, and notes the first statement that leaves the shard.
 */
final class ProgramWalk {
    private static final Set<String> WRITING_VERBS = Set.of("INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE");

    private final ProgramJudge judge;
    private final Schema schema;
    private final ProgramWrites writes;
    private final Program root;
    private final @Nullable Variable parameter;
    private final Deque<Visit> open = new ArrayDeque<>();
    private final Set<Visit> seen = new HashSet<>();
    private final ShardValue value = new ShardValue();
    private final Set<Table> read = new LinkedHashSet<>();
    private final Set<Table> written = new LinkedHashSet<>();
    private final Set<String> setColumns = new HashSet<>();
    private final Set<String> variables = new HashSet<>();
    private final Set<Program> callees = new HashSet<>();
    private final Set<Effect> effects = EnumSet.noneOf(Effect.class);
    private @Nullable String objection;
    private @Nullable String absent;

    /** Why it can run nowhere but in home. */
    private @Nullable String inHome;

    private boolean lacksKey;
    private boolean callsUnknown;
    private int passed;

    /** A program, and those of its variables that begin with the shard's value. */
    private record Visit(Program program, Set<Variable> keys) {}

    /** May throw {@link NotLoaded}. */
    ProgramWalk(ProgramJudge judge, Program root, @Nullable Variable parameter) {
        this.judge = judge;
        this.schema = judge.schema;
        this.writes = new ProgramWrites(schema);
        this.root = root;
        this.parameter = parameter;
        Table own = tableOf(root);
        if (own != null && own.placement() == Placement.SHARDED) {
            value.liesWith(own);
        }
        reach(root, own != null ? keysOfRow(own) : parameter == null ? Set.of() : Set.of(parameter));
        while (!open.isEmpty()) {
            visit(open.poll());
        }
        if (objection == null && value.table() != null) {
            objection = inHome != null || own == null ? inHome : value.objectionFor(own);
        }
        ProgramBody body = judge.body(root);
        if (objection == null && own != null && body != null) {
            objection = writes.objectionToFiring(own, body.event(), read, written);
        }
    }

    /** Whether a parameter as its key might help. */
    boolean lacksKey() {
        return lacksKey;
    }

    int progress() {
        return objection == null ? Integer.MAX_VALUE : passed;
    }

    ProgramReach reach() {
        Table sharded = value.table();
        boolean home = inHome != null || callsUnknown || !variables.isEmpty() || root.table() != null;
        Place place = sharded != null ? Place.SHARD : home ? Place.HOME : Place.ANYWHERE;
        ProgramBody body = judge.body(root);
        ProgramKey key = sharded == null || parameter == null || body == null
                ? null
                : value.asKey(body.parameters().indexOf(parameter), typeOf(parameter, root, body));
        return new ProgramReach(place, objection, absent, key, read, written, setColumns, variables, callees, effects);
    }

    private void reach(Program program, Set<Variable> keys) {
        Visit visit = new Visit(program, keys);
        if (seen.add(visit)) {
            open.add(visit);
        }
    }

    private @Nullable Table tableOf(Program program) {
        return program.table() == null ? null : schema.table(program.table());
    }

    /** A trigger that uses them is not fired for a row that changes its shard. */
    private static Set<Variable> keysOfRow(Table table) {
        if (table.placement() != Placement.SHARDED) {
            return Set.of();
        }
        String key = table.shardKey().name().toLowerCase(Locale.ROOT);
        return Set.of(new Variable(Origin.NEW, key, -1), new Variable(Origin.OLD, key, -1));
    }

    private TableColumn typeOf(Variable key, Program program, ProgramBody body) {
        Table table = tableOf(program);
        return table != null
                ? table.shardKey()
                : ProgramKey.declaredAt(body.tokens(), key.declaredAt() + 1, schema.defaults());
    }

    private void visit(Visit visit) {
        Program program = visit.program();
        ProgramBody body = judge.body(program);
        if (body == null) {
            effects.add(Effect.UNKNOWN);
            inHome = inHome != null ? inHome : "needs the %s, whose text the router cannot read".formatted(program);
            return;
        }
        Set<Variable> assigned = assignedBy(body);
        Map<Variable, TableColumn> keys = new HashMap<>();
        visit.keys().stream()
                .filter(key -> !assigned.contains(key))
                .forEach(key -> keys.put(key, typeOf(key, program, body)));
        assigned.stream().filter(it -> it.origin() == Origin.USER).forEach(it -> variables.add(it.name()));
        Table table = tableOf(program);
        if (table != null) {
            checkRow(program, body, table, assigned);
        }
        for (Step step : body.steps()) {
            new StepCheck(program, body, step, keys).check();
        }
    }

    /** With the arguments that a procedure may set. */
    private Set<Variable> assignedBy(ProgramBody body) {
        Set<Variable> assigned = new HashSet<>(body.assigned());
        for (Step step : body.steps()) {
            if (step.node() instanceof Command.Call call) {
                Program callee = schema.programs()
                        .find(Program.Kind.PROCEDURE, call.name().text());
                ProgramBody called = callee == null ? null : judge.body(callee);
                for (int i = 0; i < call.arguments().size(); i++) {
                    Expr argument = call.arguments().get(i).unwrapped();
                    // One that does not exist is judged when it is made.
                    boolean out = callee != null
                            && (called == null
                                    || i >= called.parameters().size()
                                    || called.parameters().get(i).origin() == Origin.OUT);
                    if (out && argument instanceof Expr.UserVariable variable) {
                        assigned.add(new Variable(Origin.USER, variable.name().toLowerCase(Locale.ROOT), -1));
                    }
                    step.uses().stream()
                            .filter(use -> out && use.first() == argument.first() && use.last() == argument.last())
                            .forEach(use -> assigned.add(use.variable()));
                }
            }
        }
        return assigned;
    }

    private void checkRow(Program trigger, ProgramBody body, Table table, Set<Variable> assigned) {
        List<TableColumn> set = assigned.stream()
                .filter(variable -> variable.origin() == Origin.NEW && body.isBefore())
                .map(variable -> table.column(variable.name()))
                .filter(Objects::nonNull)
                .toList();
        String problem = writes.objectionToSetting(table, body.event(), set);
        TableColumn id = table.placement() == Placement.SHARDED ? table.autoIncrement() : null;
        if (problem == null && id != null && body.isBefore() && body.event().equals("INSERT")) {
            Variable newId = new Variable(Origin.NEW, id.name().toLowerCase(Locale.ROOT), -1);
            if (body.steps().stream()
                    .flatMap(step -> step.uses().stream())
                    .anyMatch(use -> use.variable().equals(newId))) {
                problem = "reads NEW.%s before the insert, where it would find the router's id instead of 0"
                        .formatted(id.name());
            }
        }
        if (trigger.equals(root)) {
            set.forEach(column -> setColumns.add(column.name().toLowerCase(Locale.ROOT)));
        }
        if (problem != null && objection == null) {
            objection = trigger.equals(root) ? problem : "sets off the %s, which %s".formatted(trigger, problem);
        }
    }

    /** One step of one of the programs. */
    private final class StepCheck {
        private final Program program;
        private final ProgramBody body;
        private final Step step;
        private final Map<Variable, TableColumn> keys;

        StepCheck(Program program, ProgramBody body, Step step, Map<Variable, TableColumn> keys) {
            this.program = program;
            this.body = body;
            this.step = step;
            this.keys = keys;
        }

        void check() {
            Analysis analysis = judge.analysis(body, step);
            if (analysis == null) {
                checkWords();
                return;
            }
            List<String> missing = analysis.traits().unknownTables().stream()
                    .filter(name -> schema.rule(name) != null)
                    .toList();
            if (!missing.isEmpty()) {
                absent = missing.get(0);
                return;
            }
            noteEffects(analysis);

            for (Source source : analysis.resolution().sources()) {
                if (source.kind() == Source.Kind.TABLE) {
                    use(source, analysis);
                } else if (source.kind() == Source.Kind.UNKNOWN) {
                    // It may be about to become a view.
                    use(
                            ((TableRef.Table) source.ref()).name().name().text(),
                            analysis.resolution().written().contains(source) ? Change::any : null);
                }
            }
            Nodes.walk(analysis.statement(), node -> {
                if (node instanceof Expr.StoredCall call) {
                    call(Program.Kind.FUNCTION, call.name().text(), call.arguments(), analysis);
                } else if (node instanceof Command.Call call) {
                    call(Program.Kind.PROCEDURE, call.name().text(), call.arguments(), analysis);
                }
                return true;
            });
        }

        private void noteEffects(Analysis analysis) {
            Node statement = analysis.statement();
            variables.addAll(analysis.traits().assignedVariables());
            note(Effect.READS_CLOCK, analysis.traits().readsClock());
            note(Effect.LOCKS, analysis.traits().lockingRead());
            note(Effect.VARIES, !analysis.traits().readVariables().isEmpty());
            note(
                    Effect.CONTROLS_TRANSACTION,
                    statement instanceof Command.Begin
                            || statement instanceof Command.End
                            || statement instanceof Command.Savepoint);
            for (Expr.Call call : Nodes.all(statement, Expr.Call.class)) {
                boolean id = call.name().equals("LAST_INSERT_ID");
                note(Effect.VARIES, Functions.isNondeterministic(call.name()));
                note(Effect.WAITS, Functions.hasSideEffects(call.name()));
                note(Effect.USES_LAST_INSERT_ID, id);
                if (Functions.usesNamedLocks(call.name()) || (id && root.kind() != Program.Kind.PROCEDURE)) {
                    needsHome("uses %s(), whose state a shard lacks".formatted(call.name()));
                }
            }
            if (statement instanceof Command.End end && Boolean.TRUE.equals(end.release())) {
                needsHome("closes its connection");
            }
        }

        private void note(Effect effect, boolean has) {
            if (has) {
                effects.add(effect);
            }
        }

        private void use(Source source, Analysis analysis) {
            Table table = source.table();
            Change change = analysis.statement() instanceof Write write
                            && analysis.resolution().written().contains(source)
                    ? ProgramWrites.changeOf(write, source, analysis.resolution())
                    : null;
            if (table.placement() == Placement.HOME) {
                use(table.name(), change == null ? null : base -> base.equals(table) ? change : change.passedTo(base));
                return;
            }
            read.add(table);
            if (change != null) {
                write(restatingKey(change, analysis));
            }
            if (source.isSharded()) {
                KeyedStatement keyed = new KeyedStatement(analysis, this::keyType, value);
                boolean confined = keyed.confines(source, program.isStrict());
                lacksKey |= !confined && objection == null;
                object(
                        confined
                                ? null
                                : "can reach rows of %s on other shards, since it does not tie %s to %s"
                                        .formatted(table, table.shardKey().name(), keyName()));
                object(
                        value.liesWith(table)
                                ? null
                                : "uses %s, whose rows do not lie with those of %s".formatted(table, value.table()));
                passed += objection == null ? 1 : 0;
            }
        }

        /** An upsert may give its duplicate the key of the new row, which is on the same shard. */
        private Change restatingKey(Change change, Analysis analysis) {
            InsertShape shape = analysis.writeShape().insert();
            Table table = change.table();
            if (shape == null
                    || !shape.upsertStaysInPlace()
                    || !table.globalKeys().isEmpty()
                    || table.placement() != Placement.SHARDED
                    || new Ties(table, schema).watchedForReferences().contains(table.shardKey())) {
                return change;
            }
            fire(change);
            return new Change(
                    table,
                    change.inserts(),
                    change.deletes(),
                    change.assigned().stream()
                            .filter(column -> !table.isShardKey(column))
                            .toList());
        }

        private String keyName() {
            Table own = tableOf(root);
            if (root.kind() == Program.Kind.EVENT || (own != null && own.placement() != Placement.SHARDED)) {
                return "a shard, as nothing that runs in home can";
            }
            return own != null
                    ? "the shard key of the trigger's row"
                    : parameter != null
                            ? "the parameter " + parameter.name()
                            : "a parameter of its type that stays unchanged";
        }

        /** Null unless the expression is a variable that has the shard's value. */
        private @Nullable TableColumn keyType(Expr expr) {
            return expr.unwrapped() instanceof Expr.Marker marker
                    ? keys.get(step.uses().get(marker.index()).variable())
                    : null;
        }

        /** A name that no shard has: a view, a table in home, or a temporary one. */
        private void use(String name, @Nullable Function<Table, Change> change) {
            Programs.ViewUse behind = schema.programs().behind(name, schema.defaults());
            needsHome("uses %s, which only home has".formatted(name));
            for (String base : behind.tables()) {
                Table table = schema.table(base);
                if (Placement.of(schema.rule(base)) == Placement.SHARDED) {
                    object("reads %s through the view %s, which only home has".formatted(base, name));
                } else if (table != null) {
                    read.add(table);
                    if (change != null) {
                        write(change.apply(table));
                    }
                }
            }
            behind.functions().forEach(function -> call(Program.Kind.FUNCTION, function, List.of(), null));
        }

        private void write(Change change) {
            object(writes.objection(change));
            written.add(change.table());
            if (change.deletes() || !change.assigned().isEmpty()) {
                Set<Table> children = writes.cascadedInto(change.table().referencedBy());
                read.addAll(children);
                written.addAll(children);
            }
            fire(change);
        }

        private void fire(Change change) {
            for (Program trigger : judge.triggersOn(change.table())) {
                ProgramBody fired = judge.body(trigger);
                if (fired == null || change.fires(fired.event())) {
                    reach(trigger, keysOfRow(change.table()));
                }
            }
        }

        private void call(Program.Kind kind, String name, List<Expr> arguments, @Nullable Analysis analysis) {
            Program callee = schema.programs().find(kind, name);
            if (callee == null) {
                callsUnknown = true;
                effects.add(Effect.VARIES);
                return;
            }
            ProgramBody called = judge.body(callee);
            Set<Variable> given = new HashSet<>();
            for (int i = 0;
                    called != null
                            && analysis != null
                            && i
                                    < Math.min(
                                            arguments.size(),
                                            called.parameters().size());
                    i++) {
                Variable taker = called.parameters().get(i);
                TableColumn type = typeOf(taker, callee, called);
                if (taker.origin() == Origin.IN
                        && new KeyedStatement(analysis, this::keyType, value).passes(arguments.get(i), type)) {
                    given.add(taker);
                }
            }
            callees.add(callee);
            reach(callee, given);
        }

        /** Whatever looks like a table or a routine counts as one. */
        private void checkWords() {
            Tokens tokens = body.tokens();
            effects.add(Effect.UNKNOWN);
            needsHome("is more than the router can follow on a shard");
            boolean changes = IntStream.rangeClosed(step.first(), step.last())
                    .anyMatch(i -> WRITING_VERBS.contains(tokens.keyword(i)) && !tokens.is(i - 1, "FOR"));
            for (int i = step.first(); i <= step.last(); i++) {
                boolean column =
                        tokens.is(i - 1, ".") && tokens.isName(i - 2) && !schema.isDatabase(tokens.name(i - 2));
                if (!tokens.isName(i) || column) {
                    continue;
                }
                String name = tokens.name(i);
                if (Placement.of(schema.rule(name)) == Placement.SHARDED) {
                    object("names %s, and is more than the router can follow".formatted(name));
                } else if (changes
                        || schema.programs()
                                .views()
                                .containsKey(schema.defaults().fold(name))) {
                    use(name, changes ? Change::any : null);
                }
                call(Program.Kind.FUNCTION, name, List.of(), null);
                call(Program.Kind.PROCEDURE, name, List.of(), null);
            }
        }

        private void needsHome(String reason) {
            inHome = inHome != null ? inHome : "does not stay on one shard: " + sentence(reason);
        }

        private void object(@Nullable String reason) {
            if (objection == null && reason != null) {
                objection = "cannot run behind the router: " + sentence(reason);
            }
        }

        private String sentence(String reason) {
            return "\"%s\"%s %s".formatted(body.quote(step), program.equals(root) ? "" : " in the " + program, reason);
        }
    }
}
