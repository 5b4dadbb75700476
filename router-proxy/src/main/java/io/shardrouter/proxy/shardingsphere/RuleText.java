package io.shardrouter.proxy.shardingsphere;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.shardingsphere.infra.url.core.arg.URLArgumentLineRender;
import org.apache.shardingsphere.infra.url.core.arg.URLArgumentPlaceholderType;
import org.apache.shardingsphere.infra.util.yaml.YamlEngine;
import org.apache.shardingsphere.infra.yaml.config.pojo.YamlRootConfiguration;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** Hands ShardingSphere the parts of a file that say where rows lie. For the other parts we do not ship its classes. */
final class RuleText {
    private static final long LONGEST = 3_000_000;
    private static final Set<String> KEYS = Set.of("dataSources", "rules");
    private static final Set<String> PLACING = Set.of("!SHARDING", "!BROADCAST", "!READWRITE_SPLITTING");

    /** Single tables are found in the databases themselves. */
    private static final Set<String> IRRELEVANT = Set.of(
            "!SINGLE",
            "!AUTHORITY",
            "!TRANSACTION",
            "!SQL_PARSER",
            "!SQL_TRANSLATOR",
            "!SQL_FEDERATION",
            "!GLOBAL_CLOCK",
            "!LOGGING");

    private static final Pattern UNKNOWN_KEY = Pattern.compile("Unable to find property '([\\w-]+)'");

    private RuleText() {}

    static YamlRootConfiguration parse(Path file) {
        StringWriter relevant = new StringWriter();
        new Yaml().serialize(relevantPart(compose(read(file))), relevant);
        try {
            return YamlEngine.unmarshal(relevant.toString(), YamlRootConfiguration.class);
        } catch (YAMLException | IllegalArgumentException e) {
            Matcher key = UNKNOWN_KEY.matcher(String.valueOf(e.getMessage()));
            throw new BadRules((key.find()
                            ? "ShardingSphere knows no key " + key.group(1) + " there."
                            : "ShardingSphere cannot read it.")
                    + " Write it in the format of version 5.5.2.");
        }
    }

    private static String read(Path file) {
        try {
            if (Files.size(file) > LONGEST) {
                throw new BadRules("It is larger than 3 MB. Give the YAML file with dataSources and rules.");
            }
            List<String> lines = Files.readAllLines(file);
            return new String(URLArgumentLineRender.render(lines, URLArgumentPlaceholderType.ENVIRONMENT), UTF_8);
        } catch (IOException e) {
            throw new BadRules("It cannot be read (%s). Check its name, its permissions, and that it is UTF-8."
                    .formatted(e.getClass().getSimpleName()));
        }
    }

    private static MappingNode compose(String text) {
        try {
            if (new Yaml().compose(new StringReader(text)) instanceof MappingNode root) {
                return root;
            }
            throw new BadRules("It has no dataSources. Give the YAML file with dataSources and rules.");
        } catch (YAMLException e) {
            String where = e instanceof MarkedYAMLException marked && marked.getProblemMark() != null
                    ? " at line " + (marked.getProblemMark().getLine() + 1)
                    : "";
            throw new BadRules("It is not valid YAML" + where + ". Correct it.");
        }
    }

    private static MappingNode relevantPart(MappingNode root) {
        root.getValue().removeIf(entry -> !KEYS.contains(keyOf(entry)));
        for (NodeTuple entry : root.getValue()) {
            if (keyOf(entry).equals("rules") && entry.getValueNode() instanceof SequenceNode rules) {
                rules.getValue().removeIf(rule -> IRRELEVANT.contains(tagOf(rule)));
                List<String> others = rules.getValue().stream()
                        .map(RuleText::tagOf)
                        .filter(tag -> !PLACING.contains(tag))
                        .toList();
                if (!others.isEmpty()) {
                    throw new BadRules(
                            ("The router has nothing like the rules %s, so clients would see rows as they are"
                                            + " stored. If that is right, import from a copy of the file without them.")
                                    .formatted(String.join(", ", others)));
                }
            }
        }
        return root;
    }

    private static String keyOf(NodeTuple entry) {
        return entry.getKeyNode() instanceof ScalarNode key ? key.getValue() : "";
    }

    private static String tagOf(Node node) {
        return node.getTag().getValue();
    }
}
