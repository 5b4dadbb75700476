package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides which tables are sharded, which are broadcast and which stay in home, and says why. Pure. */
final class Chooser {
    private static final long SMALL_BYTES = 32 << 20;
    private static final long SMALL_ROWS = 200_000;
    /** Of a table's own statements, and of all. Below either, it seldom changes. */
    private static final double SELDOM = 0.02;

    private static final double NEGLIGIBLE = 0.002;

    private final SourceSchema schema;
    private final Workload workload;
    private final References references;
    private final KeyChoice keys;
    private final @Nullable Place main;
    private final long mostRows;
    private final Map<Table, List<String>> reasons = new HashMap<>();
    final Placements placements;

    Chooser(SourceSchema schema, Workload workload) {
        this.schema = schema;
        this.workload = workload;
        this.references = new References(schema, workload);
        this.keys = new KeyChoice(schema, workload, references);
        this.placements = new Placements(schema);
        this.main = keys.mainOrigin();
        this.mostRows = schema.tables().stream().mapToLong(schema::rows).max().orElse(0);
        untilSettled(this::shardIfDue);
        untilSettled(this::broadcastIfDue);
        schema.tables().forEach(this::reconsiderKey);
        schema.tables().forEach(this::explain);
        placements.nameIndexes(new IndexChoice(schema, workload, references, placements).choose(this::say));
    }

    List<String> reasons(Table table) {
        return reasons.getOrDefault(table, List.of());
    }

    /** The key that most tables share, in words; null if nothing is sharded. */
    @Nullable
    String mainKey() {
        return main == null ? null : references.lacksTable(main) ? main.name() : main.toString();
    }

    /**
     * Leaves small tables outside the main family in home, where that lets a stored program run and stops no other. Gives a note
     * for each program that still could not.
     */
    List<String> makeRoomFor(SourcePrograms programs) throws SQLException {
        List<Program> all = programs.programs().all();
        Map<Program, String> refused = programs.objections(all, placements);
        for (Program program : List.copyOf(refused.keySet())) {
            List<Table> minor = programs.namedBy(program).stream()
                    .filter(table -> placements.ruleOf(table) != null
                            && isSmall(table)
                            && (placements.isBroadcast(table) || !Objects.equals(keys.headOf(table), main)))
                    .toList();
            if (minor.isEmpty() || !refused.containsKey(program)) {
                continue;
            }
            List<Runnable> undo = minor.stream().map(placements::sendHome).toList();
            Map<Program, String> left =
                    programs.objections(List.of(program), placements).isEmpty()
                            ? programs.objections(all, placements)
                            : refused;
            if (left.containsKey(program) || !refused.keySet().containsAll(left.keySet())) {
                undo.forEach(Runnable::run);
            } else {
                refused = left;
                minor.forEach(table -> reasons.put(
                        table, List.of("Small, and with it on the shards the " + program + " could not run.")));
            }
        }
        return refused.entrySet().stream()
                .map(it ->
                        "Under these settings the %s %s. Change it, or --skip it in the import and do its work in the application."
                                .formatted(it.getKey(), it.getValue()))
                .toList();
    }

    private void say(Table table, String sentence) {
        reasons.computeIfAbsent(table, key -> new ArrayList<>()).add(sentence);
    }

    /** One table's placement can decide another's. */
    private void untilSettled(Predicate<Table> place) {
        boolean changed = true;
        while (changed) {
            changed = false;
            for (Table table : schema.tables()) {
                changed |= placements.ruleOf(table) == null && place.test(table);
            }
        }
    }

    private boolean shardIfDue(Table table) {
        Place key = keys.keyOf(table);
        String reason = key == null ? null : whyShard(table, key);
        if (key == null || reason == null) {
            return false;
        }
        placements.shard(key);
        if (!reason.isEmpty()) {
            say(table, reason);
        }
        return true;
    }

    /** Null if it should not be; empty if its key says it all. Size alone would not do: the data may be a test's. */
    private @Nullable String whyShard(Table table, Place key) {
        Place parent = references.parent(key);
        Vocabulary.Kind kind = Vocabulary.kindOf(table);
        if (Objects.equals(keys.headOf(table), main) || (parent != null && placements.isSharded(parent.table()))) {
            return "";
        } else if (!isSmall(table)) {
            return "Too large to copy to every shard.";
        } else if (kind == Vocabulary.Kind.PARTY || kind == Vocabulary.Kind.TENANT) {
            return references.childrenOf(table).isEmpty() ? null : "Small today, but it grows with the application.";
        } else if (isBusy(table)) {
            return workload.grows(table)
                            && (isAmongLargest(table) || !references.from(table).isEmpty())
                    ? "Small today, but the workload keeps adding rows."
                    : null;
        }
        Place owner = references.from(table).stream()
                .filter(place -> keys.certainty(place) == 1)
                .map(references::parent)
                .filter(it -> it != null && placements.isSharded(it.table()))
                .findFirst()
                .orElse(null);
        if (owner != null && kind != Vocabulary.Kind.LOOKUP && kind != Vocabulary.Kind.CATALOG) {
            return "Small today, but it grows with " + owner.table().name() + ".";
        }
        boolean alone =
                references.childrenOf(table).isEmpty() && references.from(table).isEmpty();
        return alone && isAmongLargest(table) && kind != Vocabulary.Kind.LOOKUP && kind != Vocabulary.Kind.CATALOG
                ? "Among the largest tables."
                : null;
    }

    private boolean isSmall(Table table) {
        return schema.size(table).bytes() <= SMALL_BYTES && schema.rows(table) <= SMALL_ROWS;
    }

    private boolean isAmongLargest(Table table) {
        return schema.rows(table) >= Math.max(1000, mostRows / 2);
    }

    private boolean isBusy(Table table) {
        double writes = workload.writes(table);
        return writes > 1
                && writes > NEGLIGIBLE * workload.runs()
                && writes > SELDOM * workload.share(table) * workload.runs();
    }

    private boolean broadcastIfDue(Table table) {
        boolean possible = isSmall(table) && !isBusy(table) && schema.accepts(table, new TableRule(null, false, null));
        String reason = possible ? whyBroadcast(table) : null;
        if (reason == null) {
            return false;
        }
        placements.broadcast(table);
        say(
                table,
                reason
                        + (workload.isEmpty()
                                ? " Leave it out if it is written often: each write goes to all shards."
                                : workload.writes(table) == 0 ? " No statement writes it." : " It seldom changes."));
        return true;
    }

    private @Nullable String whyBroadcast(Table table) {
        List<Table> users = references.childrenOf(table).stream()
                .filter(child -> placements.ruleOf(child) != null)
                .distinct()
                .toList();
        if (!users.isEmpty()) {
            return "Small, and referred to by " + some(users) + ", so a copy on every shard keeps joins there.";
        } else if (workload.on(table).stream().anyMatch(usage -> !usage.written.contains(table))) {
            return "Small, and with a copy on every shard any server can read or join it.";
        } else if (Vocabulary.kindOf(table) == Vocabulary.Kind.LOOKUP) {
            return "A short list of values, by its name.";
        }
        List<Place> links = references.from(table);
        boolean linksCopies = links.size() > 1
                && links.stream()
                        .map(references::parent)
                        .anyMatch(parent -> parent != null && placements.isBroadcast(parent.table()))
                && table.columns().size() <= links.size() + 1;
        return linksCopies ? "Small, and it only links other tables to a broadcast one." : null;
    }

    private static String some(List<Table> tables) {
        List<String> names =
                new ArrayList<>(tables.stream().limit(3).map(Table::name).toList());
        if (tables.size() > names.size()) {
            names.add(tables.size() - names.size() + " more");
        }
        return Words.list(names);
    }

    /** A table leaves its family only if that spares most of the trips, since transactions then span shards. */
    private void reconsiderKey(Table table) {
        Place chosen = placements.keyOf(table);
        if (chosen == null || workload.on(table).isEmpty()) {
            return;
        }
        double before = cost(table);
        double least = Math.min(before / 4, before - workload.share(table) * workload.runs() / 4);
        Place best = chosen;
        for (Place other : keys.alternatives(table)) {
            placements.shard(other);
            double cost = other.equals(chosen) ? before : cost(table);
            if (cost < least) {
                least = cost;
                best = other;
            }
        }
        placements.shard(best);
        if (!best.equals(chosen)) {
            say(
                    table,
                    "By the schema its key would be %s, but its statements mostly go by %s."
                            .formatted(chosen.name(), best.name()));
        }
    }

    private double cost(Table table) {
        return workload.on(table).stream()
                .filter(Usage::isUnderstood)
                .mapToDouble(usage -> usage.digest.runs() * placements.reach(usage).cost)
                .sum();
    }

    private void explain(Table table) {
        Place key = placements.keyOf(table);
        if (key != null) {
            explainKey(key);
        } else if (!placements.isBroadcast(table)) {
            say(table, whyHome(table));
        }
    }

    private String whyHome(Table table) {
        if (!schema.accepts(table, new TableRule(null, false, null))) {
            return "Only InnoDB tables can be sharded or broadcast.";
        } else if (!isSmall(table)) {
            return "Large, but it has no key of an integer, text or binary type that could be the shard key. Add one.";
        } else if (isBusy(table)) {
            return "Small, but %s of its statements write it, and each would go to every copy."
                    .formatted(Words.percent(workload.writes(table) / (workload.share(table) * workload.runs())));
        }
        return "Small, and nothing shows that the shards need it.";
    }

    private void explainKey(Place key) {
        Table table = key.table();
        Place origin = references.origin(key);
        Place parents = placements.keyOf(origin.table());
        if (references.lacksTable(origin)) {
            say(table, "Lies with the other tables that have %s.".formatted(key.name()));
        } else if (origin.table() == table) {
            List<Table> followers = schema.tables().stream()
                    .filter(other -> other != table
                            && placements.isSharded(other)
                            && references
                                    .origin(Objects.requireNonNull(placements.keyOf(other)))
                                    .equals(origin))
                    .toList();
            say(
                    table,
                    followers.isEmpty()
                            ? "Its own key spreads it evenly."
                            : "Each row lies with those that belong to it in " + some(followers) + ".");
        } else {
            String how = references.isDeclared(key) ? "" : " No foreign key says so: it is taken from names or joins.";
            say(
                    table,
                    (parents != null && parents.equals(origin)
                                            ? "Each row lies with the row of %2$s to which its %1$s refers."
                                            : "Rows with one %s, which refers to %s, lie together.")
                                    .formatted(key.name(), origin.table().name())
                            + how);
            if (parents != null
                    && references.from(table).stream()
                            .map(references::origin)
                            .noneMatch(references.origin(parents)::equals)
                    && !parents.equals(origin)) {
                say(
                        table,
                        ("It lacks the key of %1$s, %2$s, so its rows lie apart from their row there: a join of the two takes a second round trip,"
                                        + " and a transaction that writes both commits on two shards. To avoid that, add %2$s to %3$s and shard by it.")
                                .formatted(origin.table().name(), parents.name(), table.name()));
            }
        }
        double giving = workload.shareGiving(key);
        if (giving > 0) {
            say(table, "%s of the statements that search it name %s.".formatted(Words.percent(giving), key.name()));
        }
        if (key.column().nullable()) {
            say(table, "All rows whose %s is NULL lie on one shard.".formatted(key.name()));
        }
    }
}
