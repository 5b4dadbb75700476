package io.shardrouter.ddl;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.ProgramReach;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Refuses a statement after which a stored program could not run behind the router, whether it makes that or what that uses. */
record ProgramCheck(DdlText text, Catalog catalog, PrimaryConnections servers, String settings) {
    void run(String sqlMode) throws SQLException {
        Schema schema = text.schema();
        Ddl ddl = text.ddl();
        Programs programs =
                Objects.requireNonNullElse(ProgramRollout.after(text, sqlMode), NotLoaded.loading(schema::programs));
        if (schema.rules().isEmpty() || programs.all().isEmpty()) {
            return;
        }
        if (ddl.query() != null) {
            programs = programs.withView(schema.defaults().fold(text.target()), Programs.ViewUse.of(ddl.query()));
        } else if (ddl.body() == null && !changesKeys() && renames().isEmpty()) {
            return;
        }
        if (ddl.body() != null && NotLoaded.loading(schema::programs).all().isEmpty()) {
            // The views are not read while there is no program.
            programs =
                    new Programs(programs.all(), new ProgramReader(home(), schema.database()).views(schema.defaults()));
        }
        requireNoNewProblem(catalog, renamed(changesKeys() ? tried() : schema, programs));
    }

    /** Refuses rules, and a definition of one table, under which a stored program could not run. */
    static void requireRunnable(Catalog catalog, Schema planned, Table changed) throws SQLException {
        Programs programs = NotLoaded.loading(catalog.layout().schema()::programs);
        if (!programs.all().isEmpty()) {
            requireNoNewProblem(catalog, having(catalog, planned, changed).with(programs));
        }
    }

    private static void requireNoNewProblem(Catalog catalog, Schema planned) throws SQLException {
        Set<String> problems = NotLoaded.loading(ProgramJudge.of(planned)::problems);
        if (!problems.isEmpty()) {
            // What cannot run already is refused when it is called, and must not stop other statements.
            problems.removeAll(
                    NotLoaded.loading(ProgramJudge.of(catalog.layout().schema())::problems));
        }
        if (!problems.isEmpty()) {
            throw Refusal.of(problems.iterator().next());
        }
    }

    /** Tables and views are found under their new names too. */
    private Schema renamed(Schema schema, Programs programs) {
        Map<String, String> origins = renames();
        Programs known = programs;
        for (Map.Entry<String, String> rename : origins.entrySet()) {
            Programs.ViewUse view = programs.views().get(schema.defaults().fold(rename.getValue()));
            known = view == null ? known : known.withView(rename.getKey(), view);
        }
        return new PlannedTables(catalog, schema.rules())
                .schema(schema.database(), name -> schema.loadTable(origins.getOrDefault(name, name)))
                .with(known);
    }

    /** A stored program that runs in home and has this name in its text or behind a view, if there is any. */
    @Nullable
    Program naming(String table) throws SQLException {
        Schema schema = catalog.layout().schema();
        ServerDefaults defaults = schema.defaults();
        ProgramJudge judge = ProgramJudge.of(schema);
        Programs programs = NotLoaded.loading(schema::programs);
        for (Program program : programs.all()) {
            ProgramBody body = judge.body(program);
            if (body == null || NotLoaded.loading(() -> judge.reach(program)).place() == ProgramReach.Place.SHARD) {
                continue;
            }
            Tokens tokens = body.tokens();
            if (IntStream.range(body.nameEnd() + 1, tokens.count())
                    .filter(tokens::isName)
                    .mapToObj(tokens::name)
                    .flatMap(name -> programs.behind(name, defaults).tables().stream())
                    .map(defaults::fold)
                    .anyMatch(defaults.fold(table)::equals)) {
                return program;
            }
        }
        return null;
    }

    /** On a sharded table, any new key or id may be one that a program would get round. */
    private boolean changesKeys() throws SQLException {
        Ddl.Kind kind = text.ddl().kind();
        boolean defines =
                kind == Ddl.Kind.CREATE_TABLE || kind == Ddl.Kind.ALTER_TABLE || kind == Ddl.Kind.CREATE_INDEX;
        boolean exists = defines && new TableReader(home(), text.schema().database()).exists(text.target());
        return defines && exists != (kind == Ddl.Kind.CREATE_TABLE) && (text.isSpread(text.target()) || mayTieTables());
    }

    /** A new unique key counts too, since the router then runs the cascades that reach its table. */
    private boolean mayTieTables() throws SQLException {
        boolean refers = !text.tables(Ddl.Role.REFERENCES).isEmpty();
        return switch (text.ddl().kind()) {
            case CREATE_TABLE ->
                refers
                        || (text.isSpread(text.target())
                                && !new TableReader(home(), text.schema().database())
                                        .foreignKeys(text.target())
                                        .isEmpty());
            case ALTER_TABLE, CREATE_INDEX ->
                refers
                        || Scratch.withRelatives(
                                                new TableReader(
                                                        home(), text.schema().database()),
                                                List.of(text.target()))
                                        .size()
                                > 1;
            default -> false;
        };
    }

    private Map<String, String> renames() {
        return text.tables(Ddl.Role.RENAME_TO).isEmpty()
                        || text.tables(Ddl.Role.TARGET).isEmpty()
                ? Map.of()
                : new Renames(text).origins();
    }

    /** The schema after the statement, but with the target under its present name. */
    private Schema tried() throws SQLException {
        Schema now = text.schema();
        PlannedTables tables = new PlannedTables(catalog, now.rules());
        Table changed;
        try (Scratch scratch = new Scratch(servers, catalog.layout(), catalog.names(), settings)) {
            scratch.fill(text);
            scratch.run(settings, text.unqualified());
            if (!now.defaults().fold(text.newName()).equals(now.defaults().fold(text.target()))) {
                scratch.run(
                        settings, "RENAME TABLE " + Quote.name(text.newName()) + " TO " + Quote.name(text.target()));
            }
            changed = Objects.requireNonNull(tables.read(home(), scratch.schema(), text.target()));
        }
        return having(catalog, now, changed);
    }

    private static Schema having(Catalog catalog, Schema now, Table changed) {
        PlannedTables tables = new PlannedTables(catalog, now.rules());
        String target = now.defaults().fold(changed.name());
        return tables.schema(now.database(), name -> {
            Table table = name.equals(target) ? changed : now.loadTable(name);
            if (table == null) {
                return null;
            }
            List<ForeignKey> keys = new ArrayList<>(table.foreignKeys());
            keys.addAll(table.referencedBy());
            keys.removeIf(key -> now.defaults().fold(key.table()).equals(target)
                    || now.defaults().fold(key.parentTable()).equals(target));
            keys.addAll(changed.foreignKeys());
            keys.addAll(changed.referencedBy());
            return tables.table(table.definition(), table.expressions(), keys);
        });
    }

    private Connection home() throws SQLException {
        return servers.on(catalog.layout().home().replicaSet());
    }
}
