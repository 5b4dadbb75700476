package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes table rules as the settings have them. Any name stays text. */
public final class RulesYaml {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}\\uFFFE\\uFFFF]");

    private RulesYaml() {}

    /** What stands before the rules. */
    public static String heading(boolean anyRules) {
        return "shard-router:\n  tables:" + (anyRules ? "\n" : " {}\n");
    }

    public static String line(String table, TableRule rule) {
        String key = rule.shardKey();
        String keys = key == null
                ? "type: broadcast"
                : "shard-key: " + value(key) + (rule.uniquePerShard() ? ", unique-per-shard: true" : "")
                        + globalIndexes(rule);
        return "    %s: {%s}\n".formatted(scalar(table), keys);
    }

    /** One line, whatever the text holds. */
    static String comment(String indent, String text) {
        return (indent + "# " + UNPRINTABLE.matcher(text).replaceAll(" ")).stripTrailing() + "\n";
    }

    private static String globalIndexes(TableRule rule) {
        List<String> names = rule.globalIndexes();
        return names == null || names.isEmpty()
                ? ""
                : names.stream().map(RulesYaml::value).collect(Collectors.joining(", ", ", global-indexes: [", "]"));
    }

    /** Placeholders are replaced in values, though not in keys. */
    private static String value(String name) {
        return scalar(name.replace("${", "\\${"));
    }

    private static String scalar(String name) {
        if (name.matches("[A-Za-z_]\\w*") && !name.matches("(?i)null|true|false|yes|no|on|off")) {
            return name;
        }
        boolean needsBackticks = name.contains(",") || name.startsWith("`") || !name.equals(name.strip());
        String text = needsBackticks ? Quote.name(name) : name;
        if (!UNPRINTABLE.matcher(text).find()) {
            return "'" + text.replace("'", "''") + "'";
        }
        return '"'
                + UNPRINTABLE
                        .matcher(text.replace("\\", "\\\\").replace("\"", "\\\""))
                        .replaceAll(found ->
                                "\\\\u%04x".formatted((int) found.group().charAt(0)))
                + '"';
    }
}
