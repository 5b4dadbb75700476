package io.shardrouter.analyze;

import io.shardrouter.analyze.ProgramReach.Effect;
import io.shardrouter.analyze.ProgramReach.Place;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Functions;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routines that a client's statement calls and the triggers that it fires. Unchanging once analyzed. */
public final class ProgramUse {
    private final Schema schema;
    private final Resolution resolution;

    /** Those that can run on a shard. */
    private final IdentityHashMap<Node, ProgramReach> calls = new IdentityHashMap<>(0);

    private final List<ProgramReach> shardTriggers = new ArrayList<>(0);
    private final List<ProgramReach> reached = new ArrayList<>(0);
    private final List<Pinning> pinning = new ArrayList<>(0);
    private final boolean needsHome;
    private boolean callsHome;
    private boolean firesInHome;

    /** A call whose argument decides the statement's shard. */
    private record Pinning(Program routine, ProgramKey key, Expr argument) {}

    /** Throws {@link NotLoaded}, or a {@link Refusal} for a program that cannot run. */
    ProgramUse(Statement statement, List<Node> nodes, Resolution resolution, Schema schema) {
        this.schema = schema;
        this.resolution = resolution;
        for (Node node : nodes) {
            if (node instanceof Expr.StoredCall call) {
                call(call, Program.Kind.FUNCTION, call.name().text(), call.arguments(), statement);
            } else if (node instanceof Command.Call call) {
                call(call, Program.Kind.PROCEDURE, call.name().text(), call.arguments(), statement);
            }
        }
        if (statement instanceof Write write) {
            for (Source target : resolution.written()) {
                if (target.kind() == Source.Kind.TABLE
                        && !schema.programs().all().isEmpty()) {
                    fire(ProgramWrites.changeOf(write, target, resolution));
                }
            }
        }
        // Of the procedures that could run anywhere, the shards have only those that others call there.
        boolean onShards = statement instanceof Command.Call
                ? calls.containsKey(statement)
                        && Objects.requireNonNull(calls.get(statement)).place() == Place.SHARD
                : !pinning.isEmpty() || resolution.sources().stream().anyMatch(Source::isSharded);
        needsHome = callsHome || (!calls.isEmpty() && !onShards);
    }

    private void call(Node call, Program.Kind kind, String name, List<Expr> arguments, Statement statement) {
        Program routine = schema.programs().find(kind, name);
        ProgramJudge judge = ProgramJudge.of(schema);
        ProgramBody body = routine == null ? null : judge.body(routine);
        if (routine == null || body == null || (body.parameters().size() != arguments.size() && isParsed(body))) {
            // Home says what is wrong with it.
            callsHome = true;
            return;
        }
        ProgramReach reach = judge.reach(routine);
        reach.requireRunnable(routine);
        reached.add(reach);
        if (reach.place() == Place.HOME) {
            callsHome = true;
            return;
        }
        if (reach.place() == Place.SHARD && statement instanceof Command.Show) {
            throw Refusal.of("SHOW runs in home, and the %s on a shard. Put its value into a variable first."
                    .formatted(routine));
        }
        calls.put(call, reach);
        ProgramKey key = reach.key();
        if (key != null && !isKeyOfRow(arguments.get(key.position()), key, reach, statement)) {
            Expr argument = arguments.get(key.position());
            if (argument.unwrapped() instanceof Expr.UserVariable && mayAssign(statement)) {
                throw unknownShard(routine, key);
            }
            pinning.add(new Pinning(routine, key, argument));
        }
    }

    private static boolean isParsed(ProgramBody body) {
        return body.steps().stream().allMatch(step -> step.node() != null);
    }

    private static boolean mayAssign(Statement statement) {
        return !Nodes.all(statement, Expr.Assign.class).isEmpty();
    }

    /** Such a call is right wherever the row lies. The NULL of a made-up row finds nothing anywhere. */
    private boolean isKeyOfRow(Expr argument, ProgramKey key, ProgramReach reach, Statement statement) {
        Field field = resolution.field(argument);
        if (field == null
                || !field.source().isSharded()
                || field != field.source().key()) {
            return false;
        }
        boolean newKey = resolution.written().contains(field.source())
                && (statement instanceof Write.Insert
                        || (statement instanceof Write.Update update
                                && update.set().stream().anyMatch(set -> resolution.field(set.column()) == field)));
        return !newKey
                && key.takesKeyOf(field.source().table())
                && (reach.written().isEmpty() || Equalities.neverNull(field));
    }

    private void fire(ProgramWrites.Change change) {
        ProgramJudge judge = ProgramJudge.of(schema);
        for (String name : schema.programs()
                .behind(change.table().name(), schema.defaults())
                .tables()) {
            Table table = schema.table(name);
            for (Triggers.Trigger trigger : table == null
                    ? List.<Triggers.Trigger>of()
                    : judge.triggers(table).all()) {
                if (trigger.event() == null || change.fires(trigger.event())) {
                    trigger.reach().requireRunnable(trigger.program());
                    reached.add(trigger.reach());
                    if (trigger.reach().place() == Place.SHARD) {
                        shardTriggers.add(trigger.reach());
                    } else {
                        firesInHome = true;
                    }
                }
            }
        }
    }

    /** Whether a view calls a function that would miss the shards' rows in home. */
    static boolean needsShardBehind(String view, Schema schema) {
        return schema.programs().behind(view, schema.defaults()).functions().stream()
                .map(name -> schema.programs().find(Program.Kind.FUNCTION, name))
                .filter(Objects::nonNull)
                .map(ProgramJudge.of(schema)::reach)
                .anyMatch(reach -> reach.place() == Place.SHARD || reach.objection() != null);
    }

    /** Whether it calls routines, and home is the place for them. */
    public boolean needsHome() {
        return needsHome;
    }

    public boolean callsOnShards() {
        return !needsHome && !calls.isEmpty();
    }

    public boolean firesInHome() {
        return firesInHome;
    }

    /** Whether the order of its rows can matter to its triggers. */
    public boolean triggersUseRows() {
        return firesInHome || shardTriggers.stream().anyMatch(ProgramReach::usesShardedTables);
    }

    /** Whether an argument decides its shard. */
    public boolean isPinned() {
        return !pinning.isEmpty();
    }

    /** Whether a routine that it calls needs the tables, and so the transaction, of the place where it is evaluated. */
    public boolean callsUseTables() {
        return !calls.isEmpty()
                && calls.values().stream().anyMatch(reach -> !reach.read().isEmpty());
    }

    /** The hashes of the arguments that decide its shard. */
    public long[] hashes(Bindings bindings) {
        return pinning.stream()
                .mapToLong(call ->
                        call.key.hash(call.argument, bindings).orElseThrow(() -> unknownShard(call.routine, call.key)))
                .toArray();
    }

    /** The argument that decides a CALL's shard, if MySQL must work it out and may do so twice. */
    public @Nullable Expr computedArgument() {
        Expr argument = pinning.size() == 1 ? pinning.get(0).argument.unwrapped() : null;
        boolean plain = argument instanceof Expr.Literal
                || argument instanceof Expr.Marker
                || argument instanceof Expr.UserVariable;
        return argument == null
                        || plain
                        || Traits.varies(argument)
                        || !resolution.sources().isEmpty()
                        || calls.size() > 1
                        || Nodes.all(argument, Expr.Call.class).stream()
                                .anyMatch(call -> Functions.readsClock(call.name()))
                ? null
                : argument;
    }

    /** The hash of that argument, whose value a user variable has. */
    public long hashOfComputed(String variable, Bindings bindings) {
        Pinning call = pinning.get(0);
        return call.key
                .hash(new Expr.UserVariable(0, 0, variable), bindings)
                .orElseThrow(() -> unknownShard(call.routine, call.key));
    }

    private static Refusal unknownShard(Program routine, ProgramKey key) {
        return Refusal.of(
                ("The %s runs on the shard of argument %d, which the router cannot tell here. Pass a literal, a"
                                + " parameter or a variable that fits its type, or a row's shard key.")
                        .formatted(routine, key.position() + 1));
    }

    /** All that it may set off, wherever that runs. */
    List<ProgramReach> reached() {
        return reached;
    }

    /** What may run on shards. */
    private Stream<ProgramReach> onShards() {
        return Stream.concat(needsHome ? Stream.empty() : calls.values().stream(), shardTriggers.stream());
    }

    /** Whether some program on a shard does this. */
    public boolean has(Effect effect) {
        return onShards().anyMatch(reach -> reach.has(effect));
    }

    /** The user variables that programs on shards assign. */
    public Set<String> variables() {
        return onShards().flatMap(reach -> reach.variables().stream()).collect(Collectors.toSet());
    }

    /** Whether programs on shards do more than a plain read, or a write of the statement's own rows, would. */
    public boolean actsOnShards() {
        // Every statement asks, and nearly none has any.
        return !reached.isEmpty()
                && (shardTriggers.stream().anyMatch(reach -> !reach.read().isEmpty())
                        || onShards().anyMatch(reach -> reach.changesState() || reach.has(Effect.LOCKS)));
    }

    /** Whether all that it calls only gives values, which any replica can do. */
    public boolean callsOnlyRead() {
        return !callsHome
                && calls.values().stream()
                        .noneMatch(reach -> reach.changesState() || reach.has(Effect.LOCKS) || reach.has(Effect.WAITS));
    }

    /** As {@link Traits#varies}, but knowing the functions. */
    public boolean variesIn(Node part) {
        return Traits.varies(part, this::varies);
    }

    boolean varies(Expr.StoredCall call) {
        ProgramReach reach = calls.get(call);
        return reach == null || reach.changesState() || reach.has(Effect.VARIES) || reach.has(Effect.LOCKS);
    }

    boolean readsClock() {
        return Stream.concat(calls.values().stream(), shardTriggers.stream())
                .anyMatch(reach -> reach.has(Effect.READS_CLOCK));
    }

    /** With the tables of the programs that are known. */
    Footprint addedTo(Footprint own) {
        TableGroups read = own.read();
        TableGroups written = own.written();
        for (ProgramReach reach :
                Stream.concat(calls.values().stream(), shardTriggers.stream()).toList()) {
            for (Table table : reach.read()) {
                read = read.and(TableGroups.of(table.name()));
                written = reach.written().contains(table) ? written.and(TableGroups.of(table.name())) : written;
            }
        }
        return callsHome
                ? new Footprint(own.named(), TableGroups.ALL, TableGroups.ALL)
                : new Footprint(own.named(), read, written);
    }

    /** Refuses what is exact only if one MySQL runs the whole statement. */
    public void requireDivisible(Traits traits) {
        if (calls.isEmpty() && shardTriggers.isEmpty()) {
            return;
        }
        String remedy = ", so the statement must name one shard key, and need no key across shards.";
        if (!variables().isEmpty()) {
            throw Refusal.of("A trigger or function of this statement assigns @"
                    + variables().iterator().next() + remedy);
        }
        for (ProgramReach reach : calls.values()) {
            if (!reach.written().isEmpty() || !Collections.disjoint(reach.read(), traits.written())) {
                throw Refusal.of(
                        "A function of this statement writes tables, or reads one that the statement writes" + remedy);
            }
        }
        for (ProgramReach reach : shardTriggers) {
            if (!Collections.disjoint(reach.written(), traits.read())
                    || (traits.written().size() > 1 && !Collections.disjoint(reach.read(), traits.written()))
                    || calls.values().stream().anyMatch(call -> !Collections.disjoint(call.read(), reach.written()))) {
                throw Refusal.of("A trigger of this statement uses a table that the statement uses too" + remedy);
            }
        }
    }
}
