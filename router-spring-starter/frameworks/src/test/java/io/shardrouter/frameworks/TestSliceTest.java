package io.shardrouter.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.spring.ShardRouterAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.context.annotation.ImportCandidates;

/** Slices such as {@code @DataJpaTest} take only the auto-configurations that are listed for their annotations. */
class TestSliceTest {
    @Test
    void theStarterIsListedForTheAnnotationThatEveryDatabaseSliceCarries() throws ClassNotFoundException {
        Class<?> annotation = Class.forName(
                SpringBootVersion.getVersion().startsWith("3.")
                        ? "org.springframework.boot.test.autoconfigure.jdbc.AutoConfigureTestDatabase"
                        : "org.springframework.boot.jdbc.test.autoconfigure.AutoConfigureTestDatabase");
        assertThat(ImportCandidates.load(annotation, null))
                .contains(
                        annotation.getPackageName() + ".TestDatabaseAutoConfiguration",
                        ShardRouterAutoConfiguration.class.getName());
    }
}
