package io.shardrouter.local;

import io.shardrouter.local.ClusterShape.Member;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Replica sets of MySQL servers on this host, all in one folder. Every step of {@link #up} can be repeated, so running it
 * again finishes what was interrupted. The first change locks the folder against other processes, until {@link #close}.
 */
public final class Cluster implements AutoCloseable {
    private static final Duration REPLICATION_WAIT = Duration.ofSeconds(20);
    private static final List<String> OPTIONS = List.of(
            // A host's contexts for asynchronous I/O are limited, and a few servers use them up.
            "innodb-read-io-threads=2", "innodb-write-io-threads=2");

    private final Path folder;
    private final Consumer<String> progress;
    private final FolderLock lock;
    private final Map<Member, LocalServer> servers = new LinkedHashMap<>();
    private boolean locked;

    /** Whether servers outlive the terminal that started them. */
    public enum Lifetime {
        ATTACHED,
        DETACHED
    }

    /** Names a cluster, which need not exist yet. */
    public Cluster(Path folder, Consumer<String> progress) {
        this.folder = Folders.canonical(folder);
        this.progress = progress;
        this.lock = new FolderLock(this.folder.resolve("lock"));
    }

    /** Empty until the first {@link #up}. */
    public Optional<ClusterShape> shape() {
        return ClusterFile.read(folder).map(ClusterFile::shape);
    }

    /** The bytes of buffer pool that the last {@link #up} divided. */
    public Optional<Long> memory() {
        return ClusterFile.read(folder).map(ClusterFile::memory);
    }

    public Path configFile() {
        return folder.resolve("shard-router.yml");
    }

    /**
     * Makes what is missing and starts what is stopped. If that fails, what it started is stopped again.
     *
     * @param memory bytes of buffer pool for all servers together; a running server gets its share when it next starts
     * @param config used only if the folder has no settings file
     */
    public void up(MysqlInstallation mysql, ClusterShape shape, long memory, RouterConfig config, Lifetime lifetime) {
        BufferPool pool = BufferPool.share(memory, shape.members().size());
        lock();
        Optional<ClusterFile> earlier = ClusterFile.read(folder);
        if (earlier.isPresent() && !earlier.get().shape().equals(shape)) {
            throw new LocalException(
                    "The servers in %s were made with %s, which cannot change. Leave these options out, or choose another --dir."
                            .formatted(folder, earlier.get().shape().asOptions()));
        }
        ClusterFile file = new ClusterFile(
                shape, memory, earlier.map(ClusterFile::rootPassword).orElseGet(RouterConfig::newPassword));
        servers.clear();
        List<Member> stopped = shape.members().stream()
                .filter(member -> !server(file, member).isRunning())
                .toList();
        requireFreePorts(stopped, earlier.isEmpty());
        file.write(folder);
        if (!Files.exists(configFile())) {
            Folders.write(configFile(), config.toYaml(shape, file.rootPassword()));
        }
        createData(mysql, file);
        try {
            start(mysql, file, stopped, pool, lifetime);
            replicate(file);
        } catch (RuntimeException e) {
            stop(stopped.stream().map(member -> server(file, member)).toList());
            throw e;
        }
    }

    public List<MemberStatus> status() {
        ClusterFile file = existing();
        return file.shape().members().stream()
                .map(member -> MemberStatus.of(member, server(file, member)))
                .toList();
    }

    /** Stops the servers and keeps their data. Gives how many were running. */
    public int down() {
        ClusterFile file = existing();
        lock();
        List<LocalServer> running = file.shape().members().stream()
                .map(member -> server(file, member))
                .filter(LocalServer::isRunning)
                .toList();
        stop(running);
        return running.size();
    }

    /** Claims the folder for this process, or says that another has it. */
    public void lock() {
        if (locked) {
            return;
        }
        Folders.create(folder);
        if (!lock.acquire(Duration.ZERO)) {
            throw new LocalException("Another shard-router process is using " + folder
                    + ". Stop it or let it finish, or choose another --dir.");
        }
        locked = true;
    }

    /** Frees the folder. The servers stay as they are. */
    @Override
    public void close() {
        lock.close();
        locked = false;
    }

    private ClusterFile existing() {
        return ClusterFile.read(folder)
                .orElseThrow(() -> new LocalException("There is no cluster in " + folder
                        + ". Make one with cluster up, or name its folder with --dir."));
    }

    private LocalServer server(ClusterFile file, Member member) {
        return servers.computeIfAbsent(
                member,
                any -> new LocalServer(folder.resolve(member.folderName()), member.port(), file.rootPassword()));
    }

    private static void requireFreePorts(List<Member> members, boolean isNew) {
        for (Member member : members) {
            if (!Ports.isFree(member.port())) {
                throw new LocalException(
                        "Port %s, which MySQL needs, is in use by another program. Stop that program%s."
                                .formatted(member.port(), isNew ? ", or choose other ports with --first-port" : ""));
            }
        }
    }

    private void createData(MysqlInstallation mysql, ClusterFile file) {
        List<LocalServer> empty =
                servers.values().stream().filter(server -> !server.hasData()).toList();
        if (empty.isEmpty()) {
            return;
        }
        progress.accept("Creating " + count(empty.size()) + " in " + folder);
        Path template = folder.resolve("template");
        try {
            mysql.createTemplate(template, file.rootPassword());
            empty.forEach(server -> server.createFrom(template));
        } finally {
            Folders.delete(template);
        }
    }

    private void start(
            MysqlInstallation mysql, ClusterFile file, List<Member> stopped, BufferPool pool, Lifetime lifetime) {
        if (!stopped.isEmpty()) {
            progress.accept("Starting " + count(stopped.size()) + " with " + pool.size() + " of buffer pool each");
        }
        Numa numa = Numa.detect(progress);

        for (Member member : stopped) {
            LocalServer server = server(file, member);
            List<String> options = new ArrayList<>(OPTIONS);
            options.addAll(pool.options());
            options.addAll(replication(file, member.set()).options(server));
            if (lifetime == Lifetime.DETACHED) {
                server.detach();
            }
            server.configure(mysql, numa.wrapper(file.shape(), member), options);
            server.launch();
        }
        servers.values().forEach(LocalServer::awaitReady);
    }

    private Replication replication(ClusterFile file, int set) {
        List<LocalServer> members = file.shape().members().stream()
                .filter(member -> member.set() == set)
                .map(member -> server(file, member))
                .toList();
        return file.shape().groupReplication() ? new ReplicationGroup(members) : new SemiSynchronous(members);
    }

    private void replicate(ClusterFile file) {
        List<String> problems = new ArrayList<>();
        for (int set = 0; set < file.shape().replicaSets(); set++) {
            try {
                problems.addAll(replication(file, set).connect());
            } catch (SQLException e) {
                throw new LocalException("Cannot set up replication: " + e.getMessage(), e);
            }
        }
        problems.forEach(progress);
        if (problems.isEmpty()
                && !Waiting.until(() -> status().stream().allMatch(MemberStatus::isHealthy), REPLICATION_WAIT)) {
            status().stream()
                    .filter(status -> status.problem() != null)
                    .forEach(status -> progress.accept("MySQL on " + status.address() + ": " + status.problem()));
        }
    }

    /** Finishes even on a thread that was interrupted, which is how Ctrl-C arrives. */
    private static void stop(List<LocalServer> servers) {
        boolean interrupted = Thread.interrupted();
        try {
            servers.forEach(SemiSynchronous::rememberRole);
            // Replicas come after their primaries, and would connect to them again.
            for (int i = servers.size() - 1; i >= 0; i--) {
                servers.get(i).hangUpReplication();
            }
            servers.forEach(LocalServer::requestStop);
            servers.forEach(LocalServer::awaitStopped);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static String count(int servers) {
        return servers + (servers == 1 ? " MySQL server" : " MySQL servers");
    }
}
