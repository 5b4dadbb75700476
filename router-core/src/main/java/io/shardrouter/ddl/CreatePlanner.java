package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.DerivedRule;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Plans a new table: it gets the rule of its name, or else that of its model, or else one derived from its primary key. */
record CreatePlanner(DdlText text, Catalog catalog, Layout layout, PrimaryConnections servers, String settings) {

    /** False if the statement is certain to make no table on the shards. */
    static boolean maySpread(DdlText text, Catalog catalog) {
        if (text.ddl().kind() != Ddl.Kind.CREATE_TABLE) {
            return false;
        }
        List<String> model = text.tables(Ddl.Role.LIKE);
        return text.isSpread(text.target())
                || UnfinishedTables.ruleOf(text.target(), text.schema()) != null
                || (model.isEmpty() ? catalog.shardsUnlistedTables() : text.isSpread(model.get(0)));
    }

    ChangePlan plan() throws SQLException {
        String table = text.target();
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), settings)) {
            scratch.fillSparingly(text);
            scratch.run(settings, text.unqualified());
            TableDefinition definition = scratch.definition(table);
            TableRule listed = text.schema().rule(table);
            if (listed != null) {
                // Migrations that run anew begin with the shard key that they later renamed.
                String key = listed.shardKey();
                return plan(
                        scratch,
                        definition,
                        listed.formerKeys().stream()
                                .filter(former -> key != null
                                        && definition.column(key) == null
                                        && definition.column(former) != null)
                                .findFirst()
                                .map(listed::withKey)
                                .orElse(listed));
            }
            TableRule ofLaterName = UnfinishedTables.ruleOf(table, text.schema());
            if (ofLaterName != null) {
                return plan(scratch, definition, ofLaterName);
            }
            DerivedRule derived = derive(scratch, definition);
            return derived.rule() == null
                    ? ChangePlan.of(null).noting(derived.note(table))
                    : plan(scratch, definition, derived.rule());
        }
    }

    private DerivedRule derive(Scratch scratch, TableDefinition definition) throws SQLException {
        Program program = new ProgramCheck(text, catalog, servers, settings).naming(text.target());
        if (program != null) {
            return DerivedRule.none("The %s names it, and would not find its rows on the shards.".formatted(program));
        }
        List<String> model = text.tables(Ddl.Role.LIKE);
        return model.isEmpty()
                ? scratch.derivedRule(definition)
                : new DerivedRule(
                        Objects.requireNonNull(text.schema().rule(model.get(0))).asDerived(), "");
    }

    /** Home comes last: a table that routers can see is on every shard. */
    private ChangePlan plan(Scratch scratch, TableDefinition definition, TableRule rule) throws SQLException {
        String table = text.target();
        RuleEdits rules = RuleEdits.giving(text.schema(), table, rule);
        DdlText planned = text.under(rules);
        List<String> tables = List.of(table);
        List<String> sharded = planned.sharded(tables);
        scratch.check(planned.schema(), definition);
        Table result = sharded.isEmpty() ? null : scratch.table(catalog, planned.schema(), definition);
        String inHome = text.unqualified();
        String onShards;
        String session = settings;
        if (text.tables(Ddl.Role.LIKE).stream().allMatch(text::isSpread)) {
            onShards = Objects.requireNonNullElse(
                    new ShardStatement(text, rules, scratch, settings).derive(null, "", definition), inHome);
        } else {
            // The shards lack the model.
            inHome = "CREATE TABLE %s LIKE %s".formatted(Quote.name(table), DdlText.list(text.tables(Ddl.Role.LIKE)));
            onShards = scratch.createStatement(table);
            session = TableReader.PLAIN_SESSION;
        }
        Change change = new Change(
                Change.Kind.CREATE,
                false,
                inHome,
                onShards,
                "DROP TABLE " + Quote.name(table),
                session,
                tables,
                sharded);
        return new ChangePlan(change.with(rules), null, false, result, List.of(), false, List.of());
    }
}
