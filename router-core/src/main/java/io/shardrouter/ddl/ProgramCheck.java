package io.shardrouter.ddl;

import io.shardrouter.analyze.Program;
import io.shardrouter.analyze.ProgramGuard;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses a statement after which a view or stored program would get round a foreign key, whichever of them it makes. */
record ProgramCheck(DdlText text, Catalog catalog, PrimaryConnections servers, String settings) {
    void run() throws SQLException {
        Schema schema = text.schema();
        Program defined = Program.definedBy(text.ddl(), text.tokens());
        if (schema.rules().isEmpty()
                || (defined == null && !mayTieTables() && renames().isEmpty())) {
            return;
        }
        List<Program> programs = new ProgramReader(home(), schema.database()).all(schema.defaults());
        List<Program> planned = new ArrayList<>(programs);
        if (defined != null) {
            planned.removeIf(old -> old.toString().equals(defined.toString()));
            planned.add(defined);
        }
        if (planned.stream().allMatch(Program::isView)) {
            return;
        }
        Map<String, String> origins = renames();
        ProgramGuard guard = new ProgramGuard(
                mayTieTables() ? tried() : schema,
                planned,
                name -> origins.getOrDefault(schema.defaults().fold(name), name));
        Set<String> problems = NotLoaded.loading(guard::problems);
        if (!problems.isEmpty()) {
            // What was made behind the router's back must not stop other statements.
            problems.removeAll(NotLoaded.loading(new ProgramGuard(schema, programs)::problems));
        }
        if (!problems.isEmpty()) {
            throw Refusal.of(problems.iterator().next());
        }
    }

    /** A stored program that has this name in its body, if there is any. */
    @Nullable
    Program naming(String table) throws SQLException {
        ServerDefaults defaults = text.schema().defaults();
        List<Program> programs = new ProgramReader(home(), text.schema().database()).all(defaults);
        ProgramGuard guard = new ProgramGuard(text.schema(), programs);
        return programs.stream()
                .filter(program -> !program.isView())
                .filter(program -> program.names().stream()
                        .flatMap(name -> Stream.concat(Stream.of(name), guard.tablesBehind(name).stream()))
                        .map(defaults::fold)
                        .anyMatch(defaults.fold(table)::equals))
                .findFirst()
                .orElse(null);
    }

    /** A new unique key counts too, since the router then runs the cascades that reach its table. */
    private boolean mayTieTables() throws SQLException {
        boolean refers = !text.tables(Ddl.Role.REFERENCES).isEmpty();
        return switch (text.ddl().kind()) {
            case CREATE_TABLE ->
                text.ddl().query() == null
                        && (refers
                                || (text.isSpread(text.target())
                                        && !new TableReader(
                                                        home(), text.schema().database())
                                                .foreignKeys(text.target())
                                                .isEmpty()));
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
        try (Scratch scratch = new Scratch(
                servers, catalog.layout(), catalog.names(), catalog.layout().home(), settings)) {
            scratch.fill(text);
            scratch.run(settings, text.unqualified());
            if (!now.defaults().fold(text.newName()).equals(now.defaults().fold(text.target()))) {
                scratch.run(
                        settings, "RENAME TABLE " + Quote.name(text.newName()) + " TO " + Quote.name(text.target()));
            }
            changed = Objects.requireNonNull(tables.read(home(), scratch.schema(), text.target()));
        }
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
