package io.shardrouter.frameworks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.shop.ShopApplication;
import io.shardrouter.testing.TestDatabase;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Keeps the manual's example true. */
class ExampleShopTest {
    private static final Path DOCS = Path.of("../../../docs");

    @Test
    void printsWhatTheManualShows() throws IOException {
        PrintStream out = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        try (TestDatabase database = TestDatabase.create()) {
            System.setOut(new PrintStream(printed, true, UTF_8));
            ShopApplication.main(new String[] {
                "--spring.config.import=" + database.configFile().toUri(), "--logging.level.root=off"
            });
        } finally {
            System.setOut(out);
        }
        assertThat(manual()).contains("```text\n" + printed.toString(UTF_8) + "```");
    }

    @Test
    void hasTheSettingsThatTheManualShows() throws IOException {
        String settings = Files.readString(DOCS.resolve("shop/src/main/resources/application.yml"));
        assertThat(manual()).contains("```yaml\n" + settings.substring(0, settings.indexOf("\n\n")) + "\n```");
    }

    private static String manual() throws IOException {
        return Files.readString(DOCS.resolve("spring.md"));
    }
}
