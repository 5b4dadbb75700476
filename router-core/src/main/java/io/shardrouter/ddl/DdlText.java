package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Node;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A DDL statement, with the rules of the tables that it names. */
record DdlText(Ddl ddl, Tokens tokens, Schema schema) {

    List<String> tables(Ddl.Role role) {
        return ddl.tables().stream()
                .filter(use -> use.role() == role)
                .map(DdlText::nameOf)
                .toList();
    }

    /** With the rules that the statement leaves. */
    DdlText under(RuleEdits edits) {
        return new DdlText(ddl, tokens, edits.appliedTo(schema));
    }

    List<String> allTables() {
        return ddl.tables().stream().map(DdlText::nameOf).toList();
    }

    /** Under their old and new names. */
    List<String> changedTables() {
        return Stream.concat(tables(Ddl.Role.TARGET).stream(), tables(Ddl.Role.RENAME_TO).stream())
                .toList();
    }

    /** Those that it changes, or ties others to. */
    List<String> affectedTables() {
        return ddl.tables().stream()
                .filter(use -> use.role() != Ddl.Role.LIKE)
                .map(DdlText::nameOf)
                .toList();
    }

    String target() {
        return tables(Ddl.Role.TARGET).get(0);
    }

    /** The target's name after an ALTER TABLE. */
    String newName() {
        List<String> names = tables(Ddl.Role.RENAME_TO);
        return names.isEmpty() ? target() : names.get(names.size() - 1);
    }

    /** The targets that the shards have too. */
    List<String> spreadTargets() {
        return tables(Ddl.Role.TARGET).stream().filter(this::isSpread).toList();
    }

    /** Whether the table is sharded or broadcast. */
    boolean isSpread(String table) {
        return schema.rule(table) != null;
    }

    @Nullable
    String shardKey(String table) {
        TableRule rule = schema.rule(table);
        return rule == null ? null : rule.shardKey();
    }

    /** The statement for home alone. */
    String forHome() {
        Node code = ddl.body() != null ? ddl.body() : ddl.query();
        return LockNames.separateFrom(tokens, code == null ? tokens.count() : code.first())
                .render();
    }

    /** The statement with no table qualified, so that it runs in any schema. */
    String unqualified() {
        return unqualifying().render(0, tokens.count() - 1);
    }

    /** What the statement names as its algorithm; empty if nothing. */
    String algorithm() {
        return clause("ALGORITHM");
    }

    /** The value of {@code ALGORITHM} or {@code LOCK}; empty if there is none. */
    String clause(String keyword) {
        int token = valueToken(keyword);
        return token < 0 ? "" : tokens.name(token).toUpperCase(Locale.ROOT);
    }

    /** An {@link #unqualified} statement that names an algorithm, with this one instead. */
    String withAlgorithm(String algorithm) {
        int token = valueToken("ALGORITHM");
        return unqualifying().replace(token, token, algorithm).render(0, tokens.count() - 1);
    }

    /** Of several clauses, the last counts. */
    private int valueToken(String keyword) {
        IntStream starts = ddl.kind() == Ddl.Kind.ALTER_TABLE
                ? ddl.actions().stream().mapToInt(Ddl.Action::first)
                : IntStream.range(ddl.tables().get(0).last() + 1, tokens.count());
        return starts.filter(at -> tokens.is(at, keyword))
                .map(at -> at + (tokens.is(at + 1, "=") ? 2 : 1))
                .filter(at -> at < tokens.count() && !tokens.is(at, ")") && !tokens.is(at, ","))
                .max()
                .orElse(-1);
    }

    Splicer unqualifying() {
        Splicer splicer = tokens.splicer();
        for (Ddl.TableUse use : ddl.tables()) {
            if (use.table().schema() != null) {
                splicer.replace(use.table(), Quote.name(nameOf(use)));
            }
        }
        return splicer;
    }

    /** A statement that takes a list of tables, with only those that the shards have. */
    String forSpreadTargets() {
        List<Ddl.TableUse> uses = ddl.tables();
        int last = uses.get(uses.size() - 1).table().last();
        return tokens.splicer()
                .replace(uses.get(0).table().first(), last, list(spreadTargets()))
                .render(0, tokens.count() - 1);
    }

    /** Whether it leaves every column, index and constraint that a table has as it is. */
    boolean onlyAdds() {
        return ddl.kind() == Ddl.Kind.CREATE_INDEX
                || ddl.kind() == Ddl.Kind.CREATE_TABLE
                || (ddl.kind() == Ddl.Kind.ALTER_TABLE
                        && !hasWord("PARTITION")
                        && !hasWord("PRIMARY")
                        && ddl.actions().stream().allMatch(action -> tokens.is(action.first(), "ADD")));
    }

    boolean hasWord(String keyword) {
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.is(i, keyword)) {
                return true;
            }
        }
        return false;
    }

    static String list(List<String> tables) {
        return tables.stream().map(Quote::name).collect(Collectors.joining(", "));
    }

    private static String nameOf(Ddl.TableUse use) {
        return use.table().name().text();
    }

    boolean spans(ForeignKey key) {
        return ForeignKeys.spans(key, schema::rule);
    }

    /** Whether MySQL's own check of one of its foreign keys would take the empty copy in home for the parent. */
    boolean failsInHome(TableDefinition table) {
        return table.foreignKeys().stream().anyMatch(key -> ForeignKeys.failsInHome(key, schema::rule));
    }

    List<String> sharded(List<String> tables) {
        return tables.stream().filter(table -> shardKey(table) != null).toList();
    }
}
