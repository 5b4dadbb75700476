package io.shardrouter.spring;

import io.shardrouter.config.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.core.env.PropertySource;

/** Flat properties as nested maps and lists. Add them from the lowest priority to the highest. */
final class PropertyTree {
    private final List<String> path;
    private final Map<String, PropertyTree> children = new LinkedHashMap<>();
    private @Nullable Property value;
    /** The last property that reached this node or went through it. */
    private @Nullable Property latest;

    /** One property, with its placeholders still in it. */
    record Property(List<String> path, String name, PropertySource<?> source) {

        String text() {
            Object value = source.getProperty(name);
            return value == null || (value instanceof Map<?, ?> map && map.isEmpty()) ? "" : value.toString();
        }

        String origin() {
            Origin origin = OriginLookup.getOrigin(source, name);
            return origin != null ? origin.toString() : source.getName();
        }
    }

    PropertyTree(List<String> path) {
        this.path = path;
    }

    /** With {@code anySpelling}, a table's or a replica set's name takes the spelling that it already has. */
    void add(Property property, boolean anySpelling) {
        boolean overrides = latest != null && !latest.source().equals(property.source());
        latest = property;
        if (property.path().size() == path.size()) {
            // A key with nothing under it is a property too, which only empties a list.
            if (overrides && (isList() || !property.text().isEmpty())) {
                children.clear();
            }
            value = property;
            return;
        }
        String step = property.path().get(path.size());
        if (overrides) {
            value = null;
            if (isList()) {
                children.clear();
            }
        }
        children.computeIfAbsent(
                        identity(step, anySpelling),
                        any -> new PropertyTree(property.path().subList(0, path.size() + 1)))
                .add(property, anySpelling);
    }

    Map<String, Object> toMap(Function<Property, String> resolver) {
        Map<String, Object> map = new LinkedHashMap<>();
        children.values().forEach(child -> map.put(child.step(), child.toValue(resolver)));
        return map;
    }

    /** Where the value at that path, or else the nearest thing above it, was last set. */
    @Nullable
    String originOf(List<String> wanted) {
        PropertyTree child = wanted.size() > path.size() ? children.get(identity(wanted.get(path.size()), true)) : null;
        if (child != null) {
            return child.originOf(wanted);
        }
        return latest == null || path.isEmpty() ? null : latest.origin();
    }

    private Object toValue(Function<Property, String> resolver) {
        String text = value == null ? "" : resolver.apply(value);
        if (!text.isEmpty() && path.size() == 3 && PropertyNames.isSame(step(), "servers")) {
            return Arrays.asList(text.split(","));
        }
        if (!text.isEmpty() || children.isEmpty()) {
            return text;
        }
        if (!isList()) {
            return toMap(resolver);
        }
        // A gap ends the list with an empty item, which validation names.
        List<Object> items = new ArrayList<>();
        while (items.size() < children.size()) {
            PropertyTree item = children.get("[" + items.size() + "]");
            if (item == null) {
                items.add(Map.of());
                break;
            }
            items.add(item.toValue(resolver));
        }
        return items;
    }

    private String identity(String step, boolean anySpelling) {
        if (!PropertyNames.holdsNames(path)) {
            return Spelling.normalize(step);
        }
        return !anySpelling || children.containsKey(step)
                ? step
                : children.keySet().stream()
                        .filter(name -> PropertyNames.isSame(name, step))
                        .findFirst()
                        .orElse(step);
    }

    private boolean isList() {
        return !children.isEmpty() && children.keySet().stream().allMatch(step -> step.startsWith("["));
    }

    private String step() {
        return path.get(path.size() - 1);
    }
}
