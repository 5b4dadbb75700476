package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.util.List;
import java.util.function.UnaryOperator;

/** A table as its origin has it. {@code create} is its {@code SHOW CREATE TABLE}. */
record SourceTable(DataNode node, TableDefinition definition, Expressions expressions, String create) {

    /** As it would be if the origin's tables had the names that they get here, and no id counter. */
    SourceTable renamed(UnaryOperator<String> names) {
        String name = names.apply(node.table());
        List<ForeignKey> keys = definition.foreignKeys().stream()
                .map(key -> new ForeignKey(
                        key.name(),
                        name,
                        key.columns(),
                        key.parentSchema(),
                        names.apply(key.parentTable()),
                        key.parentColumns(),
                        key.onUpdate(),
                        key.onDelete()))
                .toList();
        return new SourceTable(
                node,
                new TableDefinition(
                        name, definition.engine(), definition.columns(), definition.indexes(), keys, List.of()),
                expressions,
                renamedText(names, name));
    }

    private String renamedText(UnaryOperator<String> names, String name) {
        Tokens tokens = Lexer.lex(TableReader.withoutCounter(create), SqlMode.DEFAULT);
        StringBuilder text = new StringBuilder(tokens.sql());
        for (int i = tokens.count() - 1; i > 0; i--) {
            if (tokens.kind(i) == TokenKind.NAME) {
                String old = tokens.name(i);
                String now = switch (tokens.keyword(i - 1)) {
                    case "TABLE", "REFERENCES" -> names.apply(old);
                    // These names are unique in a schema, so sharding layers and MySQL put the table's into them.
                    case "CONSTRAINT" -> old.replace(node.table(), name);
                    case "KEY" -> name.equals(node.table()) ? old : withoutSuffix(old, "_" + node.table());
                    default -> old;
                };
                text.replace(tokens.start(i), tokens.end(i), Quote.name(now));
            }
        }
        return text.toString();
    }

    private static String withoutSuffix(String name, String suffix) {
        return name.endsWith(suffix) && !name.equals(suffix)
                ? name.substring(0, name.length() - suffix.length())
                : name;
    }
}
