package io.shardrouter.workflow.importing;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What an import keeps among its job's values. The names are stored. */
record ImportValues(Map<String, String> all) {
    /** While the source's fence is being replaced by guards: its time when that began. */
    static final String UNGUARDED_SINCE = "unguarded since";

    private static final String ORIGIN = "origin";
    private static final String RULE = "rule ";
    private static final String STAGED_EPOCH = "staged epoch";
    private static final String DIGEST = "digest";
    private static final String USERNAME = "username";
    private static final String SKIPPED = "skipped";
    private static final String FIRST_TABLE = "first table";
    private static final String FENCE = "fence ";

    static ImportValues read(JobDatabase target, long job) throws SQLException {
        return new ImportValues(target.storePatiently(store -> store.values(job)));
    }

    static Map<String, String> ofStaging(long epoch, ImportSurvey survey, ImportRequest request) {
        return Map.of(
                STAGED_EPOCH,
                Long.toString(epoch),
                DIGEST,
                survey.digest(),
                USERNAME,
                request.login().username());
    }

    /** What other commands need to know of the import. Every runner stores it, since earlier versions did not. */
    static Map<String, String> ofSource(ImportSurvey survey, ImportRequest request) {
        Map<String, String> values = new HashMap<>();
        values.put(ORIGIN, request.isOneToOne() ? words(request.origins().get(0)) : "");
        survey.rules()
                .forEach((table, rule) -> values.put(
                        RULE + table, rule.uniquePerShard() + " " + Objects.requireNonNullElse(rule.shardKey(), "")));
        return values;
    }

    /** Null unless the import is {@linkplain ImportRequest#isOneToOne one to one}. */
    @Nullable
    Origin origin() {
        String words = all.get(ORIGIN);
        if (words == null) {
            return fenced().size() == 1 ? fenced().get(0) : null;
        }
        return words.isEmpty() ? null : origin(words);
    }

    /** By table, without their global indexes. */
    Map<String, TableRule> rules() {
        Map<String, TableRule> rules = new HashMap<>();
        all.forEach((name, value) -> {
            if (name.startsWith(RULE)) {
                String[] words = value.split(" ", 2);
                rules.put(
                        name.substring(RULE.length()),
                        new TableRule(words[1].isEmpty() ? null : words[1], Boolean.parseBoolean(words[0])));
            }
        });
        return rules;
    }

    @Nullable
    String unguardedSince() {
        return all.get(UNGUARDED_SINCE);
    }

    boolean skips(Origin origin, String table) {
        String list = skipped().replaceAll("^\\[|]$", ", ");
        return list.contains(", " + table + ", ") || list.contains(", " + origin.schema() + "." + table + ", ");
    }

    static Map<String, String> ofDecision(ImportSurvey survey, ImportRequest request) {
        return Map.of(
                SKIPPED,
                request.skippedText(),
                FIRST_TABLE,
                survey.tables.get(0).name());
    }

    /** The name of the value that says that the import may have made this origin read-only. */
    static String fence(Origin origin) {
        return FENCE + words(origin);
    }

    private static String words(Origin origin) {
        return origin.server().host() + " " + origin.server().port() + " " + origin.schema();
    }

    private static Origin origin(String text) {
        String[] words = text.split(" ", 3);
        return new Origin(new Server(words[0], Integer.parseInt(words[1]), null), words[2]);
    }

    List<Origin> fenced() {
        return all.keySet().stream()
                .filter(name -> name.startsWith(FENCE))
                .sorted()
                .map(name -> origin(name.substring(FENCE.length())))
                .toList();
    }

    /** That of the runner whose staging schemas count; 0 until one has made them all. */
    long stagedEpoch() {
        return Long.parseLong(all.getOrDefault(STAGED_EPOCH, "0"));
    }

    void requireAsStaged(ImportSurvey survey, long job) throws SQLException {
        if (!survey.digest().equals(all.get(DIGEST))) {
            throw JobErrors.failure(
                    ("The source's tables, their rules or the skipped ones are not as when the import began."
                                    + " Change them back, or run shard-router cancel %s and import again.")
                            .formatted(job));
        }
    }

    String username() {
        return all.getOrDefault(USERNAME, "");
    }

    String skipped() {
        return all.getOrDefault(SKIPPED, "");
    }

    /** By it one can tell later whether the imported tables are still there. */
    String firstTable() {
        return all.getOrDefault(FIRST_TABLE, "");
    }
}
