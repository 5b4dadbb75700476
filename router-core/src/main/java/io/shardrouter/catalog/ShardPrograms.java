package io.shardrouter.catalog;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.Rewrites;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.QuietTriggers;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableName;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The shards' copies of home's triggers and routines. Making a shard match can be repeated at any time. The body of a copy
 * is a block whose label is a digest of it, which also tells it from what somebody else has put there.
 *
 * @param needed those that cannot run in home, and what they call. A replica set where the router's account may not create
 *     the others goes without them.
 */
public record ShardPrograms(List<Copy> copies, Set<Program> needed, PhysicalNames names) {
    private static final Pattern LABEL = Pattern.compile("sr_\\p{XDigit}{13}(?=:)");
    private static final int LONGEST_ALIAS = 64;

    /**
     * One program as a shard has it.
     *
     * @param firing a trigger's time, event and table; empty for a routine
     * @param head its statement up to the body
     */
    public record Copy(Program program, String label, String firing, String head, String body) {
        private Found asFound() {
            return new Found(program.kind(), program.name(), label, Objects.requireNonNullElse(program.table(), ""));
        }
    }

    /** The label is empty unless it is a copy. */
    private record Found(Program.Kind kind, String name, String label, String table) {}

    /** Blocks. */
    public static ShardPrograms of(Schema schema) throws SQLException {
        return NotLoaded.loading(() -> {
            ProgramJudge judge = ProgramJudge.of(schema);
            return new ShardPrograms(
                    judge.forShards().stream()
                            .map(program -> copy(program, Objects.requireNonNull(judge.body(program)), schema))
                            .toList(),
                    judge.neededOnShards(),
                    new PhysicalNames(schema.database()));
        });
    }

    private static Copy copy(Program program, ProgramBody parsed, Schema schema) {
        Tokens tokens = parsed.tokens();
        Splicer text = tokens.splicer();
        parsed.steps().stream()
                .map(ProgramBody.Step::node)
                .filter(Objects::nonNull)
                .forEach(node -> localize(node, text, tokens, schema));
        String body = text.render(parsed.first(), tokens.count() - 1);
        String head = "CREATE " + program.kind() + " " + Quote.name(program.name()) + " ";
        String firing = "";
        String signature;
        if (program.table() == null) {
            // ALTER changes only what follows the signature, and nothing that a shard goes by.
            signature = text.render(parsed.nameEnd() + 1, parsed.signatureEnd());
            head += text.render(parsed.nameEnd() + 1, parsed.first() - 1);
        } else {
            signature = (parsed.isBefore() ? "BEFORE " : "AFTER ") + parsed.event();
            firing = signature + " ON " + Quote.name(program.table());
            head += firing + " FOR EACH ROW";
            body = "IF " + QuietTriggers.FIRES + " THEN " + body + "; END IF";
        }
        String all = String.join("\0", signature, body, program.sqlMode(), program.collation());
        String digest = UUID.nameUUIDFromBytes(all.getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "");
        String label = "sr_" + digest.substring(digest.length() - 13);
        return new Copy(program, label, firing, head, label + ": BEGIN " + body + "; END");
    }

    /** The database's name stands for the shard's schema before a table or routine, and for itself as a value. */
    private static boolean localize(Node node, Splicer text, Tokens tokens, Schema schema) {
        boolean edited = false;
        for (Node child : node.children()) {
            edited |= localize(child, text, tokens, schema);
        }
        Name name = qualifier(node);
        if (name != null) {
            text.replace(name.token(), name.token() + 1, "");
            return true;
        }
        if (node instanceof Expr.Call call
                && (call.name().equals("DATABASE") || call.name().equals("SCHEMA"))) {
            text.replace(call, "(" + Quote.text(schema.database()) + ")");
            return true;
        }
        if (edited
                && node instanceof QueryBody.SelectItem item
                && item.alias() == null
                && !(item.expr().unwrapped() instanceof Expr.ColumnRef || item.expr() instanceof Expr.Star)
                && tokens.label(item.expr()).length() <= LONGEST_ALIAS) {
            text.insertAfter(item.last(), " AS " + Quote.name(tokens.label(item.expr())));
        }
        return edited;
    }

    private static @Nullable Name qualifier(Node node) {
        return node instanceof TableName table ? table.schema() : Rewrites.qualifier(node);
    }

    /** Whether a shard that has the one has the other. A trigger follows its table to a new name by itself. */
    public boolean matches(ShardPrograms other) {
        return labels().equals(other.labels());
    }

    private List<String> labels() {
        return copies.stream()
                .map(copy -> copy.program + copy.label + needed.contains(copy.program))
                .sorted()
                .toList();
    }

    /** Whether a body, as {@code information_schema} shows it, is that of a copy. */
    public static boolean isCopy(@Nullable String body) {
        return body != null && LABEL.matcher(body).lookingAt();
    }

    /** Gives a shard these, and takes all other copies from it. It changes the session's schema and settings. */
    public void putOn(Connection primary, String shardSchema) throws SQLException {
        Set<Found> present = new HashSet<>();
        Set<Found> wanted = copies.stream().map(Copy::asFound).collect(Collectors.toSet());
        for (Found found : list(primary, shardSchema)) {
            if (wanted.contains(found)) {
                present.add(found);
            } else if (!found.label.isEmpty()) {
                Sql.execute(primary, "DROP " + found.kind + " " + Quote.name(shardSchema, found.name));
            }
        }
        boolean takesAll =
                present.containsAll(wanted) || obstacles(copies, primary, "").isEmpty();
        for (Copy copy : copies) {
            if (!present.contains(copy.asFound()) && (takesAll || needed.contains(copy.program))) {
                Sql.execute(primary, "USE " + Quote.name(shardSchema));
                Sql.update(
                        primary,
                        "SET sql_mode = ?, collation_connection = ?",
                        copy.program.sqlMode(),
                        copy.program.collation());
                try {
                    Sql.execute(primary, copy.head + order(copy, present) + " " + copy.body);
                } finally {
                    Sql.execute(primary, "SET sql_mode = '', collation_connection = utf8mb4_0900_ai_ci");
                }
                present.add(copy.asFound());
            }
        }
    }

    /** A new trigger comes last, unless the shard has one that home fires after it. */
    private String order(Copy copy, Set<Found> present) {
        return copies.subList(copies.indexOf(copy), copies.size()).stream()
                .filter(later ->
                        !copy.firing.isEmpty() && later.firing.equals(copy.firing) && present.contains(later.asFound()))
                .findFirst()
                .map(later -> " PRECEDES " + Quote.name(later.program.name()))
                .orElse("");
    }

    private static List<Found> list(Connection primary, String schema) throws SQLException {
        String sql = """
                SELECT routine_type, routine_name, LEFT(routine_definition, 20), '' FROM information_schema.routines
                WHERE routine_schema = ?
                UNION ALL SELECT 'TRIGGER', trigger_name, LEFT(action_statement, 20), event_object_table
                FROM information_schema.triggers WHERE trigger_schema = ?""";
        return Sql.list(
                primary,
                sql,
                row -> {
                    Matcher label = LABEL.matcher(Objects.requireNonNullElse(row.getString(3), ""));
                    return new Found(
                            Program.Kind.valueOf(row.getString(1)),
                            row.getString(2),
                            label.lookingAt() ? label.group() : "",
                            row.getString(4));
                },
                schema,
                schema);
    }

    /** What keeps the router's account from making the needed ones on a primary, in sentences that name the remedy. */
    public List<String> obstacles(Connection primary, String replicaSet) throws SQLException {
        return obstacles(
                copies.stream().filter(copy -> needed.contains(copy.program)).toList(), primary, replicaSet);
    }

    /** The same for all of them. */
    public List<String> obstaclesToAny(Connection primary, String replicaSet) throws SQLException {
        return obstacles(copies, primary, replicaSet);
    }

    private List<String> obstacles(List<Copy> some, Connection primary, String replicaSet) throws SQLException {
        Set<Program.Kind> kinds = some.stream().map(copy -> copy.program.kind()).collect(Collectors.toSet());
        List<String> privileges = new ArrayList<>(kinds.remove(Program.Kind.TRIGGER) ? List.of("TRIGGER") : List.of());
        boolean triggers = !privileges.isEmpty();
        privileges.addAll(kinds.isEmpty() ? List.of() : List.of("CREATE ROUTINE"));
        List<String> obstacles = new ArrayList<>();
        for (String grant : privileges.isEmpty()
                ? List.<String>of()
                : ImportSupport.missingGrants(primary, names, List.of(), privileges)) {
            obstacles.add(
                    "The router's account on replica set %s cannot create stored programs on the shards. GRANT it %s."
                            .formatted(replicaSet, grant));
        }
        boolean needsTrust = kinds.contains(Program.Kind.FUNCTION)
                || (triggers && !ImportSupport.holdsOnServer(primary, "SET_USER_ID"));
        if (needsTrust
                && "1".equals(Sql.string(primary, "SELECT @@log_bin AND NOT @@GLOBAL.log_bin_trust_function_creators"))
                && !ImportSupport.holdsOnServer(primary, "SUPER")) {
            obstacles.add(
                    ("Replica set %s does not trust the router's account to create triggers and functions. SET PERSIST"
                                    + " log_bin_trust_function_creators = ON on its servers, or GRANT it SUPER ON *.*.")
                            .formatted(replicaSet));
        }
        return obstacles;
    }
}
