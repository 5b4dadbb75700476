package io.shardrouter.proxy.compare;

import io.shardrouter.proxy.compare.ReadReport.Finding;
import io.shardrouter.proxy.compare.ReadReport.Verdict;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where reads are replayed.
 *
 * @param database the name that the application will use, for which the copy has {@code stagedName}
 * @param groupsLoosely whether the source lets a group show a column of any of its rows
 */
record Sides(Side source, Side copy, String database, String stagedName, boolean groupsLoosely) {
    private static final Pattern QUOTED = Pattern.compile("(?s)(?<!\\w)(['\"])(.*?)\\1(?!\\w)");

    Answer askCopy(ReadShape read) throws SQLException {
        return copy.ask(read.sql(database, stagedName));
    }

    Finding refused(ReadSample sample, SQLException error) {
        String message = withoutValues(
                String.valueOf(error.getMessage()).replace(stagedName, database),
                Objects.requireNonNull(sample.tokens()));
        return new Finding(
                Verdict.REFUSED.word(),
                sample.shown(),
                sample.runs(),
                sample.madeUpValues(),
                message,
                error.getErrorCode(),
                null,
                null);
    }

    /** A message may quote the statement, or a row. So of what it quotes only the statement's names stay. */
    private String withoutValues(String message, Tokens tokens) {
        Set<String> names = new HashSet<>(Set.of(database));
        String text = message;
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.isName(i)) {
                names.add(tokens.name(i));
            } else if (tokens.kind(i).isLiteral()) {
                text = text.replaceAll("(?<!\\w)" + Pattern.quote(tokens.text(i)) + "(?!\\w)", "?");
            }
        }
        return QUOTED.matcher(text)
                .replaceAll(quoted -> names.containsAll(List.of(quoted.group(2).split("\\.", -1)))
                        ? Matcher.quoteReplacement(quoted.group())
                        : "?");
    }
}
