package io.shardrouter.session.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Privileges;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.schema.Layout;
import io.shardrouter.session.ProcessList;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.PlannerView;
import io.shardrouter.session.statement.RequirementRules;
import io.shardrouter.session.statement.SpreadStatement;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.LimitClause;
import io.shardrouter.sql.ast.Name;
import java.nio.charset.Charset;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@code SHOW} and {@code DESCRIBE}. Home answers for the tables; what tells of the servers or other schemas is refused. */
final class ShowStatement {
    private static final Set<String> ANSWERED_BY_HOME = Set.of(
            "CHARACTER SET",
            "COLLATION",
            "COLUMNS",
            "CREATE DATABASE",
            "CREATE EVENT",
            "CREATE FUNCTION",
            "CREATE PROCEDURE",
            "CREATE TABLE",
            "CREATE TRIGGER",
            "CREATE VIEW",
            "ENGINES",
            "EVENTS",
            "INDEX",
            "PLUGINS",
            "PRIVILEGES",
            "STATUS",
            "TABLES",
            "TRIGGERS");

    private static final String ROUTINES = """
            SELECT * FROM (SELECT ROUTINE_SCHEMA AS Db, ROUTINE_NAME AS Name, ROUTINE_TYPE AS Type, \
            DEFINER AS Definer, LAST_ALTERED AS Modified, CREATED AS Created, SECURITY_TYPE AS Security_type, \
            ROUTINE_COMMENT AS Comment, CHARACTER_SET_CLIENT AS character_set_client, \
            COLLATION_CONNECTION AS collation_connection, DATABASE_COLLATION AS `Database Collation` \
            FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = '%s') AS routines%s ORDER BY Name""";

    private static final String TABLE_STATUS = """
            SELECT * FROM (SELECT TABLE_NAME AS Name, ENGINE AS Engine, VERSION AS Version, ROW_FORMAT AS Row_format, \
            TABLE_ROWS AS `Rows`, AVG_ROW_LENGTH AS Avg_row_length, DATA_LENGTH AS Data_length, \
            MAX_DATA_LENGTH AS Max_data_length, INDEX_LENGTH AS Index_length, DATA_FREE AS Data_free, \
            AUTO_INCREMENT AS Auto_increment, CREATE_TIME AS Create_time, UPDATE_TIME AS Update_time, \
            CHECK_TIME AS Check_time, TABLE_COLLATION AS Collation, CHECKSUM AS Checksum, CREATE_OPTIONS AS Create_options, \
            TABLE_COMMENT AS Comment FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s%s) AS `status`%s ORDER BY Name""";

    private static final int PROCESS_DATABASE = 3;
    private static final int SHORT_STATEMENT = 100;
    private static final int FULL_STATEMENT = 65_535;
    private static final List<Column> PROCESS_COLUMNS = List.of(
            Column.unsigned("Id", FieldType.LONGLONG, 21),
            Column.text("User", 32),
            Column.text("Host", 261),
            Column.text("db", 64),
            Column.text("Command", 16),
            Column.unsigned("Time", FieldType.LONG, 10),
            Column.text("State", 64),
            Column.text("Info", FULL_STATEMENT));

    private final Execution execution;
    private final SessionState session;
    private final Tokens tokens;
    private final Analysis analysis;
    private final Layout layout;
    private final Bindings bindings;

    ShowStatement(Execution execution, Analysis analysis, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.tokens = execution.tokens;
        this.analysis = analysis;
        this.layout = layout;
        this.bindings = new Bindings(tokens, execution.parameters, new PlannerView(session), layout);
    }

    Reply describe(Command.Describe describe) throws SQLException {
        requireVisible(describe.table().schema());
        return execution.start(onHome(), analysis, layout);
    }

    Reply show(Command.Show show) throws SQLException {
        requireVisible(show.schema());
        if (show.object() != null) {
            requireVisible(show.object().schema());
        }
        return switch (show.kind()) {
            case "DATABASES" -> databases(show);
            case "PROCEDURE STATUS", "FUNCTION STATUS" ->
                execution.runInstead(ROUTINES.formatted(show.kind().replace(" STATUS", ""), filter(show, "Name")));
            case "TABLE STATUS" -> tableStatus(show);
            case "GRANTS" -> grants(show);
            case "VARIABLES" -> variables(show);
            case "PROCESSLIST" -> processList(show);
            default -> {
                if (!ANSWERED_BY_HOME.contains(show.kind())) {
                    throw Refusal.of(
                            "SHOW %s does not run through the router. Connect to the MySQL server that it is meant for."
                                    .formatted(show.kind()));
                }
                yield execution.runPlanned(analysis, layout);
            }
        };
    }

    private void requireVisible(@Nullable Name schema) {
        if (schema != null && !schema.text().equalsIgnoreCase("information_schema")) {
            Access.requireOwn(schema, layout.schema());
        }
    }

    private Plan.Route onHome() {
        return new Plan.Route(analysis, bindings, layout.home(), OptionalLong.empty());
    }

    private Reply databases(Command.Show show) throws SQLException {
        String label = show.like() < 0 ? "Database" : "Database (" + tokens.name(show.like()) + ")";
        return execution.runInstead(
                "SELECT `Database` AS %s FROM (SELECT SCHEMA_NAME AS `Database` FROM information_schema.SCHEMATA) AS names%s ORDER BY 1"
                        .formatted(Quote.name(label), filter(show, "`Database`")));
    }

    private Reply tableStatus(Command.Show show) throws SQLException {
        Name schema = show.schema();
        String database = schema == null || layout.schema().isDatabase(schema.text())
                ? layout.schema().database()
                : "information_schema";
        boolean like = show.like() >= 0;
        return execution.runInstead(TABLE_STATUS.formatted(
                Quote.text(database),
                like ? " AND TABLE_NAME LIKE " + tokens.text(show.like()) : "",
                like ? "" : filter(show, "Name")));
    }

    private Reply grants(Command.Show show) {
        Privileges privileges = new PlannerView(session).privileges();
        int who = show.first() + 3;
        boolean own = show.last() < who - 1
                || (tokens.is(who - 1, "FOR")
                        && who <= show.last()
                        && (tokens.is(who, "CURRENT_USER")
                                || ((tokens.isName(who) || tokens.kind(who) == TokenKind.STRING)
                                        && tokens.name(who).equals(privileges.name()))));
        if (!own) {
            throw Refusal.of(
                    "SHOW GRANTS tells only of the session's own user. For an account of MySQL, connect to that server.");
        }
        ClientCharset charset = session.variables.settings().resultCharset();
        List<byte[][]> rows = privileges.grants().stream()
                .map(grant -> new byte[][] {charset.encode(grant)})
                .toList();
        var unused = execution.succeeded(Outcome.NONE, rows.size());
        return new Reply.Result(Rows.of(List.of(Column.text("Grants for " + privileges.user(), 1024)), rows));
    }

    private Reply processList(Command.Show show) {
        ProcessList clients = session.processList;
        if (clients == null || show.like() >= 0 || show.where() != null) {
            throw Refusal.of(
                    "SHOW PROCESSLIST lists the proxy's clients, and takes no condition. For a server's, connect to MySQL itself.");
        }
        List<byte[][]> rows = clients.entries().stream()
                .sorted(Comparator.comparingLong(ProcessList.Entry::id))
                .map(entry -> processRow(entry, show.full() ? FULL_STATEMENT : SHORT_STATEMENT))
                .toList();
        var unused = execution.succeeded(Outcome.NONE, rows.size());
        return new Reply.Result(Rows.of(PROCESS_COLUMNS, rows));
    }

    private byte[][] processRow(ProcessList.Entry entry, int longest) {
        String statement = entry.statement();
        List<String> values = new ArrayList<>(List.of(
                Long.toString(entry.id()),
                entry.user(),
                entry.host(),
                entry.database(),
                statement == null ? "Sleep" : "Query",
                Long.toString(entry.age().toSeconds()),
                statement == null ? "" : "executing"));
        if (statement != null) {
            values.add(statement.substring(0, Math.min(longest, statement.length())));
        }
        // Another client's text may hold characters that this one's character set lacks; they become question marks.
        Charset charset = session.variables.settings().resultCharset() == ClientCharset.LATIN1 ? ISO_8859_1 : UTF_8;
        byte[][] row = Arrays.copyOf(
                values.stream().map(value -> value.getBytes(charset)).toArray(byte[][]::new), PROCESS_COLUMNS.size());
        if (entry.database().isEmpty()) {
            row[PROCESS_DATABASE] = null;
        }
        return row;
    }

    private String filter(Command.Show show, String column) {
        if (show.like() >= 0) {
            return " WHERE " + column + " LIKE " + tokens.text(show.like());
        }
        return show.where() == null
                ? ""
                : " WHERE " + tokens.splicer().inline(execution.parameters).render(show.where());
    }

    /** A pooled connection does not have the variables that the router keeps. */
    private Reply variables(Command.Show show) throws SQLException {
        if (show.global() || !(NotLoaded.loading(() -> Planner.plan(analysis, bindings)) instanceof Plan.Route route)) {
            return execution.runPlanned(analysis, layout);
        }
        return new SpreadStatement(execution, analysis, layout, RequirementRules.plainRead(session, null))
                .run(scope -> {
                    scope.expectOneRound();
                    Rows rows = scope.read(List.of(new Leg(layout.home(), route.textSql(layout.home()))))
                            .get(0);
                    List<Column> columns = rows.columns();
                    List<byte[][]> variables = rows.toList();
                    Map<String, String> shown = bindings.facts().shownVariables();
                    for (byte[][] row : variables) {
                        String kept = shown.get(new String(row[0], US_ASCII));
                        row[1] = kept == null ? row[1] : kept.getBytes(US_ASCII);
                    }
                    return Rows.of(columns, variables);
                });
    }

    /** Unlike every other statement, it leaves the warnings as they are. */
    Reply warnings(Command.ShowWarnings show) {
        ClientCharset charset = session.variables.settings().resultCharset();
        Warnings all = session.warnings;
        execution.warnings = all;
        if (show.count()) {
            String label = show.errorsOnly() ? "@@session.error_count" : "@@session.warning_count";
            byte[][] row = {ascii(show.errorsOnly() ? all.errorCount() : all.count())};
            return result(List.of(Column.unsigned(label, FieldType.LONGLONG, 21)), List.<byte[][]>of(row));
        }
        LimitClause limit = show.limit();
        List<byte[][]> rows = session.visibleWarnings().stream()
                .filter(warning -> !show.errorsOnly() || Warnings.isError(warning))
                .skip(limit == null || limit.offset() == null ? 0 : Math.max(0, bindings.count(limit.offset())))
                .limit(limit == null ? Long.MAX_VALUE : Math.max(0, bindings.count(limit.count())))
                .map(it -> new byte[][] {charset.encode(it.level()), ascii(it.code()), charset.encode(it.message())})
                .toList();
        return result(
                List.of(
                        Column.text("Level", 7),
                        Column.unsigned("Code", FieldType.LONG, 5),
                        Column.text("Message", 512)),
                rows);
    }

    private Reply result(List<Column> columns, List<byte[][]> rows) {
        var unused = execution.succeeded(Outcome.NONE, session.foundRows);
        return new Reply.Result(Rows.of(columns, rows));
    }

    private static byte[] ascii(int number) {
        return Integer.toString(number).getBytes(US_ASCII);
    }
}
