package io.shardrouter.plan.view;

import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Node;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/** Changes to a text, by the places of its tokens, so that they fit every statement with its fingerprint. */
final class Edits {
    private final List<Consumer<Splicer>> all = new ArrayList<>();
    private final BitSet touched = new BitSet();
    private long characters;

    void replace(Node node, String text) {
        replace(node.first(), node.last(), text);
    }

    void replace(int first, int last, String text) {
        add(first, text, splicer -> splicer.replace(first, last, text));
    }

    void before(int token, String text) {
        add(token, text, splicer -> splicer.insertBefore(token, text));
    }

    /** Several after one token keep their order. */
    void after(int token, String text) {
        add(token, text, splicer -> splicer.insertAfter(token, text));
    }

    private void add(int token, String text, Consumer<Splicer> edit) {
        characters += text.length();
        Openings.requireSmall(characters);
        touched.set(token);
        all.add(edit);
    }

    boolean touch(Node node) {
        int next = touched.nextSetBit(node.first());
        return next >= 0 && next <= node.last();
    }

    long bytes() {
        return Character.BYTES * characters + 64L * all.size();
    }

    Splicer on(Tokens tokens) {
        Splicer splicer = tokens.splicer();
        all.forEach(edit -> edit.accept(splicer));
        return splicer;
    }
}
