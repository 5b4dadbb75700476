package io.shardrouter.proxy.suggest;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** The triggers, routines and events of the source, and what the router would say to them under some rules. */
record SourcePrograms(
        SourceSchema schema, Programs programs, ShardKeys.Collations collations, Map<String, Table> views) {
    static SourcePrograms read(Connection source, SourceSchema schema) throws SQLException {
        ServerDefaults defaults = schema.unsharded().defaults();
        Programs programs = new ProgramReader(source, schema.database()).all(defaults);
        ShardKeys.Collations collations = PlannedTables.collationsOf(source);
        Map<String, Table> views = new HashMap<>();
        for (String name : programs.views().keySet()) {
            Table view = schema.view(name) == null
                    ? null
                    : new PlannedTables(defaults, Map.of(), collations).read(source, schema.database(), name);
            if (view != null) {
                views.put(name, view);
            }
        }
        return new SourcePrograms(schema, programs, collations, views);
    }

    /** Why each of these programs could not run. Those that could are left out. */
    Map<Program, String> objections(List<Program> wanted, Placements placements) throws SQLException {
        ServerDefaults defaults = schema.unsharded().defaults();
        Map<String, TableRule> rules = new HashMap<>();
        for (Table table : schema.tables()) {
            TableRule rule = placements.ruleOf(table);
            if (rule != null) {
                rules.put(defaults.fold(table.name()), rule);
            }
        }
        PlannedTables planned = new PlannedTables(defaults, rules, collations);
        Schema future = planned.schema(schema.database(), name -> {
                    Table table = schema.table(name);
                    return table == null ? views.get(name) : planned.table(table.definition(), table.expressions());
                })
                .with(programs);
        Map<Program, String> objections = new LinkedHashMap<>();
        for (Program program : wanted) {
            String objection = NotLoaded.loading(() -> ProgramJudge.of(future).reach(program))
                    .objection();
            if (objection != null) {
                objections.put(program, objection);
            }
        }
        return objections;
    }

    /** The tables whose names stand in its text, also behind views. */
    List<Table> namedBy(Program program) {
        Tokens tokens = Lexer.lex(program.create(), SqlMode.of(program.sqlMode(), SqlMode.DEFAULT.serverVersion()));
        return IntStream.range(0, tokens.count())
                .filter(tokens::isName)
                .mapToObj(
                        i -> programs.behind(tokens.name(i), schema.unsharded().defaults())
                                .tables())
                .flatMap(Set::stream)
                .map(schema::table)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }
}
