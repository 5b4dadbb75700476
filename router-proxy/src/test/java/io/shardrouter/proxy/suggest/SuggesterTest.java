package io.shardrouter.proxy.suggest;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.config.SettingsLoader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class SuggesterTest {
    private static final List<String> SHOP = List.of(
            "customers 900: id email$ unique(email)",
            "orders 9000: id customer_id>customers total",
            "products 50: id title$");

    @TestFactory
    List<DynamicTest> choices() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        Map<String, List<String>> tablesByTitle = new HashMap<>();
        try (InputStream file = Objects.requireNonNull(getClass().getResourceAsStream("choices.txt"))) {
            for (String text : Stream.of(new String(file.readAllBytes(), StandardCharsets.UTF_8).split("(?m)^== ", -1))
                    .skip(1)
                    .toList()) {
                List<String> lines = text.lines().toList();
                String title = lines.get(0);
                List<String> tables = tablesByTitle.getOrDefault(
                        lines.get(1).replace("like ", ""),
                        lines.stream().filter(SketchedSchema::isTable).toList());
                tablesByTitle.put(title, tables);
                tests.add(DynamicTest.dynamicTest(
                        title, () -> check(title, SketchedSchema.of(tables, true, true), lines, true)));
                if (!title.endsWith("!")) {
                    tests.add(DynamicTest.dynamicTest(
                            title + ", empty",
                            () -> check(title + ", empty", SketchedSchema.of(tables, false, true), lines, true)));
                    tests.add(DynamicTest.dynamicTest(
                            title + ", by names",
                            () -> check(title + ", by names", SketchedSchema.of(tables, true, false), lines, false)));
                }
            }
        }
        return tests;
    }

    /** Undeclared foreign keys need no indexes, so those may differ. */
    private static void check(String title, SourceSchema schema, List<String> lines, boolean withIndexes) {
        List<Digest> digests = new ArrayList<>();
        lines.stream()
                .filter(line -> line.matches("\\d+ .*"))
                .map(line -> line.split(" ", 2))
                .forEach(line -> digests.add(new Digest(
                        line[1], line[1], true, Long.parseLong(line[0]), 1, digests.size(), digests.size())));
        List<String> expected = lines.stream()
                .filter(line -> line.startsWith("=> "))
                .flatMap(line -> Stream.of(line.substring(3).split(" ", -1)))
                .map(placement -> withIndexes ? placement : placement.replaceFirst("\\+.*", ""))
                .toList();
        assertThat(suggest(schema, digests).tables().stream()
                        .map(table ->
                                table.name() + "=" + Objects.requireNonNullElse(table.shardKey(), table.placement())
                                        + table.globalIndexes().stream()
                                                .filter(index -> withIndexes)
                                                .map(index -> "+" + index)
                                                .collect(Collectors.joining())))
                .as(title)
                .containsAll(expected);
    }

    private static Suggestion suggest(SourceSchema schema, List<Digest> digests) {
        return new Suggester(schema, digests).suggestion(Map.of(), List.of());
    }

    @Test
    void theForecastGoesBySamplesThenByDigestsAndNeverByWhatWasCutShort() {
        Suggestion suggestion = suggest(
                SketchedSchema.of(SHOP, true, true),
                List.of(
                        digest(
                                50,
                                "SELECT COUNT ( * ) FROM `orders` WHERE `customer_id` = ? LIMIT ?, ...",
                                "SELECT COUNT(*) FROM orders WHERE custo...",
                                true),
                        digest(
                                10,
                                "SELECT * FROM `orders` WHERE `customer_id` IN (...)",
                                "SELECT * FROM orders WHERE customer_id IN (4711)",
                                true),
                        digest(
                                25,
                                "SELECT * FROM `customers` WHERE `email` = ?",
                                "SELECT * FROM customers WHERE email = 'secret'",
                                true),
                        digest(
                                15,
                                "SELECT * FROM `orders` WHERE `total` > ?",
                                "SELECT * FROM orders WHERE total > 4711",
                                true),
                        digest(7, "UPDATE `products` SET `title` = ?", "UPDATE products SET title = 'secret...", false),
                        digest(2, "CALL `tidy` ( )", "CALL tidy()", true),
                        digest(999, "COMMIT", "COMMIT", true),
                        digest(999, "SELECT ?", "SELECT 1", true)));

        assertThat(SuggestionYaml.of(suggestion))
                .contains(
                        "60% of the workload would stay on one shard",
                        "Another 25%",
                        "Left out are 9 ",
                        "SELECT * FROM orders WHERE total > ?",
                        "products stays in home")
                .doesNotContain("4711", "secret", "schema alone");
    }

    private static Digest digest(long runs, String text, String sample, boolean whole) {
        return new Digest(text, sample, whole, runs, runs, 0, 1);
    }

    @Test
    void withoutDigestsItSaysSoAndWhatAMissingKeyCosts() {
        List<String> tables = Stream.concat(SHOP.stream(), Stream.of("order_lines 9000: id order_id>orders"))
                .toList();
        assertThat(SuggestionYaml.of(suggest(SketchedSchema.of(tables, true, true), List.of()))
                        .replaceAll("\n *#", ""))
                .contains("by the schema alone", "commits on two shards", "add customer_id to order_lines");
    }

    @Test
    void anyNameLoadsAsItself() {
        for (String name : List.of(
                "null",
                "a: b # c",
                "it's \"x\"",
                "a,b",
                "`a`",
                " a",
                "${HOME}",
                "a\nb: {type: broadcast}",
                "a\u2028b\\",
                "größe",
                "1e3",
                "a.b")) {
            Suggestion.Choice choice =
                    new Suggestion.Choice(name, "sharded", name, List.of(name), 1, 1, List.of(name), name);
            String yaml = SuggestionYaml.of(new Suggestion(name, name, List.of(choice), null, List.of(name)));
            assertThat(SettingsLoader.parse(
                                    yaml + "  database: app\n  username: u\n  replica-sets: {one: {servers: [db]}}")
                            .tables())
                    .as(yaml)
                    .isEqualTo(Map.of(name, new TableRule(name, false, List.of(name))));
        }
    }

    @Test
    void aThousandTablesInAChainAreAllPlaced() {
        List<String> tables = IntStream.range(0, 1000)
                .mapToObj(i -> "t%d 500000: id tenant_id before_id>t%d".formatted(i, Math.max(0, i - 1)))
                .toList();
        assertThat(suggest(SketchedSchema.of(tables, true, true), List.of()).tables())
                .extracting(Suggestion.Choice::shardKey)
                .containsOnly("tenant_id");
    }
}
