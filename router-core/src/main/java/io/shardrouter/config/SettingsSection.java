package io.shardrouter.config;

import io.shardrouter.config.SettingNode.Entry;
import io.shardrouter.config.Settings.Secret;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One mapping of the settings. Reading a key is what makes it known, so no list of keys is kept anywhere. A bad value is
 * noted and its default returned, so that one pass finds every problem.
 */
final class SettingsSection {
    private static final int MAX_SHOWN = 80;
    /** Text that may be a URL or an account with its password, or a private key, put under the wrong key. */
    private static final Pattern SENSITIVE = Pattern.compile("(?i)@|pass|pwd|-----|\\p{Cntrl}");

    /** A comma in backticks belongs to its name. */
    private static final Pattern LIST_ITEM = Pattern.compile("(?=[^,\\s])(?:`[^`]*+`|[^,])++");

    /** Stands for the line of a mapping that a dotted key implies; only such a mapping may meet another of its name. */
    private static final int DOTTED = -1;

    private final Reading reading;
    private final String path;
    private final int line;
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final Set<String> known = new LinkedHashSet<>();
    private final Map<String, String> defaults = new LinkedHashMap<>();
    private final boolean malformed;

    /** What the sections of one document share. */
    private record Reading(
            @Nullable Placeholders placeholders, List<String> problems, List<SettingsSection> sections) {}

    private SettingsSection(Reading reading, String path, SettingNode node) {
        this.reading = reading;
        this.path = path;
        this.line = node.line();
        reading.sections().add(this);
        for (Entry entry : entriesOf(node, path)) {
            add(entries, nest(entry), Spelling::normalize, path);
        }
        malformed = !(node instanceof SettingNode.Keys || node instanceof SettingNode.Empty);
    }

    /** The section under {@code key} of a document whose other keys are someone else's. */
    static SettingsSection root(String key, List<Entry> document, @Nullable Placeholders placeholders) {
        Reading reading = new Reading(placeholders, new ArrayList<>(), new ArrayList<>());
        SettingsSection top = new SettingsSection(reading, "", new SettingNode.Keys(document, 0));
        reading.sections().clear();
        return top.section(key);
    }

    /** Every problem of the document. Call it last: a key that nothing has read by now is unknown. */
    List<String> problems() {
        List<String> all = new ArrayList<>();
        reading.sections().forEach(section -> section.describeUnknownKeys(all));
        all.addAll(reading.problems());
        return all;
    }

    /** The path of each value that was asked for anywhere in the document, with its default or the empty text. */
    Map<String, String> defaults() {
        Map<String, String> all = new LinkedHashMap<>();
        reading.sections()
                .forEach(section -> section.defaults.forEach((key, text) -> all.put(section.pathOf(key), text)));
        return all;
    }

    boolean has(String key) {
        return !isEmpty(node(key));
    }

    SettingsSection section(String key) {
        return new SettingsSection(reading, pathOf(key), node(key));
    }

    <T> T value(String key, String byDefault, Function<String, T> parser) {
        defaults.put(key, byDefault);
        T value = optional(key, parser);
        return value != null ? value : parser.apply(byDefault);
    }

    <T> @Nullable T optional(String key, Function<String, T> parser) {
        defaults.putIfAbsent(key, "");
        String text = text(node(key), pathOf(key), false);
        return text == null || text.isBlank()
                ? null
                : parse(text.strip(), parser, pathOf(key), node(key).line());
    }

    /** Gives null only after noting a problem. */
    <T> @Nullable T required(String key, String fix, Function<String, T> parser) {
        int before = reading.problems().size();
        T value = optional(key, parser);
        if (value == null && reading.problems().size() == before) {
            missing(key, fix);
        }
        return value;
    }

    /** Exactly as written, spaces included; empty if absent. */
    Secret secret(String key) {
        defaults.put(key, "");
        String text = text(node(key), pathOf(key), true);
        return new Secret(text == null ? "" : text);
    }

    /** Whether the key has a value, be it the empty text. */
    boolean isGiven(String key) {
        return !(node(key) instanceof SettingNode.Empty);
    }

    /** A mapping whose keys are the user's own names, which keep their case. */
    Map<String, SettingsSection> named(String key, UnaryOperator<String> nameParser) {
        Map<String, Entry> named = new LinkedHashMap<>();
        for (Entry entry : entriesOf(node(key), pathOf(key))) {
            Entry nested = entry.value() instanceof SettingNode.Keys ? entry : nest(entry);
            String name = parse(nested.key(), nameParser, pathOf(key), entry.line());
            if (name != null) {
                add(named, new Entry(name, nested.value(), entry.line()), UnaryOperator.identity(), pathOf(key));
            }
        }
        Map<String, SettingsSection> sections = new LinkedHashMap<>();
        named.forEach((name, entry) ->
                sections.put(name, new SettingsSection(reading, pathOf(key) + "." + name, entry.value())));
        return sections;
    }

    /** A list of mappings. An item that is plain text stands for the value of {@code shortKey}, if there is one. */
    List<SettingsSection> list(String key, @Nullable String shortKey) {
        SettingNode node = node(key);
        List<SettingNode> items =
                node instanceof SettingNode.Items list ? list.items() : isEmpty(node) ? List.of() : List.of(node);
        List<SettingsSection> sections = new ArrayList<>();
        for (SettingNode item : items) {
            SettingNode keys = shortKey != null && item instanceof SettingNode.Text
                    ? new SettingNode.Keys(List.of(new Entry(shortKey, item, item.line())), item.line())
                    : item;
            sections.add(new SettingsSection(reading, pathOf(key) + "[" + sections.size() + "]", keys));
        }
        return sections;
    }

    /** A list of plain values, or one text with commas between them. Null if it is not given, as opposed to empty. */
    <T> @Nullable List<T> values(String key, Function<String, T> parser) {
        defaults.put(key + "[]", "");
        if (!isGiven(key)) {
            return null;
        }
        SettingNode node = node(key);
        if (node instanceof SettingNode.Keys) {
            problem(key, "it takes a list. Write it as [one, another].");
            return null;
        }
        List<T> values = new ArrayList<>();
        for (SettingNode item : node instanceof SettingNode.Items list ? list.items() : List.of(node)) {
            String text = Objects.requireNonNullElse(text(item, pathOf(key), false), "");
            LIST_ITEM
                    .matcher(text)
                    .results()
                    .map(match -> parse(match.group().strip(), parser, pathOf(key), item.line()))
                    .filter(Objects::nonNull)
                    .forEach(values::add);
        }
        return List.copyOf(values);
    }

    /** Options for another library, spelt as given, with nested keys joined by dots. */
    Map<String, String> options(String key) {
        defaults.put(key + ".*", "");
        Map<String, String> options = new LinkedHashMap<>();
        collect(entriesOf(node(key), pathOf(key)), "", pathOf(key), options);
        return Collections.unmodifiableMap(options);
    }

    void missing(String key, String fix) {
        if (!malformed && !isMisspelt(key)) {
            report(pathOf(key), line, "it is missing. " + fix);
        }
    }

    void problem(String key, String message) {
        report(pathOf(key), node(key).line(), message);
    }

    private void collect(List<Entry> from, String prefix, String where, Map<String, String> options) {
        for (Entry entry : from) {
            String name = prefix + entry.key();
            if (entry.value() instanceof SettingNode.Keys nested) {
                collect(nested.entries(), name + ".", where, options);
                continue;
            }
            String text = text(entry.value(), where + "." + name, true);
            if (options.put(name, text == null ? "" : text) != null) {
                report(where + "." + name, entry.line(), "it is given twice. Keep one.");
            }
        }
    }

    private SettingNode node(String key) {
        known.add(key);
        Entry entry = entries.get(Spelling.normalize(key));
        return entry == null ? new SettingNode.Empty(line) : entry.value();
    }

    private static boolean isEmpty(SettingNode node) {
        return node instanceof SettingNode.Empty
                || (node instanceof SettingNode.Text text && text.value().isEmpty())
                || (node instanceof SettingNode.Items list && list.items().isEmpty())
                || (node instanceof SettingNode.Keys keys && keys.entries().isEmpty());
    }

    private List<Entry> entriesOf(SettingNode node, String where) {
        if (node instanceof SettingNode.Keys keys) {
            return keys.entries();
        }
        if (!isEmpty(node)) {
            String found = node instanceof SettingNode.Items ? "a list" : "a single value";
            report(where, node.line(), "it is " + found + ". Write keys under it, as {key: value, key: value}.");
        }
        return List.of();
    }

    /** Reads {@code reads.max-lag: 5s} as {@code reads: {max-lag: 5s}}, as Spring does. */
    private static Entry nest(Entry entry) {
        int dot = entry.key().indexOf('.');
        if (dot <= 0 || entry.value() instanceof SettingNode.Empty) {
            return entry;
        }
        Entry inner = new Entry(entry.key().substring(dot + 1), entry.value(), entry.line());
        return new Entry(entry.key().substring(0, dot), new SettingNode.Keys(List.of(inner), DOTTED), entry.line());
    }

    private void add(Map<String, Entry> to, Entry entry, UnaryOperator<String> identity, String where) {
        Entry earlier = to.putIfAbsent(identity.apply(entry.key()), entry);
        if (earlier == null) {
            return;
        }
        if (earlier.value() instanceof SettingNode.Keys first
                && entry.value() instanceof SettingNode.Keys second
                && (first.line() == DOTTED || second.line() == DOTTED)) {
            List<Entry> both = new ArrayList<>(first.entries());
            both.addAll(second.entries());
            SettingNode merged = new SettingNode.Keys(both, Math.max(first.line(), second.line()));
            to.put(identity.apply(entry.key()), new Entry(earlier.key(), merged, earlier.line()));
        } else {
            String first = earlier.line() > 0 ? ", first on line " + earlier.line() : "";
            report(join(where, entry.key()), entry.line(), "it is given twice" + first + ". Keep one.");
        }
    }

    private @Nullable String text(SettingNode node, String where, boolean secret) {
        if (node instanceof SettingNode.Empty) {
            return null;
        }
        if (!(node instanceof SettingNode.Text text)) {
            report(where, node.line(), "it takes a single value. Write one, in quotes if it starts with [ or {.");
            return null;
        }
        try {
            Placeholders placeholders = reading.placeholders();
            return placeholders == null ? text.value() : placeholders.resolve(text.value(), secret);
        } catch (IllegalArgumentException e) {
            report(where, node.line(), String.valueOf(e.getMessage()));
            return null;
        }
    }

    private <T> @Nullable T parse(String text, Function<String, T> parser, String where, int at) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            boolean shown =
                    text.length() <= MAX_SHOWN && !SENSITIVE.matcher(text).find();
            report(where, at, (shown ? "'" + text + "'" : "the value") + " is not valid. " + e.getMessage());
            return null;
        }
    }

    /** Whether an unknown key will be reported as a typo for {@code key}, which says more than that it is missing. */
    private boolean isMisspelt(String key) {
        return !entries.containsKey(Spelling.normalize(key))
                && unknown().stream()
                        .anyMatch(entry ->
                                Spelling.closest(entry.key(), List.of(key)).isPresent());
    }

    private List<Entry> unknown() {
        Map<String, Entry> unknown = new LinkedHashMap<>(entries);
        known.forEach(key -> unknown.remove(Spelling.normalize(key)));
        return List.copyOf(unknown.values());
    }

    private void describeUnknownKeys(List<String> problems) {
        for (Entry entry : unknown()) {
            Optional<String> meant = Spelling.closest(entry.key(), known);
            // Between braces, password:abc and the end of "password: a,bc" are keys without a value.
            if (entry.value() instanceof SettingNode.Empty
                    && (meant.isEmpty() || entry.key().contains(":"))) {
                String fix = "Put a space after each colon, and quotes around a value with a comma. " + listKeys();
                problems.add(describe(path, entry.line(), "it has an unknown key without a value. " + fix));
                continue;
            }
            String fix = meant.map(key -> "Did you mean " + key + "?")
                    .or(() -> elsewhere(entry.key()))
                    .orElseGet(this::listKeys);
            String key = entry.key().length() > MAX_SHOWN ? entry.key().substring(0, MAX_SHOWN) : entry.key();
            problems.add(describe(pathOf(key), entry.line(), "there is no such setting. " + fix));
        }
    }

    private Optional<String> elsewhere(String key) {
        String wanted = Spelling.normalize(key);
        return reading.sections().stream()
                .limit(1000)
                .filter(other -> other.known.stream().map(Spelling::normalize).anyMatch(wanted::equals))
                .findFirst()
                .map(other -> "Does it belong under " + other.path + "? Check its indentation. " + listKeys());
    }

    private String listKeys() {
        return "The keys here are " + String.join(", ", known) + ".";
    }

    private String pathOf(String key) {
        return join(path, key);
    }

    private static String join(String path, String key) {
        return path.isEmpty() ? key : path + "." + key;
    }

    private void report(String where, int at, String message) {
        reading.problems().add(describe(where, at, message));
    }

    private static String describe(String where, int at, String message) {
        return where + (at > 0 ? " (line " + at + ")" : "") + ": " + message;
    }
}
