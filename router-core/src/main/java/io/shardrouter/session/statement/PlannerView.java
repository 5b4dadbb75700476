package io.shardrouter.session.statement;

import io.shardrouter.analyze.Privileges;
import io.shardrouter.analyze.SessionFacts;
import io.shardrouter.analyze.ShardTotals;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ClientDefaults;
import io.shardrouter.mysql.ClientDefaults.SystemZone;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.UserVariables;
import io.shardrouter.session.Variables;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.TableRef;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A session as the planner sees it. */
public final class PlannerView implements SessionFacts {
    public static final String CONSISTENCY = "shard_router_consistency";
    public static final String TOKEN = "shard_router_token";
    public static final String FORCE_GATHER = "shard_router_force_gather";

    private static final Pattern INTEGER = Pattern.compile("-?\\d{1,20}");

    private final SessionState session;

    private final Map<Integer, ShardTotals> totals;

    public PlannerView(SessionState session) {
        this(session, Map.of());
    }

    /** The totals are by the first token of the view that they are for. */
    PlannerView(SessionState session, Map<Integer, ShardTotals> totals) {
        this.session = session;
        this.totals = totals;
    }

    @Override
    public @Nullable ShardTotals totalsFor(TableRef view) {
        return totals.get(view.first());
    }

    /** An application that uses the library is confined to its database like any other client. */
    @Override
    public Privileges privileges() {
        Settings settings = session.cluster.settings();
        return new Privileges(
                Objects.requireNonNullElse(user(), settings.username() + "@%"),
                databases().isEmpty() ? List.of(settings.database()) : databases(),
                session.client.readOnly(),
                session.databases != null);
    }

    @Override
    public Map<String, String> shownVariables() {
        Variables variables = session.variables;
        Map<String, String> shown = new TreeMap<>();
        variables.inert.forEach(
                (name, literal) -> shown.put(name, name.equals("time_zone") ? "SYSTEM" : literal.replace("'", "")));
        shown.put("autocommit", variables.autocommit ? "ON" : "OFF");
        shown.put("transaction_read_only", variables.readOnly ? "ON" : "OFF");
        List.of("read_only", "super_read_only").forEach(name -> shown.put(name, "OFF"));
        List.of("last_insert_id", "identity")
                .forEach(name -> shown.put(name, Long.toUnsignedString(variables.lastInsertId)));
        return shown;
    }

    @Override
    public SessionSettings settings() {
        return session.variables.settings();
    }

    @Override
    public long lastInsertId() {
        return session.variables.lastInsertId;
    }

    @Override
    public long rowCount() {
        return session.rowCount;
    }

    @Override
    public long foundRows() {
        return session.foundRows;
    }

    @Override
    public long connectionId() {
        return session.client.connectionId();
    }

    @Override
    public Map<Long, Long> lockHolders() {
        Map<Long, Long> holders = new HashMap<>();
        session.sessions.lockHolders.forEach((holder, thread) -> holders.put(thread, holder.client.connectionId()));
        return holders;
    }

    @Override
    public @Nullable String user() {
        return session.client.user();
    }

    @Override
    public List<String> databases() {
        return session.databases == null ? List.of() : session.databases.names();
    }

    @Override
    public @Nullable String keptVariable(String name) {
        Variables variables = session.variables;
        return switch (name) {
            case "autocommit" -> flag(variables.autocommit);
            case "transaction_read_only" -> flag(variables.readOnly);
            // Clients would take a replica's answer to mean that they cannot write.
            case "read_only", "super_read_only" -> flag(false);
            case "last_insert_id", "identity" -> unsigned(Long.toUnsignedString(variables.lastInsertId));
            case "warning_count" -> unsigned(Integer.toString(session.warnings.count()));
            case "error_count" -> unsigned(Integer.toString(session.warnings.errorCount()));
            // A connection may have been given a shorter one.
            case "lock_wait_timeout", "innodb_lock_wait_timeout" -> unsigned(String.valueOf(variables.word(name)));
            case FORCE_GATHER -> flag(variables.forceGather);
            case CONSISTENCY -> text(Hints.word(variables.consistency));
            case TOKEN -> text(token());
            default -> {
                String inert = variables.inert.get(name);
                yield inert == null ? null : valueOf(inert);
            }
        };
    }

    @Override
    public @Nullable String globalVariable(String name) {
        ClientDefaults home = session.sessions.clientDefaults();
        String literal = home.global().get(name);
        if (SystemZone.LITERAL.equals(literal)) {
            return home.systemZone().shown();
        }
        return literal == null ? null : valueOf(literal);
    }

    private static String valueOf(String literal) {
        return literal.matches("\\d+") ? unsigned(literal) : "(" + literal + ")";
    }

    private String token() {
        session.holdings.requireWorker();
        try {
            return session.token().text();
        } catch (SQLException e) {
            throw Refusal.of("A token cannot be made now. " + e.getMessage());
        }
    }

    private static String flag(boolean on) {
        return on ? "CAST(1 AS SIGNED)" : "CAST(0 AS SIGNED)";
    }

    private static String unsigned(String digits) {
        return "CAST(" + digits + " AS UNSIGNED)";
    }

    private static String text(String value) {
        return "(" + Quote.text(value) + ")";
    }

    @Override
    public Value userVariable(String name) {
        String literal = session.variables.settings().get(UserVariables.key(name));
        if (literal == null) {
            return Value.UNKNOWN;
        }
        String digits = literal.replaceFirst("^CAST\\((\\d+) AS UNSIGNED\\)$", "$1");
        if (!INTEGER.matcher(digits).matches()) {
            return Value.UNKNOWN;
        }
        BigInteger number = new BigInteger(digits);
        return number.bitLength() < Long.SIZE
                ? new Value.Int(number.longValue())
                : new Value.Decimal(new BigDecimal(number));
    }

    @Override
    public boolean sqlMode(String flag) {
        return session.variables.hasSqlMode(flag);
    }

    @Override
    public boolean textIsExact() {
        return session.variables.textIsExact();
    }

    @Override
    public long selectLimit() {
        String limit = session.variables.settings().get("sql_select_limit");
        long value = limit == null ? -1 : Long.parseUnsignedLong(limit);
        return value < 0 ? Long.MAX_VALUE : value;
    }

    @Override
    public boolean forceGather() {
        return session.variables.forceGather;
    }
}
