package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.operate.decide.Words;
import java.util.List;

/** A {@link Suggestion} as settings, with all else in comments. */
public final class SuggestionYaml {
    private static final int WIDTH = 110;
    private static final String RULE_INDENT = "    ";

    private final StringBuilder yaml = new StringBuilder();

    private SuggestionYaml() {}

    public static String of(Suggestion suggestion) {
        SuggestionYaml writer = new SuggestionYaml();
        writer.summary(suggestion);
        writer.tables(suggestion.tables());
        return writer.yaml.toString();
    }

    private void summary(Suggestion suggestion) {
        comment(
                "",
                "Table settings for " + suggestion.database() + "."
                        + (suggestion.mainKey() == null
                                ? ""
                                : " Most of its data hangs on " + suggestion.mainKey() + "."));
        Suggestion.Forecast forecast = suggestion.workload();
        if (forecast == null) {
            comment(
                    "",
                    "There are no statement digests to go by, so this goes by the schema alone. Run the application, and then this again.");
        } else {
            forecast(forecast);
        }
        for (String note : suggestion.notes()) {
            comment("", "");
            comment("", "Note: " + note);
        }
    }

    private void forecast(Suggestion.Forecast forecast) {
        comment(
                "",
                "%s of the workload would stay on one shard, or in home: %s by time, of %d statements."
                        .formatted(
                                percent(forecast.oneShard()),
                                percent(forecast.oneShardTime()),
                                forecast.statements() - forecast.notUnderstood()));
        if (forecast.withKeys() > 0) {
            comment(
                    "",
                    "That includes %s that write one shard's rows, and keep a unique or foreign key on another."
                            .formatted(percent(forecast.withKeys())));
        }
        if (forecast.byLookup() > 0) {
            comment(
                    "",
                    "Another %s would find their one shard through a global index."
                            .formatted(percent(forecast.byLookup())));
        }
        if (forecast.notUnderstood() > 0) {
            comment(
                    "",
                    ("Left out are %d statements that call procedures, that the router cannot parse, or that MySQL has cut short"
                                    + " (see performance_schema_max_sql_text_length).")
                            .formatted(forecast.notUnderstood()));
        }
        if (!forecast.heaviest().isEmpty()) {
            comment("", "");
            comment("", "The heaviest statements that would not stay on one shard:");
        }
        for (Suggestion.Heavy heavy : forecast.heaviest()) {
            yaml.append(RulesYaml.comment(
                    "",
                    "  %s of the time, %d runs; %s:"
                            .formatted(percent(heavy.timeShare()), heavy.runs(), heavy.reach())));
            yaml.append(RulesYaml.comment("", "    " + heavy.statement()));
        }
    }

    /** Never all or nothing by rounding. */
    private static String percent(double share) {
        return share > 0.99 && share < 1 ? "99%" : share > 0 && share < 0.01 ? "under 1%" : Words.percent(share);
    }

    private void tables(List<Suggestion.Choice> tables) {
        yaml.append(RulesYaml.heading(tables.stream().anyMatch(table -> table.rule() != null)));
        for (String placement : List.of("sharded", "broadcast", "home")) {
            tables.stream().filter(table -> table.placement().equals(placement)).forEach(this::table);
        }
    }

    private void table(Suggestion.Choice table) {
        TableRule rule = table.rule();
        String size =
                "About %d row%s, %s. ".formatted(table.rows(), table.rows() == 1 ? "" : "s", Words.size(table.bytes()));
        comment(
                RULE_INDENT,
                (rule == null ? table.name() + " stays in home. " : "") + size + String.join(" ", table.reasons()));
        if (table.skew() != null) {
            comment(RULE_INDENT, "Skewed key: " + table.skew());
        }
        if (rule != null) {
            yaml.append(RulesYaml.line(table.name(), rule));
        }
    }

    private void comment(String indent, String text) {
        StringBuilder line = new StringBuilder();
        for (String word : text.split(" ", -1)) {
            if (!line.isEmpty() && indent.length() + line.length() + word.length() > WIDTH) {
                yaml.append(RulesYaml.comment(indent, line.toString()));
                line.setLength(0);
            }
            line.append(word).append(' ');
        }
        yaml.append(RulesYaml.comment(indent, line.toString()));
    }
}
