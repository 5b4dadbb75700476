package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Source;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Schema;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.TableRef;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps a statement from running by a schema that DDL is about to outdate, or has just outdated. */
final class SchemaGate {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);

    private SchemaGate() {}

    /** Returns once the statement names no table that is {@linkplain HeldTables held}: that may not even be readable. Blocks. */
    static void awaitNamed(SessionState session, Tokens tokens) throws SQLException {
        long start = System.nanoTime();
        while (true) {
            Schema schema = session.cluster.catalog().layout().schema();
            HeldTables held = schema.held();
            if (!held.any() || session.tableUse.mayUse(heldNamesIn(tokens, schema), held, false)) {
                return;
            }
            await(session, held, start);
        }
    }

    /** DDL waits for its turn instead, and must be able to end a change that is stuck. */
    private static Set<String> heldNamesIn(Tokens tokens, Schema schema) {
        return tokens.is(0, "ALTER") || tokens.is(0, "RENAME") || tokens.is(0, "DROP")
                ? Set.of()
                : IntStream.range(0, tokens.count())
                        .filter(tokens::isName)
                        .mapToObj(i -> schema.defaults().fold(tokens.name(i)))
                        .filter(schema.held()::has)
                        .collect(Collectors.toSet());
    }

    /** Has holds wait for the statement and its transaction. If false, it must {@link #await} and be analyzed anew. */
    static boolean tryEnter(SessionState session, Analysis analysis, long startedAt) throws SQLException {
        Set<String> names = session.holdings.loading(analysis::usedNames);
        return names.isEmpty()
                || session.tableUse.tryEnter(
                        session.cluster.catalog().tableUsers(),
                        names,
                        analysis.schema().held(),
                        session.transaction() != null
                                || !session.variables.autocommit
                                || analysis.statement() instanceof Command.Begin,
                        startedAt);
    }

    /** Waits a moment for these holds to end, for a statement that has been waiting since {@code start}. */
    static void await(SessionState session, HeldTables held, long start) throws SQLException {
        session.links.checkCancelled();
        if (System.nanoTime() - start > LONGEST_WAIT.toNanos()) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error("A change of this table has not ended. Try again;"
                    + " if it has failed, ALTER TABLE on the table says why.");
        }
        session.cluster.catalog().tableUsers().awaitOtherThan(held);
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
