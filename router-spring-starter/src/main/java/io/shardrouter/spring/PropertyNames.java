package io.shardrouter.spring;

import io.shardrouter.config.SettingKeys;
import io.shardrouter.config.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Splits the names of Spring's properties into paths under {@code shard-router}. A list's index is a step like {@code [0]}. */
final class PropertyNames {
    static final String ROOT = "shard-router";

    private static final Pattern STEP = Pattern.compile("\\[(\\d{1,4})]|\\[([^]]*)]|([^.\\[]+)");
    private static final List<Variable> VARIABLES = Stream.concat(
                    SettingKeys.withDefaults().keySet().stream(),
                    Stream.of("replica-sets.*.servers", "replica-sets.*.servers[]", "tables.*.global-indexes"))
            .map(Variable::of)
            .toList();

    private PropertyNames() {}

    /** Empty for a property that is someone else's. */
    static Optional<List<String>> ofProperty(String name) {
        List<String> steps = STEP.matcher(name)
                .results()
                .map(step -> step.group(2) != null ? step.group(2) : step.group())
                .toList();
        return steps.size() > 1 && isSame(steps.get(0), ROOT)
                ? Optional.of(steps.subList(1, steps.size()))
                : Optional.empty();
    }

    /** Underscores may part steps or words, so a variable is matched against the keys that exist. */
    static Optional<List<String>> ofVariable(String name) {
        return VARIABLES.stream()
                .flatMap(variable -> variable.match(name).stream())
                .findFirst()
                .or(() -> ofProperty(name));
    }

    /** Whether the step after {@code parent} is a name of the user's, whose spelling counts. */
    static boolean holdsNames(List<String> parent) {
        return parent.size() == 1 && (isSame(parent.get(0), "tables") || isSame(parent.get(0), "replica-sets"));
    }

    static boolean isSame(String step, String other) {
        return Spelling.normalize(step).equals(Spelling.normalize(other));
    }

    /** How one key is spelt as an environment variable. */
    private record Variable(List<String> steps, Pattern pattern) {

        static Variable of(String key) {
            List<String> steps = Arrays.asList(key.replace("[]", ".[]").split("\\."));
            String pattern = steps.stream()
                    .map(step -> switch (step) {
                        case "*" -> "(.+?)";
                        case "[]" -> "(\\d{1,4})";
                        default -> step.replace("-", "_?");
                    })
                    .collect(Collectors.joining("_", "shard_?router_", "_?"));
            return new Variable(steps, Pattern.compile(pattern, Pattern.CASE_INSENSITIVE));
        }

        Optional<List<String>> match(String name) {
            Matcher matcher = pattern.matcher(name);
            if (!matcher.matches()) {
                return Optional.empty();
            }
            List<String> path = new ArrayList<>();
            int group = 1;
            for (String step : steps) {
                if (step.equals("[]")) {
                    path.add("[" + matcher.group(group++) + "]");
                } else if (step.equals("*")) {
                    String words = matcher.group(group++).toLowerCase(Locale.ROOT);
                    path.add(holdsNames(path) ? words : words.replace('_', '-'));
                } else {
                    path.add(step);
                }
            }
            return Optional.of(path);
        }
    }
}
