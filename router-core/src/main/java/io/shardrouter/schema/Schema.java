package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One version of the database's tables. Each is read from MySQL when it is first asked for, and then stays as it is. */
public final class Schema {
    private static final int MAX_MISSING = 10_000;
    private static final int MAX_NAME_LENGTH = 64;
    private static final long SHARED_READ_MILLIS = 250;

    private final String database;
    private final long version;
    private final ServerDefaults defaults;
    private final Map<String, TableRule> rules;
    private final Source source;
    private final HeldTables held;
    private final Supplier<Programs> programs;
    private final Map<Class<?>, Object> derived = new ConcurrentHashMap<>();
    private final Map<String, Table> tables = new ConcurrentHashMap<>();
    /** Tables that were changed behind the router's back into something that it cannot route. */
    private final Map<String, Refusal> unusable = new ConcurrentHashMap<>();
    /** Each is counted down when the read of its table ends. */
    private final Map<String, CountDownLatch> reads = new ConcurrentHashMap<>();

    /** Oldest first. */
    private final Set<String> missing = Collections.synchronizedSet(new LinkedHashSet<>());

    /** Where tables come from. */
    public interface Source {
        @Nullable
        Table read(String name) throws SQLException;
    }

    /** The names of the rules are folded already. */
    public Schema(String database, long version, ServerDefaults defaults, Map<String, TableRule> rules, Source source) {
        this(database, version, defaults, rules, source, HeldTables.NONE, () -> Programs.NONE);
    }

    public Schema(
            String database,
            long version,
            ServerDefaults defaults,
            Map<String, TableRule> rules,
            Source source,
            HeldTables held,
            Supplier<Programs> programs) {
        this.held = held;
        this.programs = programs;
        this.database = database;
        this.version = version;
        this.defaults = defaults;
        this.rules = Map.copyOf(rules);
        this.source = source;
    }

    /** A schema of just these tables. */
    public static Schema of(String database, long version, ServerDefaults defaults, List<Table> tables) {
        Schema schema = new Schema(database, version, defaults, Map.of(), name -> null);
        tables.forEach(table -> schema.tables.put(defaults.fold(table.name()), table));
        return schema;
    }

    /** This schema and some more tables, by folded name. */
    public Schema with(Map<String, Table> more) {
        Schema schema = new Schema(database, version, defaults, rules, this::loadTable, held, programs);
        schema.tables.putAll(more);
        return schema;
    }

    /** The next version, where that differs only in what is held: what has been read need not be read again. */
    public Schema holding(HeldTables others) {
        Schema schema = new Schema(database, version + 1, defaults, rules, source, others, programs);
        schema.tables.putAll(tables);
        return schema;
    }

    /** For judging DDL: other rules, by folded name. The tables keep their present placements. */
    public Schema under(Map<String, TableRule> others) {
        return new Schema(database, version, defaults, others, this::loadTable, HeldTables.NONE, programs);
    }

    /** The same tables with other stored programs. */
    public Schema with(Programs others) {
        return new Schema(database, version, defaults, rules, this::loadTable, held, () -> others);
    }

    /** Throws {@link NotLoaded} the first time. */
    public Programs programs() {
        return programs.get();
    }

    /** The one instance of something that follows from this schema alone. */
    public <T> T derived(Class<T> type, Function<Schema, T> make) {
        return type.cast(derived.computeIfAbsent(type, any -> make.apply(this)));
    }

    public String database() {
        return database;
    }

    /** Rises with every DDL statement and every new table rule. */
    public long version() {
        return version;
    }

    public HeldTables held() {
        return held;
    }

    public ServerDefaults defaults() {
        return defaults;
    }

    /** Whether a qualifier names this database. */
    public boolean isDatabase(String name) {
        return defaults.fold(name).equals(defaults.fold(database));
    }

    /** The table or view, or null if there is none. Throws {@link NotLoaded} the first time. */
    public @Nullable Table table(String name) {
        String key = defaults.fold(name);
        Table table = tables.get(key);
        if (table != null || name.length() > MAX_NAME_LENGTH || missing.contains(key)) {
            return table;
        }
        Refusal refusal = unusable.get(key);
        if (refusal != null) {
            throw refusal;
        }
        throw new NotLoaded(() -> load(key));
    }

    /** Like {@link #table}, but loads what it must. Blocks. */
    public @Nullable Table loadTable(String name) throws SQLException {
        return NotLoaded.loading(() -> Optional.ofNullable(table(name))).orElse(null);
    }

    /** The rule for a table of this name, whether or not it exists; null for one that lives in home. */
    public @Nullable TableRule rule(String name) {
        return rules.get(defaults.fold(name));
    }

    /** By folded name. */
    public Map<String, TableRule> rules() {
        return rules;
    }

    /** After a schema change all clients miss the same tables at once. One reads; the others wait for it, but not for long. */
    private void load(String key) throws SQLException {
        CountDownLatch own = new CountDownLatch(1);
        CountDownLatch running = reads.putIfAbsent(key, own);
        try {
            if (running != null) {
                var unused = running.await(SHARED_READ_MILLIS, TimeUnit.MILLISECONDS);
            }
            if (!tables.containsKey(key) && !missing.contains(key)) {
                read(key);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } finally {
            reads.remove(key, own);
            own.countDown();
        }
    }

    private void read(String key) throws SQLException {
        try {
            Table table = source.read(key);
            if (table == null) {
                rememberMissing(key);
            } else {
                tables.putIfAbsent(key, table);
            }
        } catch (Refusal refusal) {
            unusable.put(key, refusal);
        }
    }

    private void rememberMissing(String key) {
        synchronized (missing) {
            if (missing.add(key) && missing.size() > MAX_MISSING) {
                missing.remove(missing.iterator().next());
            }
        }
    }
}
