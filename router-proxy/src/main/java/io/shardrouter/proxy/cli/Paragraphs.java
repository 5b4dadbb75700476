package io.shardrouter.proxy.cli;

/** Headings with indented sentences below them, for a terminal. A control character shows as a space. */
final class Paragraphs {
    private final StringBuilder text = new StringBuilder();
    private boolean lastHadBody;

    void add(String heading, String... body) {
        boolean apart = !text.isEmpty() && (lastHadBody || body.length > 0);
        text.append(apart ? "\n" : "").append(Printable.line(heading)).append('\n');
        for (String sentence : body) {
            text.append("   ").append(Printable.line(sentence)).append('\n');
        }
        lastHadBody = body.length > 0;
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
