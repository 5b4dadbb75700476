package io.shardrouter.proxy.shardingsphere;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.config.Settings.Tls;
import io.shardrouter.reshard.importing.ImportRequest.Merge;
import io.shardrouter.reshard.importing.ImportRequest.Node;
import io.shardrouter.reshard.importing.Login;
import io.shardrouter.reshard.importing.Origin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.shardingsphere.broadcast.yaml.config.YamlBroadcastRuleConfiguration;
import org.apache.shardingsphere.infra.algorithm.core.yaml.YamlAlgorithmConfiguration;
import org.apache.shardingsphere.infra.expr.core.InlineExpressionParserFactory;
import org.apache.shardingsphere.infra.yaml.config.pojo.YamlRootConfiguration;
import org.apache.shardingsphere.readwritesplitting.yaml.config.YamlReadwriteSplittingRuleConfiguration;
import org.apache.shardingsphere.sharding.yaml.config.YamlShardingRuleConfiguration;
import org.apache.shardingsphere.sharding.yaml.config.rule.YamlShardingAutoTableRuleConfiguration;
import org.apache.shardingsphere.sharding.yaml.config.rule.YamlTableRuleConfiguration;
import org.apache.shardingsphere.sharding.yaml.config.strategy.keygen.YamlKeyGenerateStrategyConfiguration;
import org.apache.shardingsphere.sharding.yaml.config.strategy.sharding.YamlShardingStrategyConfiguration;
import org.jspecify.annotations.Nullable;

/** Where a ShardingSphere deployment keeps its rows. Whatever is wrong with the file throws {@link BadRules}. */
public final class RuleFile {
    private static final int MOST_NODES = 10_000;

    /** Those that take writes, by their own names and by those of their read-write groups. */
    private final Map<String, DataSource> sources = new LinkedHashMap<>();

    private final Map<String, Merge> merges = new TreeMap<>();
    private final Map<Node, String> owners = new HashMap<>();

    public RuleFile(Path file) {
        YamlRootConfiguration root = RuleText.parse(file);
        Map<String, Map<String, Object>> declared =
                new LinkedHashMap<>(Objects.requireNonNullElse(root.getDataSources(), Map.of()));
        if (declared.isEmpty()) {
            throw new BadRules("It has no dataSources. Give the YAML file with dataSources and rules.");
        }
        Collection<?> rules = Objects.requireNonNullElse(root.getRules(), List.of());
        Map<String, String> writers = new LinkedHashMap<>();
        all(rules, YamlReadwriteSplittingRuleConfiguration.class).forEach(rule -> addGroups(rule, declared, writers));
        declared.forEach((name, keys) ->
                sources.put(name, DataSource.of(name, Objects.requireNonNullElse(keys, Map.of()))));
        writers.forEach((group, writer) -> sources.put(group, source(writer)));
        all(rules, YamlShardingRuleConfiguration.class).forEach(this::addSharded);
        all(rules, YamlBroadcastRuleConfiguration.class)
                .flatMap(rule -> rule.getTables().stream())
                .forEach(table -> add(table, new Merge(everywhere(table), true, new TableRule(null, false), null)));
    }

    public List<Origin> origins() {
        return sources.values().stream().map(DataSource::origin).distinct().toList();
    }

    /** By the names that the application uses. */
    public Map<String, Merge> merges() {
        return merges;
    }

    /** The account that all data sources share. */
    public Login login(Tls tls) {
        List<Login> logins = sources.values().stream()
                .map(source -> new Login(source.username(), source.password(), tls))
                .distinct()
                .toList();
        if (logins.size() > 1 || logins.get(0).username().isEmpty()) {
            throw new BadRules(
                    "Its data sources do not share a login. Create one account on them all, and name it with --user.");
        }
        return logins.get(0);
    }

    private static <T> Stream<T> all(Collection<?> rules, Class<T> type) {
        return rules.stream().filter(type::isInstance).map(type::cast);
    }

    /** Replicas are left out: they hold the same rows again. */
    private static void addGroups(
            YamlReadwriteSplittingRuleConfiguration rule, Map<String, ?> declared, Map<String, String> writers) {
        rule.getDataSourceGroups().forEach((name, group) -> {
            List<String> groups = expand(name);
            List<String> primaries = expand(Objects.toString(group.getWriteDataSourceName(), ""));
            if (groups.size() != primaries.size()) {
                throw new BadRules("The read-write group " + name + " needs one writeDataSourceName. Correct it.");
            }
            IntStream.range(0, groups.size()).forEach(i -> writers.put(groups.get(i), primaries.get(i)));
            Objects.requireNonNullElse(group.getReadDataSourceNames(), List.<String>of()).stream()
                    .flatMap(replicas -> expand(replicas).stream())
                    .filter(replica -> !primaries.contains(replica))
                    .forEach(declared::remove);
        });
    }

    private void addSharded(YamlShardingRuleConfiguration rule) {
        rule.getTables().forEach((name, given) -> {
            YamlTableRuleConfiguration table = Objects.requireNonNullElseGet(given, YamlTableRuleConfiguration::new);
            String expression = table.getActualDataNodes();
            // Rows that shared a database shared transactions, so its column comes first.
            String key = keyOf(
                    rule,
                    or(table.getDatabaseStrategy(), rule.getDefaultDatabaseStrategy()),
                    or(table.getTableStrategy(), rule.getDefaultTableStrategy()));
            List<Node> nodes = expression == null ? everywhere(name) : nodes(expression);
            addSharded(name, nodes, key, or(table.getKeyGenerateStrategy(), rule.getDefaultKeyGenerateStrategy()));
        });
        rule.getAutoTables().forEach((name, table) -> {
            List<Node> nodes = autoNodes(name, table, rule);
            String key = keyOf(rule, table.getShardingStrategy());
            addSharded(name, nodes, key, or(table.getKeyGenerateStrategy(), rule.getDefaultKeyGenerateStrategy()));
        });
    }

    private void addSharded(
            String name, List<Node> nodes, @Nullable String key, @Nullable YamlKeyGenerateStrategyConfiguration ids) {
        add(
                name,
                new Merge(
                        nodes,
                        false,
                        key == null ? null : new TableRule(key, false),
                        ids == null ? null : ids.getColumn()));
    }

    private void add(String name, Merge merge) {
        if (merges.put(name, merge) != null) {
            throw new BadRules("It has two rules for the table " + name + ". Remove one.");
        }
        for (Node node : merge.nodes()) {
            String other = owners.put(node, name);
            if (other != null) {
                throw new BadRules(
                        "The data node %s belongs to both %s and %s. Remove one.".formatted(node, other, name));
            }
        }
    }

    /** Null for hint strategies, which have no column. Of a complex strategy's columns the first is taken. */
    private static @Nullable String keyOf(
            YamlShardingRuleConfiguration rule, @Nullable YamlShardingStrategyConfiguration... strategies) {
        for (YamlShardingStrategyConfiguration strategy : strategies) {
            if (strategy != null && strategy.getStandard() != null) {
                return or(strategy.getStandard().getShardingColumn(), rule.getDefaultShardingColumn());
            }
            if (strategy != null
                    && strategy.getComplex() != null
                    && strategy.getComplex().getShardingColumns() != null) {
                return strategy.getComplex()
                        .getShardingColumns()
                        .split(",", -1)[0]
                        .strip();
            }
        }
        return null;
    }

    private List<Node> nodes(String expression) {
        List<Node> nodes = new ArrayList<>();
        for (String node : expand(expression)) {
            String[] parts = node.split("\\.", -1);
            if (parts.length != 2) {
                throw new BadRules("The data node " + node + " is not DATA_SOURCE.TABLE. Correct actualDataNodes.");
            }
            nodes.add(new Node(source(parts[0]).origin(), parts[1]));
        }
        return nodes.stream().distinct().toList();
    }

    /** ShardingSphere deals the numbered tables out to the data sources in turn. */
    private List<Node> autoNodes(
            String name, @Nullable YamlShardingAutoTableRuleConfiguration table, YamlShardingRuleConfiguration rule) {
        YamlShardingStrategyConfiguration strategy = table == null ? null : table.getShardingStrategy();
        YamlAlgorithmConfiguration algorithm = strategy == null || strategy.getStandard() == null
                ? null
                : rule.getShardingAlgorithms().get(strategy.getStandard().getShardingAlgorithmName());
        String count = algorithm == null || algorithm.getProps() == null
                ? ""
                : Objects.toString(algorithm.getProps().get("sharding-count"), "");
        if (table == null || table.getActualDataSources() == null || !count.matches("[1-9]\\d{0,3}")) {
            throw new BadRules(
                    ("The auto table %s needs actualDataSources and an algorithm with a sharding-count. Import from"
                                    + " a copy of the file that lists it under tables, with its actualDataNodes.")
                            .formatted(name));
        }
        List<String> dataSources = expand(table.getActualDataSources());
        return IntStream.range(0, Integer.parseInt(count))
                .mapToObj(i ->
                        new Node(source(dataSources.get(i % dataSources.size())).origin(), name + "_" + i))
                .toList();
    }

    private List<Node> everywhere(String table) {
        return origins().stream().map(origin -> new Node(origin, table)).toList();
    }

    private DataSource source(String name) {
        DataSource source = sources.get(name);
        if (source == null) {
            throw new BadRules("It names the data source " + name + ", which is not under dataSources. Add it.");
        }
        return source;
    }

    private static List<String> expand(String expression) {
        List<String> names;
        try {
            names = InlineExpressionParserFactory.newInstance(expression).splitAndEvaluate();
        } catch (RuntimeException e) {
            throw new BadRules("The expression %s cannot be evaluated: %s"
                    .formatted(
                            expression,
                            String.valueOf(e.getMessage()).lines().limit(2).toList()));
        }
        if (names.isEmpty() || names.size() > MOST_NODES) {
            throw new BadRules("The expression %s gives %d names. An import takes from 1 to %d."
                    .formatted(expression, names.size(), MOST_NODES));
        }
        return names;
    }

    private static <T> @Nullable T or(@Nullable T own, @Nullable T fallback) {
        return own != null ? own : fallback;
    }
}
