package io.shardrouter.session;

import io.shardrouter.backend.SessionSettings;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.execute.transaction.Transaction;
import io.shardrouter.replica.Token;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A session's variables: those that its connections carry, and those that only the router keeps. */
final class Variables {
    private static final long MOST_CHARACTERS = 16 << 20;

    private final ServerDefaults defaults;
    private final int serverVersion;
    private SessionSettings settings;
    private SqlMode lexing;
    private List<String> sqlModeFlags;

    boolean autocommit = true;
    boolean readOnly;
    boolean forceGather;
    long lastInsertId;
    Consistency consistency;
    Token token = Token.NONE;
    /** Of the next transaction only; the level is in SQL's words. */
    @Nullable
    String nextIsolation;

    @Nullable
    Boolean nextReadOnly;

    Map<String, String> inert = Map.of();

    Variables(SessionSettings settings, ServerDefaults defaults, Consistency consistency) {
        this.defaults = defaults;
        this.serverVersion = SqlMode.versionNumber(defaults.version());
        this.consistency = consistency;
        this.settings = settings;
        String mode = sqlMode(settings);
        this.lexing = SqlMode.of(mode, serverVersion);
        this.sqlModeFlags = List.of(mode.split(",", -1));
    }

    private Variables(Variables original) {
        defaults = original.defaults;
        serverVersion = original.serverVersion;
        settings = original.settings;
        lexing = original.lexing;
        sqlModeFlags = original.sqlModeFlags;
        autocommit = original.autocommit;
        readOnly = original.readOnly;
        forceGather = original.forceGather;
        lastInsertId = original.lastInsertId;
        consistency = original.consistency;
        token = original.token;
        nextIsolation = original.nextIsolation;
        nextReadOnly = original.nextReadOnly;
        inert = original.inert;
    }

    /** A {@code SET} works on a copy, so that one which fails changes nothing. */
    Variables copy() {
        return new Variables(this);
    }

    @SuppressWarnings("ReferenceEquality") // Each version of the schema has one object.
    boolean isMadeOf(SessionSettings login, ServerDefaults serverDefaults) {
        return settings.equals(login) && defaults == serverDefaults;
    }

    SessionSettings settings() {
        return settings;
    }

    SqlMode lexing() {
        return lexing;
    }

    boolean hasSqlMode(String flag) {
        return sqlModeFlags.contains(flag);
    }

    /** A null literal returns the variable to its default. */
    void set(String name, @Nullable String literal) {
        SessionSettings changed = settings.with(name, literal);
        if (changed.equals(settings)) {
            return;
        }
        if (name.startsWith("@") && changed.weight() > MOST_CHARACTERS) {
            throw Refusal.of("A session's user variables can hold about 8 MB together. Set some of them to NULL.");
        }
        settings = changed;
        if (name.equals("sql_mode")) {
            String mode = sqlMode(changed);
            lexing = SqlMode.of(mode, serverVersion);
            sqlModeFlags = List.of(mode.split(",", -1));
        }
    }

    void setInert(String name, @Nullable String literal) {
        Map<String, String> changed = new HashMap<>(inert);
        changed.compute(name, (key, old) -> literal);
        inert = changed;
    }

    /** A carried variable's value without its quotes; null if it has the server's default. */
    @Nullable
    String word(String name) {
        String literal = settings.get(name);
        return literal == null ? null : literal.replace("'", "");
    }

    /** The level of a transaction, in SQL's words; empty where the servers' default applies. */
    String isolation(Transaction transaction) {
        String own = transaction.isolation();
        String session = own != null ? own : word("transaction_isolation");
        return session == null ? "" : session.replace('-', ' ');
    }

    /** Whether string literals reach MySQL as the characters that we read. */
    boolean textIsExact() {
        String collation = String.valueOf(settings.get("collation_connection"));
        return settings.clientCharset() != ClientCharset.BYTES
                && (collation.startsWith("'utf8mb4_")
                        || collation.startsWith("'" + word("character_set_client") + "_"));
    }

    private String sqlMode(SessionSettings of) {
        return Objects.requireNonNullElse(of.get("sql_mode"), defaults.sqlMode())
                .replace("'", "");
    }
}
