package io.shardrouter.local;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The process of one server, started by this program or by an earlier run of it. Process ids are reused, so a recorded
 * id counts only while that process's command line names this server's own option file.
 */
final class ServerProcess {
    /** Starts the server again when it asks for that, as after CLONE, and notes each start's process id in $0. */
    private static final String SUPERVISOR = """
            trap : INT TERM HUP; export MYSQLD_PARENT_PID=$$
            while /bin/sh -c 'echo $$ > "$0"; exec "$@"' "$0" "$@"; [ $? = 16 ]; do :; done""";

    private final Path idFile;
    private final String mark;
    private @Nullable Process supervisor;

    ServerProcess(Path idFile, String mark) {
        this.idFile = idFile;
        this.mark = mark;
    }

    synchronized void launch(boolean detached, List<String> command, Path log) {
        List<String> supervised = new ArrayList<>();
        if (detached) {
            Programs.find("setsid").ifPresent(setsid -> supervised.add(setsid.toString()));
        }
        supervised.addAll(List.of("/bin/sh", "-c", SUPERVISOR, idFile.toString()));
        supervised.addAll(command);
        try {
            Process started = new ProcessBuilder(supervised)
                    .redirectErrorStream(true)
                    .redirectOutput(Redirect.appendTo(log.toFile()))
                    .start();
            supervisor = started;
            started.getOutputStream().close();

        } catch (IOException e) {
            throw new LocalException("Cannot run " + command.get(0) + ": " + e.getMessage(), e);
        }
    }

    synchronized boolean isRunning() {
        return isSupervised() || recorded().isPresent();
    }

    /** The server itself. Between two starts, it waits for the next. */
    synchronized Optional<ProcessHandle> find() {
        Optional<ProcessHandle> found = recorded();
        while (found.isEmpty() && isSupervised()) {
            LockSupport.parkNanos(1_000_000);
            found = recorded();
        }
        return found;
    }

    private boolean isSupervised() {
        return supervisor != null && supervisor.isAlive();
    }

    private Optional<ProcessHandle> recorded() {
        try {
            return ProcessHandle.of(Long.parseLong(Files.readString(idFile).strip()))
                    .filter(this::isOurs);
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    private boolean isOurs(ProcessHandle process) {
        return (supervisor != null && process.parent().equals(Optional.of(supervisor.toHandle())))
                || process.info()
                        .commandLine()
                        .filter(line -> (line + " ").contains(" " + mark + " "))
                        .isPresent();
    }

    /** A suspended process acts on no request to stop. */
    void resume() {
        // kill is built into every shell, but is not always a program.
        find().ifPresent(process ->
                Programs.run(List.of("/bin/sh", "-c", "kill -s CONT " + process.pid()), Duration.ofMinutes(1)));
    }

    boolean awaitExit(Duration timeout) {
        return Waiting.until(() -> !isRunning(), timeout);
    }
}
