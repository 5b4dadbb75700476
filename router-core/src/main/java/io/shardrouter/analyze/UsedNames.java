package io.shardrouter.analyze;

import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** The folded names of all on which MySQL would take a metadata lock for a statement. May throw {@link NotLoaded}. */
final class UsedNames {
    /** No table, but its transaction has begun with it. */
    private static final String SNAPSHOT = "~snapshot";

    private final Schema schema;
    private final Set<String> names = new HashSet<>();

    private UsedNames(Schema schema) {
        this.schema = schema;
    }

    static Set<String> of(Analysis analysis) {
        UsedNames used = new UsedNames(analysis.schema());
        if (analysis.statement() instanceof Command.LockTables statement) {
            for (Command.TableLock lock : statement.locks()) {
                used.addWithViews(lock.table().name().text());
            }
        } else if (analysis.statement() instanceof Command.Checksum statement) {
            statement.tables().forEach(table -> used.add(table.name().text()));
        } else if (analysis.statement() instanceof Command.Begin begin && begin.consistentSnapshot()) {
            used.names.add(SNAPSHOT);
        } else if (!(analysis.statement() instanceof Ddl)) {
            Traits traits = analysis.traits();
            used.add(traits.read(), traits.written());
            analysis.programs().reached().forEach(used::add);
            if (analysis.statement() instanceof Command.Call || traits.storedFunctions()) {
                used.names.add(HeldTables.ROUTINES);
            }
        }
        return Set.copyOf(used.names);
    }

    private void add(Set<Table> read, Set<Table> written) {
        for (Table table : Stream.concat(read.stream(), written.stream()).toList()) {
            if (table.isView()) {
                addWithViews(table.name());
            } else {
                add(table.name());
            }
        }
        for (Table table : written) {
            table.foreignKeys().forEach(key -> add(key.parentTable()));
            table.referencedBy().forEach(key -> add(key.table()));
        }
    }

    private void add(ProgramReach reach) {
        add(reach.read(), reach.written());
        if (reach.has(ProgramReach.Effect.UNKNOWN)) {
            names.add(HeldTables.ANY_TABLE);
        }
    }

    private void addWithViews(String name) {
        if (!names.add(schema.defaults().fold(name))) {
            return;
        }
        Programs.ViewUse view = schema.programs().views().get(schema.defaults().fold(name));
        if (view != null) {
            view.tables().forEach(this::addWithViews);
            for (String called : view.functions()) {
                Program function = schema.programs().find(Program.Kind.FUNCTION, called);
                if (function != null) {
                    add(ProgramJudge.of(schema).reach(function));
                }
            }
        }
    }

    private void add(String name) {
        names.add(schema.defaults().fold(name));
    }
}
