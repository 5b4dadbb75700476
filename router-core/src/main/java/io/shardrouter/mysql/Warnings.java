package io.shardrouter.mysql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/** The warnings of one statement. They are fetched at once, because the connection soon serves someone else. */
public final class Warnings {
    /** MySQL's default for {@code max_error_count}. */
    private static final int MOST = 1024;

    public static final String QUERY = "SHOW WARNINGS LIMIT " + MOST;

    private final List<Warning> kept = new ArrayList<>(0);
    private long count;

    public static Warnings fetch(Link link, Outcome outcome) throws SQLException {
        return outcome.warnings() > 0 ? read(link.query(QUERY), link, outcome) : new Warnings();
    }

    /** Like {@link #fetch}, after a statement that must not seem to have failed. */
    public static Warnings ofCommitted(Link link, Outcome outcome) {
        try {
            return fetch(link, outcome);
        } catch (SQLException e) {
            Warnings lost = new Warnings();
            lost.add(new Warning(
                    "Warning", e.getErrorCode(), "Committed, but its warnings are lost: " + e.getMessage()));
            return lost;
        }
    }

    /** From the answer to a {@link #QUERY} that followed the statement. */
    public static Warnings read(Rows answer, Link link, Outcome outcome) throws SQLException {
        Warnings warnings = new Warnings();
        for (byte[][] row : answer.toList()) {
            warnings.add(new Warning(
                    new String(row[0], US_ASCII),
                    Integer.parseInt(new String(row[1], US_ASCII)),
                    link.settings().resultCharset().decode(row[2])));
        }
        warnings.count = Math.max(warnings.count, outcome.warnings());
        return warnings;
    }

    public void add(Warning warning) {
        count++;
        if (kept.size() < MOST) {
            kept.add(warning);
        }
    }

    public void addAll(Warnings others) {
        others.kept.forEach(this::add);
        count += others.count - others.kept.size();
    }

    /** Adds those of one statement's run on several shards. What each of them says once is about its text, not a row. */
    public void addAllOfShards(List<Warnings> shards) {
        if (shards.isEmpty()) {
            return;
        }
        List<Warning> aboutText = shards.get(0).kept.stream()
                .filter(warning -> !ErrorCode.DIVISION_BY_ZERO.is(warning)
                        && !warning.message().contains(" at row ")
                        && shards.stream().allMatch(shard -> Collections.frequency(shard.kept, warning) == 1))
                .toList();
        addAll(shards.get(0));
        for (Warnings shard : shards.subList(1, shards.size())) {
            shard.kept.removeAll(aboutText);
            shard.count -= aboutText.size();
            addAll(shard);
        }
    }

    public void reword(UnaryOperator<Warning> change) {
        kept.replaceAll(change);
    }

    public List<Warning> list() {
        return Collections.unmodifiableList(kept);
    }

    public long total() {
        return count;
    }

    /** As the protocol can tell it. */
    public int count() {
        return (int) Math.min(count, 0xFFFF);
    }

    public int errorCount() {
        return (int) kept.stream().filter(Warnings::isError).count();
    }

    public static boolean isError(Warning warning) {
        return warning.level().equals("Error");
    }
}
