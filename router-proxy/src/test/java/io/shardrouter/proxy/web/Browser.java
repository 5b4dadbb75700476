package io.shardrouter.proxy.web;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.jr.ob.JSON;

/** Headless Chromium with one tab, driven over its DevTools protocol. It looks up no names. */
final class Browser implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
            + " --disable-background-networking --disable-component-update --disable-dev-shm-usage"
            + " --no-proxy-server --remote-debugging-port=0 --window-size=1200,900";

    private final BlockingQueue<String> messages = new LinkedBlockingQueue<>();
    private final Process process;
    private final WebSocket socket;
    private int lastId;

    Browser(Path profile) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(program()));
        command.addAll(List.of(FLAGS.split(" ")));
        command.add("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        command.add("--user-data-dir=" + profile);
        if (System.getProperty("user.name").equals("root")) {
            // Chromium refuses to start as root otherwise.
            command.add("--no-sandbox");
        }
        command.add("about:blank");
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("TMPDIR", profile.toString());
        process = builder.redirectErrorStream(true)
                .redirectOutput(profile.resolve("output.log").toFile())
                .start();
        try {
            socket = attach(profile.resolve("DevToolsActivePort"));
        } catch (IOException | InterruptedException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private static String program() {
        String given = System.getenv("SHARD_ROUTER_TEST_BROWSER");
        return given != null
                ? given
                : Stream.of(Objects.toString(System.getenv("PATH"), "").split(File.pathSeparator))
                        .flatMap(folder -> Stream.of("chromium", "chromium-browser", "google-chrome")
                                .map(name -> Path.of(folder, name)))
                        .filter(Files::isExecutable)
                        .findFirst()
                        .orElseThrow(() -> new IllegalStateException(
                                "Install chromium, or name a browser like it in SHARD_ROUTER_TEST_BROWSER."))
                        .toString();
    }

    private WebSocket attach(Path portFile) throws IOException, InterruptedException {
        await().atMost(PATIENCE)
                .until(() ->
                        Files.exists(portFile) && Files.readAllLines(portFile).size() > 1);
        String list = "http://127.0.0.1:" + Files.readAllLines(portFile).get(0) + "/json/list";
        List<String> tabs = await().atMost(PATIENCE).until(() -> tabs(list), found -> !found.isEmpty());
        StringBuilder message = new StringBuilder();
        WebSocket.Listener collector = new WebSocket.Listener() {
            @Override
            public @Nullable CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
                message.append(part);
                if (last) {
                    messages.add(message.toString());
                    message.setLength(0);
                }
                from.request(1);
                return null;
            }
        };
        return HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(URI.create(tabs.get(0)), collector)
                .join();
    }

    private static List<String> tabs(String list) throws IOException, InterruptedException {
        return JSON.std.listFrom(Http.get(list).body()).stream()
                .filter(target -> field(target, "type").equals("page"))
                .map(target -> field(target, "webSocketDebuggerUrl").toString())
                .toList();
    }

    void open(String url) throws InterruptedException {
        evaluate("window.previous = true");
        call("Page.navigate", Map.of("url", url));
        awaitTrue("!window.previous && document.readyState === 'complete'");
    }

    void resize(int width) throws InterruptedException {
        call(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
    }

    /** The value of a JavaScript expression, as text. */
    String evaluate(String expression) throws InterruptedException {
        Object answer = call("Runtime.evaluate", Map.of("expression", "String(" + expression + ")"));
        return field(field(answer, "result"), "value").toString();
    }

    void awaitTrue(String expression) {
        await(expression)
                .atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> evaluate(expression).equals("true"));
    }

    private Object call(String method, Map<String, Object> parameters) throws InterruptedException {
        Integer id = ++lastId;
        socket.sendText(JSON.std.asString(Map.of("id", id, "method", method, "params", parameters)), true)
                .join();
        while (true) {
            String text = messages.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            Map<String, Object> message = JSON.std.mapFrom(Objects.requireNonNull(text, "Chromium does not answer"));
            if (id.equals(message.get("id"))) {
                return field(message, "result");
            }
        }
    }

    private static Object field(Object object, String name) {
        return Objects.requireNonNull(((Map<?, ?>) object).get(name), () -> "No " + name + " in " + object);
    }

    @Override
    public void close() {
        List<ProcessHandle> started = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        started.forEach(ProcessHandle::destroyForcibly);
    }
}
