package io.shardrouter.config;

import java.util.List;

/** Settings that cannot be used. The message lists every problem with its key and its fix, and holds no password. */
public final class SettingsException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_SHOWN = 50;

    private final List<String> problems;

    /** Reports problems of {@code source}, which is a file's name or says where else the settings came from. */
    public SettingsException(String source, List<String> problems) {
        super(describe(source, problems));
        this.problems = List.copyOf(problems);
    }

    /** One entry for each thing to fix. */
    public List<String> problems() {
        return problems;
    }

    private static String describe(String source, List<String> problems) {
        if (problems.size() == 1) {
            return source + ": " + problems.get(0);
        }
        StringBuilder text = new StringBuilder(source + ": " + problems.size() + " problems");
        problems.stream()
                .limit(MAX_SHOWN)
                .forEach(problem -> text.append("\n  - ").append(problem));
        if (problems.size() > MAX_SHOWN) {
            text.append("\n  and ").append(problems.size() - MAX_SHOWN).append(" more");
        }
        return text.toString();
    }
}
