package io.shardrouter.sql;

import io.shardrouter.sql.ast.Statement;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;

/** Valid statements that between them use the whole grammar. */
final class Corpus {
    private Corpus() {}

    static List<String> statements() {
        return read("statements.sql");
    }

    /** In the manner of common drivers and tools. */
    static List<String> ofClients() {
        return read("clients.sql");
    }

    private static List<String> read(String resource) {
        try (InputStream in = Objects.requireNonNull(Corpus.class.getResourceAsStream(resource))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("-- "))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Tokens lex(String sql) {
        return Lexer.lex(sql, SqlMode.DEFAULT);
    }

    static Statement parse(String sql) {
        return Parser.parse(lex(sql));
    }

    static List<String> texts(Tokens tokens) {
        return IntStream.range(0, tokens.count()).mapToObj(tokens::text).toList();
    }

    /** One of the statements, with a few tokens dropped, replaced or added. */
    static String mutated(List<String> statements, Random random) {
        List<String> words = new ArrayList<>(words(statements.get(random.nextInt(statements.size()))));
        for (int edits = 1 + random.nextInt(2); edits > 0 && !words.isEmpty(); edits--) {
            List<String> others = words(statements.get(random.nextInt(statements.size())));
            int from = random.nextInt(others.size());
            int at = random.nextInt(words.size());
            if (random.nextBoolean()) {
                words.subList(at, Math.min(words.size(), at + 1 + random.nextInt(2)))
                        .clear();
            }
            words.addAll(at, others.subList(from, Math.min(others.size(), from + random.nextInt(3))));
        }
        return String.join("", words);
    }

    /** Each token with the space that follows it. */
    private static List<String> words(String sql) {
        Tokens tokens = lex(sql);
        return IntStream.range(0, tokens.count())
                .mapToObj(i ->
                        tokens.text(i) + (i + 1 < tokens.count() && tokens.end(i) == tokens.start(i + 1) ? "" : " "))
                .toList();
    }
}
