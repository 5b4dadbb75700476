package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Constraints;
import io.shardrouter.schema.DerivedRule;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import io.shardrouter.workflow.importing.ImportRequest.Merge;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides which tables the origins' tables become, and finds all that speaks against each. Pure. */
final class TableSurvey {
    private final ImportRequest request;
    private final boolean shardsUnlisted;
    private final ServerDefaults defaults;
    private final SurveyFindings findings;

    private final Map<String, TableRule> rules;
    private final Map<DataNode, String> mergedInto = new HashMap<>();
    private final Map<String, SourceTable> comparable = new HashMap<>();

    /** The configured rules are by folded name. */
    TableSurvey(
            ImportRequest request,
            Map<String, TableRule> configured,
            boolean shardsUnlisted,
            ServerDefaults defaults,
            SurveyFindings findings) {
        this.request = request;
        this.shardsUnlisted = shardsUnlisted;
        this.defaults = defaults;
        this.findings = findings;

        this.rules = new HashMap<>(configured);
        request.merges().forEach((name, merge) -> {
            merge.nodes().forEach(node -> mergedInto.put(node, name));
            TableRule rule = merge.rule();
            if (rule != null) {
                rules.putIfAbsent(defaults.fold(name), rule);
            }
        });
    }

    /** The configured rules, those of the merges, and the derived ones. */
    Map<String, TableRule> rules() {
        return rules;
    }

    /** By folded name, the planned tables whose nodes are defined alike and have a usable shard key if they need one. */
    Map<String, Table> usable(PlannedTables planned) throws SQLException {
        List<ForeignKey> keys = comparable.values().stream()
                .flatMap(table -> table.definition().foreignKeys().stream())
                .toList();
        Map<String, Table> tables = new HashMap<>();
        for (SourceTable table : comparable.values()) {
            tables.put(
                    defaults.fold(table.definition().name()),
                    planned.table(table.definition(), table.expressions(), keys));
        }
        return tables;
    }

    String nameOf(DataNode node) {
        return mergedInto.getOrDefault(node, node.table());
    }

    /** In the order of their names. */
    List<ImportedTable> plan(List<SourceTable> found) throws SQLException {
        Map<String, List<SourceTable>> byName = new TreeMap<>();
        for (SourceTable table : found) {
            Origin origin = table.node().origin();
            String name = nameOf(table.node());
            if (!request.skips(origin, name)
                    && !request.skips(origin, table.node().table())) {
                byName.computeIfAbsent(name, key -> new ArrayList<>())
                        .add(table.renamed(other -> nameOf(new DataNode(origin, other))));
            }
        }
        checkAllNodesExist(found.stream().map(SourceTable::node).collect(Collectors.toSet()));
        if (shardsUnlisted) {
            byName.forEach((name, parts) -> deriveRule(name, parts.get(0)));
        }
        List<ImportedTable> tables = new ArrayList<>();
        for (Map.Entry<String, List<SourceTable>> parts : byName.entrySet()) {
            SourceTable first = parts.getValue().get(0);
            if (checkParts(parts.getKey(), parts.getValue())
                    && SurveyFindings.objection(() -> check(first, List.of(), List.of()))
                            .isEmpty()) {
                comparable.put(parts.getKey(), first);
            }
            checkParents(first, byName.keySet());
            tables.add(plan(parts.getKey(), parts.getValue()));
        }
        return tables;
    }

    private void deriveRule(String name, SourceTable table) {
        if (ruleOf(name) != null) {
            return;
        }
        DerivedRule derived = DerivedRule.of(
                table.definition(), table.expressions(), table.node().origin().schema());
        if (derived.rule() == null) {
            findings.notes.add(derived.note(name));
        } else {
            rules.put(defaults.fold(name), derived.rule());
        }
    }

    private void checkAllNodesExist(Set<DataNode> found) {
        request.merges().forEach((name, merge) -> {
            List<DataNode> missing = merge.nodes().stream()
                    .filter(node -> !found.contains(node))
                    .filter(node -> !request.skips(node.origin(), name) && !request.skips(node.origin(), node.table()))
                    .toList();
            if (!missing.isEmpty()) {
                findings.problems.add(
                        "%s of the data nodes of %s do not exist, such as %s. Correct the rules, or --skip them."
                                .formatted(missing.size(), name, missing.get(0)));
            }
        });
    }

    /** True if they can be merged. */
    private boolean checkParts(String name, List<SourceTable> parts) {
        int known = findings.problems.size();
        SourceTable first = parts.get(0);
        for (SourceTable other : parts.subList(1, parts.size())) {
            if (!mergedInto.containsKey(first.node()) || !mergedInto.containsKey(other.node())) {
                findings.problems.add("Both %s and %s would become %s, and no rule merges them. --skip one of them."
                        .formatted(first.node(), other.node(), name));
            } else if (!CreateText.of(first.create()).equals(CreateText.of(other.create()))) {
                findings.problems.add("%s is not defined like %s, so they cannot be merged. Make them alike."
                        .formatted(other.node(), first.node()));
            }
        }
        return findings.problems.size() == known;
    }

    private void checkParents(SourceTable table, Set<String> imported) {
        for (ForeignKey key : table.definition().foreignKeys()) {
            if (key.parentSchema().equalsIgnoreCase(table.node().origin().schema())
                    && !imported.contains(key.parentTable())) {
                findings.problems.add(
                        "Foreign key %s of %s leads to %s, which is not imported. Import both, or neither."
                                .formatted(key.name(), key.table(), key.parentTable()));
            }
        }
    }

    private ImportedTable plan(String name, List<SourceTable> parts) throws SQLException {
        Merge merge = request.merges().get(name);
        SourceTable table = parts.get(0);
        TableColumn id = table.definition().autoIncrement();
        String idColumn = id == null ? null : id.name();
        String create = table.create();
        String generated = merge == null ? null : merge.generatedColumn();
        if (generated != null && !generated.equalsIgnoreCase(idColumn)) {
            TableColumn column = table.definition().column(generated);
            if (id == null && column != null && canCount(column, table.definition())) {
                idColumn = column.name();
                create = withAutoIncrement(create, column);
                findings.notes.add(
                        "%s.%s becomes AUTO_INCREMENT, in place of its key generator.".formatted(name, idColumn));
            } else {
                findings.notes.add("Nothing will generate %s.%s: inserts must give it.".formatted(name, generated));
            }
        }
        checkDefinition(table);
        List<DataNode> nodes = parts.stream().map(SourceTable::node).toList();
        int sources = merge != null && merge.copies() ? 1 : nodes.size();
        ImportedTable planned = new ImportedTable(
                name, ruleOf(name), create, nodes.subList(0, sources), nodes.subList(sources, nodes.size()), idColumn);
        if (merge != null && sources > 1 && !planned.isSharded()) {
            findings.problems.add(
                    "Table %s is made of %d tables, so it must be sharded. Give it a shard-key under tables."
                            .formatted(name, sources));
        }
        return planned;
    }

    private static boolean canCount(TableColumn column, TableDefinition table) {
        return column.integerBits() > 0
                && column.defaultValue() == null
                && !column.generated()
                && !column.nullable()
                && table.indexes().stream()
                        .anyMatch(index ->
                                column.name().equals(index.parts().get(0).column()));
    }

    private static String withAutoIncrement(String create, TableColumn column) {
        String start = "\n  " + Quote.name(column.name()) + " " + column.fullType() + " NOT NULL";
        return create.replace(start, start + " AUTO_INCREMENT");
    }

    /** {@link Constraints} stops at a table's first fault, so it is shown one key at a time. */
    private void checkDefinition(SourceTable source) throws SQLException {
        TableDefinition table = source.definition();
        if (table.indexes().stream().noneMatch(Index::primary)) {
            findings.problems.add(
                    "Table %s has no primary key, by which its changes are followed. Add one, or --skip it."
                            .formatted(table.name()));
        }
        if (!"InnoDB".equalsIgnoreCase(table.engine())) {
            findings.problems.add(
                    "Table %s uses the engine %s, which has no transactions. Convert it to InnoDB, or --skip it."
                            .formatted(table.name(), table.engine()));
        }
        if (!findings.passes("", () -> check(source, List.of(), List.of()))) {
            return;
        }
        for (Index index : table.indexes()) {
            // With the primary key, without which no index could be global.
            List<Index> both = table.indexes().stream()
                    .filter(other -> other.primary() || other.equals(index))
                    .toList();
            findings.passes("", () -> check(source, both, List.of()));
        }
        for (ForeignKey key : table.foreignKeys()) {
            findings.passes("", () -> check(source, List.of(), List.of(key)));
        }
    }

    private void check(SourceTable source, List<Index> indexes, List<ForeignKey> keys) {
        TableDefinition table = source.definition();
        new Constraints(this::ruleOf)
                .check(
                        new TableDefinition(table.name(), "InnoDB", table.columns(), indexes, keys, List.of()),
                        source.expressions(),
                        source.node().origin().schema());
    }

    private @Nullable TableRule ruleOf(String table) {
        return rules.get(defaults.fold(table));
    }
}
