package io.shardrouter.spring;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsException;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.spring.PropertyTree.Property;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Reads {@link Settings} from Spring's environment. Spring's binder is not used: it drops characters from the names of
 * tables, orders a map by priority although the first replica set holds home, and would need a second validation.
 */
final class EnvironmentSettings {
    private static final String SOURCE = "shard-router's properties";

    private final ConfigurableEnvironment environment;
    private final List<Property> lowestFirst = new ArrayList<>();

    EnvironmentSettings(ConfigurableEnvironment environment) {
        this.environment = environment;
        List<PropertySource<?>> sources = new ArrayList<>();
        environment.getPropertySources().forEach(source -> flatten(source, sources));
        Collections.reverse(sources);
        sources.forEach(this::collect);
    }

    boolean isEmpty() {
        return lowestFirst.isEmpty();
    }

    /** Throws a {@link SettingsException} that says where each bad value was set. */
    Settings read() {
        PropertyTree tree = new PropertyTree(List.of());
        lowestFirst.forEach(
                property -> tree.add(property, property.source() instanceof SystemEnvironmentPropertySource));
        List<String> unresolved = new ArrayList<>();
        Map<String, Object> values = tree.toMap(property -> resolve(property, unresolved));
        if (!unresolved.isEmpty()) {
            throw new SettingsException(SOURCE, unresolved);
        }
        try {
            return SettingsLoader.fromMap(values);
        } catch (SettingsException e) {
            throw new SettingsException(
                    SOURCE,
                    e.problems().stream()
                            .map(problem -> withOrigin(problem, tree))
                            .toList());
        }
    }

    private static void flatten(PropertySource<?> source, List<PropertySource<?>> into) {
        if (source instanceof CompositePropertySource composite) {
            composite.getPropertySources().forEach(part -> flatten(part, into));
        } else {
            into.add(source);
        }
    }

    private void collect(PropertySource<?> source) {
        if (!(source instanceof EnumerablePropertySource<?> enumerable)) {
            return;
        }
        boolean variables = source instanceof SystemEnvironmentPropertySource;
        Stream<String> names = Arrays.stream(enumerable.getPropertyNames());
        // These have no order of their own, and which replica set comes first must not be left to chance.
        if (variables || source.getSource() instanceof Properties) {
            names = names.sorted();
        }
        names.forEach(name -> (variables ? PropertyNames.ofVariable(name) : PropertyNames.ofProperty(name))
                .ifPresent(path -> lowestFirst.add(new Property(path, name, source))));
    }

    private String resolve(Property property, List<String> problems) {
        try {
            return environment.resolveRequiredPlaceholders(property.text());
        } catch (IllegalArgumentException e) {
            // Spring's message quotes the value, which may be a password.
            String text = property.text();
            String placeholder = text.matches("\\$\\{[\\w.-]+}") ? text : "a placeholder in it";
            problems.add("%s: %s has no value. Set it, or write ${NAME:default}. (From %s)"
                    .formatted(property.name(), placeholder, property.origin()));
            return "";
        }
    }

    private static String withOrigin(String problem, PropertyTree tree) {
        return PropertyNames.ofProperty(problem.split(": ", 2)[0])
                .map(tree::originOf)
                .map(origin -> problem + " (From " + origin + ")")
                .orElse(problem);
    }
}
