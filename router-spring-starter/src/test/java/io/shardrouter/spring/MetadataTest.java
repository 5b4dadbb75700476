package io.shardrouter.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.SettingKeys;
import java.io.InputStream;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.Yaml;

class MetadataTest {
    private static final Pattern CONTAINER = Pattern.compile("java\\.util\\.(Map|List)<(?:.*,)?(.*)>");

    @Test
    void idesKnowEveryKeyWithItsDefault() throws Exception {
        Map<String, String> keys = new HashMap<>();
        for (Map<String, Object> property : properties()) {
            assertThat(property).containsKey("description");
            String name = property.get("name").toString();
            if (name.startsWith("shard-router.")) {
                String key = name.substring("shard-router.".length());
                Matcher container = CONTAINER.matcher(property.get("type").toString());
                if (container.matches()) {
                    expand(
                            key + (container.group(1).equals("Map") ? ".*" : "[]"),
                            Class.forName(container.group(2)),
                            keys);
                } else {
                    Class.forName(property.get("type").toString());
                    keys.put(key, property.getOrDefault("defaultValue", "").toString());
                }
            }
        }
        assertThat(keys).isEqualTo(SettingKeys.withDefaults());
    }

    private static void expand(String key, Class<?> type, Map<String, String> keys) {
        if (!type.isRecord()) {
            keys.put(key, type == boolean.class ? "false" : "");
            return;
        }
        for (RecordComponent part : type.getRecordComponents()) {
            String name = key + "." + part.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
            if (part.getGenericType() instanceof ParameterizedType list) {
                expand(name + "[]", (Class<?>) list.getActualTypeArguments()[0], keys);
            } else {
                expand(name, part.getType(), keys);
            }
        }
    }

    /** Spring's own jars have files of the same name. */
    private static List<Map<String, Object>> properties() throws Exception {
        URL ours = PropertyShapes.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader starter = new URLClassLoader(new URL[] {ours}, null);
                InputStream json = starter.getResourceAsStream("META-INF/spring-configuration-metadata.json")) {
            Map<String, List<Map<String, Object>>> metadata = new Yaml().load(json);
            return metadata.get("properties");
        }
    }
}
