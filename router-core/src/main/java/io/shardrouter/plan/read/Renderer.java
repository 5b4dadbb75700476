package io.shardrouter.plan.read;

import io.shardrouter.plan.Rewrites;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import org.jspecify.annotations.Nullable;

/** Writes parts of the statement with its parameters as literals, and with some nodes in other words. */
final class Renderer {
    private final Reading reading;
    private final @Nullable String schemaSql;
    private final Rule rule;

    /** Gives the text that stands for a node, or null to keep the node. */
    interface Rule {
        @Nullable
        String replace(Node node, Renderer renderer);
    }

    private Renderer(Reading reading, @Nullable String schemaSql, Rule rule) {
        this.reading = reading;
        this.schemaSql = schemaSql;
        this.rule = rule;
    }

    /** For a {@link SqlTemplate}. */
    static Renderer forShards(Reading reading, Rule rule) {
        return new Renderer(reading, SqlTemplate.SCHEMA, rule);
    }

    static Renderer forWorkbench(Reading reading, Rule rule) {
        return new Renderer(reading, null, rule);
    }

    String of(Node node) {
        String replacement = replacement(node);
        return replacement != null ? replacement : range(node, node.first(), node.last());
    }

    /** Some of a node's tokens. The rule sees only the nodes below it. */
    String range(Node parent, int first, int last) {
        Splicer splicer =
                reading.analysis().rewrites().splicer(reading.bindings(), schemaSql, true, Rewrites.Labels.NONE);
        for (Node child : parent.children()) {
            Nodes.walk(child, node -> {
                String replacement = node.first() >= first && node.last() <= last ? replacement(node) : null;
                if (replacement != null) {
                    splicer.replace(node, replacement);
                }
                return replacement == null && node.first() <= last && node.last() >= first;
            });
        }
        return splicer.render(first, last);
    }

    private @Nullable String replacement(Node node) {
        String replacement = rule.replace(node, this);
        if (replacement != null) {
            return replacement;
        }
        if (node instanceof QueryBody.SelectItem item) {
            String label = reading.analysis().rewrites().label(item, reading.tokens());
            return label == null ? null : of(item.expr()) + " AS " + Quote.name(label);
        }
        return null;
    }
}
