package io.shardrouter.proxy.frontend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs client programs, such as those that come with MySQL. */
final class Tools {
    private Tools() {}

    /** {@code tool} is {@code mysql} or one of its kin. */
    static String mysql(String tool, Target target, String input, String... options)
            throws IOException, InterruptedException {
        Path beside =
                MysqlInstallation.findOrInstall(System.err::println).mysqld().resolveSibling(tool);
        List<String> command = new ArrayList<>(List.of(
                Files.exists(beside) ? beside.toString() : tool,
                "--no-defaults",
                "--host=127.0.0.1",
                "--port=" + target.port,
                "--user=" + target.user,
                "--default-character-set=utf8mb4"));
        command.addAll(List.of(options));
        if (!command.contains(target.database)) {
            command.add(target.database);
        }
        return run(command, target, input);
    }

    /** Gives the output, a character for each byte. The program must succeed without a word on standard error. */
    static String run(List<String> command, Target target, String input) throws IOException, InterruptedException {
        Path in = Files.writeString(Files.createTempFile("tool", ".in"), input, ISO_8859_1);
        Path out = Files.createTempFile("tool", ".out");
        Path errors = Files.createTempFile("tool", ".err");
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(in.toFile())
                .redirectOutput(out.toFile())
                .redirectError(errors.toFile());
        builder.environment()
                .putAll(Map.of(
                        "MYSQL_TCP_PORT",
                        Integer.toString(target.port),
                        "MYSQL_USER",
                        target.user,
                        "MYSQL_PWD",
                        target.password,
                        "MYSQL_DATABASE",
                        target.database));
        Process process = builder.start();
        try {
            assertThat(process.waitFor(5, TimeUnit.MINUTES))
                    .as("%s has ended", command)
                    .isTrue();
            assertThat(Files.readString(errors, ISO_8859_1))
                    .as("the errors of %s", command)
                    .isEmpty();
            assertThat(process.exitValue()).as("the exit code of %s", command).isZero();
            return Files.readString(out, ISO_8859_1);
        } finally {
            process.destroyForcibly();
            for (Path file : List.of(in, out, errors)) {
                Files.delete(file);
            }
        }
    }

    /** A login on loopback. */
    record Target(int port, String user, String password, String database) {
        static Target proxy(TestProxy proxy) {
            return new Target(
                    proxy.port(),
                    TestDatabase.USER,
                    TestDatabase.PASSWORD,
                    proxy.database().name());
        }

        static Target oracle(TestProxy proxy) {
            return new Target(
                    TestServers.oracle().port(), "root", "", proxy.database().name());
        }
    }
}
