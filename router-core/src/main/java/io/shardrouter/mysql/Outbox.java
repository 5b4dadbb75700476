package io.shardrouter.mysql;

import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one connection has yet to send, and how that shares packets with its next statements. MySQL runs the statements
 * of a packet in turn and stops at the first that fails, so none runs without those that lead it.
 *
 * <p>A connection accepts several statements in a packet only from when it first needs to, and stops before any text that
 * is not certainly one statement. So no client's text can bring a second one in. Whoever has the connection guards this.
 */
public final class Outbox {
    public static final int QUERY = 0x03;

    private static final int SET_OPTION = 0x1B;
    private static final Trip ACCEPT_SEVERAL = new Trip(SET_OPTION, new byte[] {0, 0}, 1, 0);
    private static final Trip ACCEPT_ONE = new Trip(SET_OPTION, new byte[] {1, 0}, 1, 0);

    /** The line's end closes a comment. */
    private static final byte[] SEPARATOR = {'\n', ';'};

    private static final int MOST_BYTES = 1 << 20;
    private static final int MOST_STATEMENTS = 256;
    private static final int LONGEST_LEXED = 64 * 1024;

    /** For the command's own bytes. */
    private static final int HEADROOM = 16;

    private final List<Text> leading = new ArrayList<>();
    private int mostBytes = MOST_BYTES;
    private boolean acceptsSeveral;

    /** What the connection has once {@link #leading} has run. */
    private SessionSettings reached;

    private volatile SessionSettings wanted;

    /** A statement, and the settings under which MySQL reads it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Text(String sql, SessionSettings settings, byte[] bytes) {
        /** Throws a {@code Refusal} if the client's character set cannot hold it. */
        public static Text of(String sql, SessionSettings settings) {
            return new Text(sql, settings, settings.clientCharset().encode(sql));
        }
    }

    /** One packet. Its first answers are {@code leading} ones, which have no rows; then come its {@code statements}'. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Trip(int command, byte[] payload, int leading, int statements) {}

    public Outbox(SessionSettings settings) {
        reached = settings;
        wanted = settings;
    }

    public void maxAllowedPacket(long bytes) {
        mostBytes = (int) Math.min(MOST_BYTES, bytes - HEADROOM);
    }

    /** What the next statement runs with. Any thread may ask. */
    public SessionSettings settings() {
        return wanted;
    }

    /** See {@link Link#apply}. */
    public void apply(SessionSettings settings) {
        wanted = settings.withFoundRows(reached.foundRows());
    }

    /** See {@link Link#assume}. */
    public void assume(SessionSettings settings) {
        addChange();
        apply(settings);
        reached = wanted;
    }

    /** See {@link Link#defer}. */
    public void defer(String sql) {
        addChange();
        leading.add(Text.of(sql, wanted));
    }

    /** Forgets settings that no statement has used. False if statements wait, which no other borrower may inherit. */
    public boolean endLoan() {
        if (!wanted.equals(reached)) {
            wanted = reached;
        }
        return leading.isEmpty();
    }

    /**
     * The packets for all that waits, and for as many of these statements as can share one, which is at least the first.
     * Each is sent once the one before has succeeded; only the last has any of these statements.
     */
    public List<Trip> take(List<Text> statements) {
        addChange();
        if (leading.isEmpty() && statements.size() == 1 && (!acceptsSeveral || isOneStatement(statements.get(0)))) {
            return List.of(new Trip(QUERY, statements.get(0).bytes, 0, 1));
        }
        List<Text> all = new ArrayList<>(leading);
        all.addAll(statements);
        int leaders = leading.size();
        leading.clear();

        List<Trip> trips = new ArrayList<>(1);
        for (int from = 0; from < all.size() && from <= leaders; ) {
            int to = endOfPacket(all, from);
            if (to - from > 1) {
                accept(true, trips);
            } else if (acceptsSeveral && !isOneStatement(all.get(from))) {
                accept(false, trips);
            }
            int ahead = Math.min(to, leaders) - from;
            trips.add(new Trip(QUERY, join(all.subList(from, to)), ahead, to - from - ahead));
            from = to;
        }
        return trips;
    }

    /** Like {@link #take}. Encodes little more than it takes. */
    public List<Trip> takeText(List<String> statements) {
        List<Text> texts = new ArrayList<>();
        long bytes = 0;
        for (String sql : statements) {
            bytes += sql.length();
            if (!texts.isEmpty() && (bytes > mostBytes || texts.size() == MOST_STATEMENTS)) {
                break;
            }
            texts.add(Text.of(sql, wanted));
        }
        return take(texts);
    }

    /** Like {@link #take}, before text that goes another way. Null stands for any text. */
    public List<Trip> takeBefore(@Nullable Text unpacked) {
        List<Trip> trips = take(List.of());
        if (acceptsSeveral && (unpacked == null || !isOneStatement(unpacked))) {
            accept(false, trips);
        }
        return trips;
    }

    private void addChange() {
        SessionSettings next = wanted;
        if (!next.equals(reached)) {
            String change = next.changeFrom(reached);
            if (change != null) {
                leading.add(Text.of(change, reached));
            }
            reached = next;
        }
    }

    private void accept(boolean several, List<Trip> trips) {
        if (acceptsSeveral != several) {
            acceptsSeveral = several;
            trips.add(several ? ACCEPT_SEVERAL : ACCEPT_ONE);
        }
    }

    private int endOfPacket(List<Text> all, int from) {
        Text first = all.get(from);
        long bytes = first.bytes.length;
        int to = from + 1;
        for (; to < all.size() && to - from < MOST_STATEMENTS; to++) {
            Text next = all.get(to);
            bytes += SEPARATOR.length + next.bytes.length;
            // MySQL gives a whole packet one character set.
            if (bytes > mostBytes
                    || !Objects.equals(charsetOf(first), charsetOf(next))
                    || !isOneStatement(next)
                    || (to == from + 1 && !isOneStatement(first))) {
                break;
            }
        }
        return to;
    }

    private static @Nullable String charsetOf(Text text) {
        return text.settings.get("character_set_client");
    }

    private static byte[] join(List<Text> texts) {
        if (texts.size() == 1) {
            return texts.get(0).bytes;
        }
        ByteArrayOutputStream packet = new ByteArrayOutputStream(256);
        for (Text text : texts) {
            if (packet.size() > 0) {
                packet.writeBytes(SEPARATOR);
            }
            packet.write(text.bytes, 0, text.bytes.length - (text.sql.length() - end(text.sql)));
        }
        return packet.toByteArray();
    }

    /** Before the spaces and semicolons that MySQL drops from the end of a packet. */
    private static int end(String sql) {
        int end = sql.length();
        while (end > 0 && "; \t\r\n".indexOf(sql.charAt(end - 1)) >= 0) {
            end--;
        }
        return end;
    }

    /** False if unsure. */
    private static boolean isOneStatement(Text text) {
        String sql = text.sql;
        int semicolon = sql.indexOf(';');
        int end = end(sql);
        if (semicolon < 0 || semicolon >= end) {
            return end > 0;
        }
        // Whether a version comment is code depends on the server.
        if (end > LONGEST_LEXED || sql.contains("/*!")) {
            return false;
        }
        String flags = String.valueOf(text.settings.get("sql_mode"));
        if (!flags.startsWith("'")) {
            return false;
        }
        // The lexer drops semicolons that no token follows.
        Tokens tokens = Lexer.lex(sql.substring(0, end) + "\n0", SqlMode.of(flags.replace("'", ""), Integer.MAX_VALUE));
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.kind(i) == TokenKind.INVALID || tokens.is(i, ";")) {
                return false;
            }
        }
        return true;
    }
}
