package io.shardrouter.workflow.backup;

import io.shardrouter.copy.binlog.StatementEvent;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a logged statement is, as far as its words tell. Each character of its text is a byte. */
final class LoggedText {
    private static final String COMMENTS = "(?:\\s++|/\\*(?!!).*?\\*/|/\\*!\\d*+|(?:#|--)[^\\n]*+)*+";
    private static final String NAME = "(`(?:[^`]|``)++`|\"(?:[^\"]|\"\")++\"|[\\w$\\x80-\\xff]++)";
    private static final String DEFINER = "DEFINER=`(?:[^`]|``)*+`@`(?:[^`]|``)*+`";

    /** Statements about accounts and the server are not, so no password's hash is kept. */
    private static final Pattern DDL = pattern("TRUNCATE\\b|(?:CREATE|ALTER|DROP|RENAME)\\b" + COMMENTS
            + "(?!(?:USER|ROLE|SERVER|INSTANCE|RESOURCE|UNDO|TABLESPACE|SPATIAL\\s+REFERENCE)\\s+\\S)");

    private static final Pattern SAVEPOINT = pattern("SAVEPOINT\\b|ROLLBACK\\s+TO\\b");
    private static final Pattern RENAME = pattern("RENAME\\b|ALTER\\b.*?\\bRENAME\\b(?!\\s+(?:COLUMN|INDEX|KEY)\\b)");
    private static final Pattern HAS_DEFINER =
            pattern("((?:CREATE|ALTER)\\s+(?:OR REPLACE\\s+)?(?:ALGORITHM=\\w+\\s+)?)" + DEFINER);
    private static final Pattern EVENT =
            pattern("(CREATE|ALTER|DROP)\\b" + COMMENTS + "(?:DEFINER\\s*=\\s*\\S+\\s+)?EVENT\\b" + COMMENTS
                    + "(?:IF\\s+(?:NOT\\s+)?EXISTS\\s+)?(?:" + NAME + "\\s*\\.\\s*)?" + NAME);
    private static final Pattern DROP_SCHEMA = pattern("DROP\\s+(?:SCHEMA|DATABASE)\\b");
    private static final Pattern CREATE = pattern("CREATE\\b");

    /** Without any of these words, DDL leaves the values of a table's columns under their names. */
    private static final Pattern REPLACING =
            Pattern.compile("(?i)\\b(?:RENAME|CHANGE|MODIFY|DROP|TRUNCATE|CONVERT|PARTITION|TABLESPACE)\\b");

    private final StatementEvent statement;
    private final String text;

    /** A statement about an event. */
    record OfEvent(String verb, String schema, String name) {}

    LoggedText(StatementEvent statement) {
        this.statement = statement;
        this.text = statement.text();
    }

    private static Pattern pattern(String start) {
        return Pattern.compile("(?is)" + COMMENTS + "(?:" + start + ")");
    }

    boolean isDdl() {
        return DDL.matcher(text).lookingAt();
    }

    boolean isSavepoint() {
        return SAVEPOINT.matcher(text).lookingAt();
    }

    /** The XA transaction that it names after this verb; null for any other statement. */
    @Nullable
    String xid(String verb) {
        return text.startsWith("XA " + verb + " ") ? text.substring(verb.length() + "XA  ".length()) : null;
    }

    boolean changes(OwnSchemas own) {
        List<String> changed = changedSchemas();
        return changed.isEmpty()
                ? own.has(statement.defaultSchema()) || namesSchemaOf(own)
                : changed.stream().anyMatch(own::has);
    }

    /** Whether it may bring in a table of which no backup has the rows. */
    boolean renamesAcross(OwnSchemas own) {
        return RENAME.matcher(text).lookingAt() && !changedSchemas().stream().allMatch(own::has);
    }

    private List<String> changedSchemas() {
        return statement.changedSchemas().stream()
                .filter(schema -> !schema.equals("mysql"))
                .toList();
    }

    private boolean namesSchemaOf(OwnSchemas own) {
        return Pattern.compile(NAME + "\\s*\\.")
                .matcher(text)
                .results()
                .anyMatch(name -> own.has(unquoted(name.group(1))));
    }

    /** Whether a query of this table, in a snapshot from before, may give other values afterwards. */
    boolean mayReplace(String schema, String table) {
        List<String> changed = changedSchemas();
        // A name that is not plain may be spelled in many ways.
        return !CREATE.matcher(text).lookingAt()
                && REPLACING.matcher(text).find()
                && (changed.isEmpty() || changed.stream().anyMatch(schema::equalsIgnoreCase))
                && (droppedSchema() != null
                        || !table.matches("[\\w~$ -]+")
                        || Pattern.compile("(?i)(?<![\\w$])" + Pattern.quote(table) + "(?![\\w$])")
                                .matcher(text)
                                .find());
    }

    @Nullable
    String droppedSchema() {
        return DROP_SCHEMA.matcher(text).lookingAt() ? statement.defaultSchema() : null;
    }

    @Nullable
    OfEvent event() {
        Matcher event = EVENT.matcher(text);
        return event.lookingAt()
                ? new OfEvent(
                        event.group(1).toUpperCase(Locale.ROOT),
                        event.group(2) == null ? statement.defaultSchema() : unquoted(event.group(2)),
                        unquoted(event.group(3)))
                : null;
    }

    /** Without its definer, who is an account of another server, and without what ends a logged {@code CREATE … SELECT}. */
    byte[] toRun() {
        Matcher definer = HAS_DEFINER.matcher(text);
        String sql = definer.lookingAt() ? definer.group(1) + text.substring(definer.end()) : text;
        return sql.replaceFirst("(?s)^(CREATE TABLE .*) START TRANSACTION$", "$1")
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    private static String unquoted(String name) {
        String quote = name.substring(0, 1);
        String bare =
                "`\"".contains(quote) ? name.substring(1, name.length() - 1).replace(quote + quote, quote) : name;
        return new String(bare.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
    }
}
