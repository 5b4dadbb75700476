package io.shardrouter.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.testing.Declared;
import io.shardrouter.testing.SqlCases;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.runtime.tree.ParseTree;
import org.apache.shardingsphere.sql.parser.autogen.MySQLStatementLexer;
import org.apache.shardingsphere.sql.parser.autogen.MySQLStatementParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Our parser must find the tables that Apache ShardingSphere's grammar finds, in the statements that it can read. */
@Tag("soak")
class PeerParserTest {
    @Test
    void generatedStatements() {
        assertSameTables(LongStream.range(0, 2)
                .mapToObj(Workload::new)
                .flatMap(workload -> workload.statements().stream())
                .map(Trial::sql));
    }

    @Test
    void writtenCases() {
        assertSameTables(Stream.of("queries.sql", "routing.sql", "writes.sql")
                .flatMap(file -> SqlCases.read(file).stream())
                .flatMap(each -> each.statements().stream())
                .map(statement -> Declared.of(statement).sql()));
    }

    private static void assertSameTables(Stream<String> all) {
        // The peer drops what is inside a version comment.
        List<String> statements = all.filter(sql -> sql.matches("(?s)(SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE|\\().*"))
                .filter(sql -> !sql.contains("/*!"))
                .toList();
        int compared = 0;
        for (String sql : statements) {
            Optional<List<String>> theirs = theirTables(sql);
            if (theirs.isPresent()) {
                assertThat(ourTables(sql)).as(sql).containsExactlyInAnyOrderElementsOf(theirs.get());
                compared++;
            }
        }
        assertThat(compared).as("of %d statements", statements.size()).isGreaterThan(statements.size() * 2 / 3);
    }

    private static List<String> ourTables(String sql) {
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        return Nodes.all(Parser.parse(tokens), TableName.class).stream()
                .map(tokens::text)
                .toList();
    }

    private static Optional<List<String>> theirTables(String sql) {
        MySQLStatementParser parser =
                new MySQLStatementParser(new CommonTokenStream(new MySQLStatementLexer(CharStreams.fromString(sql))));
        parser.removeErrorListeners();
        parser.setErrorHandler(new BailErrorStrategy());
        parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
        try {
            List<String> tables = new ArrayList<>();
            collect(parser.execute(), tables);
            return Optional.of(tables);
        } catch (ParseCancellationException unreadable) {
            return Optional.empty();
        }
    }

    private static void collect(ParseTree node, List<String> tables) {
        if (node instanceof MySQLStatementParser.TableNameContext) {
            tables.add(node.getText());
        } else if (!(node instanceof MySQLStatementParser.TableAliasRefListContext)) {
            // That list holds the aliases after DELETE or FOR UPDATE OF.
            for (int i = 0; i < node.getChildCount(); i++) {
                collect(node.getChild(i), tables);
            }
        }
    }
}
