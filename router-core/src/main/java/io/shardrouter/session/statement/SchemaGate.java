package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Source;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Schema;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.TableRef;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps a statement from running by a schema that DDL is about to outdate, or has just outdated. */
final class SchemaGate {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);
    private static final Duration RECHECK = Duration.ofMillis(2);

    private SchemaGate() {}

    /** Gives the analysis of the statement, once none of its tables is {@linkplain HeldTables held}. Blocks. */
    static Describer.Analyzed pass(SessionState session, Tokens tokens, Sql.Work<Describer.Analyzed> analyzing)
            throws SQLException {
        Catalog catalog = session.cluster.catalog();
        long start = System.nanoTime();
        while (true) {
            Schema schema = catalog.layout().schema();
            // A table that is being changed may not even be readable.
            if (!schema.held().any() || !namesHeldTable(tokens, schema)) {
                Describer.Analyzed analyzed = analyzing.run();
                schema = analyzed.layout().schema();
                if (!schema.held().any()
                        || !(namesHeldTable(tokens, schema) || reachesHeldTable(analyzed.analysis(), schema))) {
                    return analyzed;
                }
            }
            while (catalog.layout().schema().version() == schema.version()) {
                session.links.checkCancelled();
                if (System.nanoTime() - start > LONGEST_WAIT.toNanos()) {
                    throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                            "A change of this table's name or keys has not ended. Try again;"
                                    + " if it has failed, ALTER TABLE on the table says why.");
                }
                LockSupport.parkNanos(RECHECK.toNanos());
            }
        }
    }

    /** DDL waits for its turn instead, and must be able to end a change that is stuck. */
    private static boolean namesHeldTable(Tokens tokens, Schema schema) {
        return !tokens.is(0, "ALTER")
                && !tokens.is(0, "RENAME")
                && !tokens.is(0, "DROP")
                && IntStream.range(0, tokens.count())
                        .anyMatch(i -> tokens.isName(i)
                                && schema.held().has(schema.defaults().fold(tokens.name(i))));
    }

    private static boolean reachesHeldTable(Analysis analysis, Schema schema) {
        return analysis.statement() instanceof Command.Call
                || analysis.traits().storedFunctions()
                || analysis.programs().actsOnShards()
                || analysis.traits()
                        .anyTable(table -> table.isView()
                                || schema.held().has(schema.defaults().fold(table.name())));
    }

    /** The first table that a statement writes and that is neither in the schema nor temporary; null if there is none. */
    static @Nullable String missingTarget(Analysis analysis, SessionState session) {
        if (analysis.traits().unknownTables().isEmpty()) {
            return null;
        }
        Schema schema = analysis.schema();
        for (Source source : analysis.resolution().written()) {
            if (source.kind() == Source.Kind.UNKNOWN
                    && source.ref() instanceof TableRef.Table table
                    && (table.name().schema() == null
                            || schema.isDatabase(table.name().schema().text()))
                    && !session.holdings
                            .temporaryTables()
                            .containsKey(
                                    schema.defaults().fold(table.name().name().text()))) {
                return table.name().name().text();
            }
        }
        return null;
    }

    /** Home must not be asked: if the table is being made, its empty copy there would take the rows. */
    static void requireTargets(Analysis analysis, SessionState session) throws SQLException {
        String table = missingTarget(analysis, session);
        if (table != null) {
            throw ErrorCode.NO_SUCH_TABLE.error(
                    "Table '%s.%s' doesn't exist".formatted(analysis.schema().database(), table));
        }
    }
}
