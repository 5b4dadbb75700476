package io.shardrouter.workflow.backup;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/** The folder of a backup. Its files never change, and count only once the manifest names them. Thread-safe. */
final class Folder implements AutoCloseable {
    private static final String MANIFEST = "manifest";
    private static final String NEXT_MANIFEST = "manifest.new";
    private static final String LOCK = "backup.lock";
    private static final Set<String> FIXED_NAMES = Set.of(MANIFEST, NEXT_MANIFEST, LOCK);
    private static final int BUFFER = 64 << 10;
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");

    /** The system drops a process's lock when any of its channels to the file is closed, so no second one may be opened. */
    private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final AtomicLong lastNumber = new AtomicLong();
    private @Nullable FileChannel lock;

    private Folder(Path path) {
        this.path = path;
    }

    static Folder toRead(Path path) {
        return new Folder(path);
    }

    /** Makes it if need be, and keeps other runs out until it is closed. */
    static Folder toWrite(Path path) throws SQLException, IOException {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new SQLException(path + " is a file. Name a new or empty folder.");
        } else if (!Files.exists(path)) {
            Files.createDirectories(path, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        }
        Folder folder = new Folder(path.toRealPath());
        List<String> names = folder.names();
        boolean begun = names.contains(LOCK);
        // Beside a manifest, what people and their tools have put there must not stop the next run.
        for (String name : folder.manifest() == null ? names : List.<String>of()) {
            Matcher numbered = StoredFile.NAME.matcher(name);
            if (!name.equals("lost+found") && !(begun && (numbered.matches() || FIXED_NAMES.contains(name)))) {
                throw new SQLException(
                        "%s holds %s, which is no part of a backup. Name a new or empty folder.".formatted(path, name));
            }
        }

        try {
            folder.lock();
            return folder;
        } catch (SQLException | IOException e) {
            folder.close();
            throw e;
        }
    }

    private void lock() throws SQLException, IOException {
        if (LOCKED_HERE.add(path)) {
            try {
                lock = open(LOCK, StandardOpenOption.CREATE);
            } finally {
                if (lock == null) {
                    LOCKED_HERE.remove(path);
                }
            }
        }
        if (lock == null || lock.tryLock() == null) {
            throw new SQLException(
                    "Another backup is writing to %s. Run this one when that has ended.".formatted(path));
        }
    }

    Path path() {
        return path;
    }

    private List<String> names() throws IOException {
        try (Stream<Path> entries = Files.list(path)) {
            return entries.map(entry -> entry.getFileName().toString()).toList();
        }
    }

    /** Null if there is none. */
    @Nullable
    Manifest manifest() throws SQLException, IOException {
        if (!Files.exists(path.resolve(MANIFEST))) {
            return null;
        }
        try {
            return Manifest.read(Files.readAllBytes(path.resolve(MANIFEST)));
        } catch (IllegalArgumentException | NoSuchElementException | DateTimeException e) {
            throw damaged(MANIFEST, "cannot be read: " + e.getMessage());
        }
    }

    /**
     * Before the first new file: deletes what a run that was killed has left, and sees that the rest is there. It reads only
     * the files that were written to after the manifest.
     */
    void keepOnly(Collection<StoredFile> files) throws SQLException, IOException {
        Set<String> kept = new HashSet<>();
        for (StoredFile file : files) {
            requireLength(file);
            if (modified(file.name()).compareTo(modified(MANIFEST)) > 0) {
                verify(file, bytes -> {});
            }
            kept.add(file.name());
        }
        Files.setPosixFilePermissions(path, OWNER_ONLY);
        for (String name : names()) {
            Matcher numbered = StoredFile.NAME.matcher(name);
            if (numbered.matches()) {
                lastNumber.accumulateAndGet(Long.parseLong(numbered.group(1)), Math::max);
                if (!kept.contains(name)) {
                    Files.delete(path.resolve(name));
                }
            }
        }
    }

    private FileTime modified(String name) throws IOException {
        return Files.getLastModifiedTime(path.resolve(name));
    }

    /** Atomically, and for good. */
    void put(Manifest manifest) throws IOException {
        Files.deleteIfExists(path.resolve(NEXT_MANIFEST));
        try (FileChannel file = open(NEXT_MANIFEST, StandardOpenOption.CREATE_NEW)) {
            Channels.newOutputStream(file).write(manifest.bytes());
            file.force(true);
        }
        syncNames();
        Files.move(path.resolve(NEXT_MANIFEST), path.resolve(MANIFEST), StandardCopyOption.ATOMIC_MOVE);
        syncNames();
    }

    private void syncNames() throws IOException {
        try (FileChannel folder = FileChannel.open(path)) {
            folder.force(true);
        }
    }

    private FileChannel open(String name, StandardOpenOption creation) throws IOException {
        return FileChannel.open(
                path.resolve(name),
                Set.<OpenOption>of(creation, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** A file that is being written. Closing it unfinished deletes it. */
    final class Output implements AutoCloseable {
        private final String name;
        private final FileChannel file;
        private final CheckedOutputStream out;
        private long length;
        private boolean finished;

        private Output(String name) throws IOException {
            this.name = name;
            this.file = open(name, StandardOpenOption.CREATE_NEW);
            this.out = new CheckedOutputStream(
                    new BufferedOutputStream(Channels.newOutputStream(file), BUFFER), new CRC32C());
        }

        void write(byte[] bytes) throws IOException {
            write(ByteBuffer.wrap(bytes));
        }

        void write(ByteBuffer bytes) throws IOException {
            out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
            length += bytes.remaining();
        }

        long length() {
            return length;
        }

        StoredFile finish() throws IOException {
            out.flush();
            file.force(true);
            file.close();
            finished = true;
            return new StoredFile(name, length, out.getChecksum().getValue());
        }

        @Override
        public void close() throws IOException {
            file.close();
            if (!finished) {
                Files.deleteIfExists(path.resolve(name));
            }
        }
    }

    Output create(String kind) throws IOException {
        return new Output(String.format(Locale.ROOT, "%06d.%s", lastNumber.incrementAndGet(), kind));
    }

    void delete(StoredFile file) throws IOException {
        Files.deleteIfExists(path.resolve(file.name()));
    }

    FileChannel channel(StoredFile file) throws IOException {
        return FileChannel.open(path.resolve(file.name()), StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS);
    }

    /** Unbuffered. */
    InputStream read(StoredFile file) throws IOException {
        return Channels.newInputStream(channel(file));
    }

    void verify(StoredFile file, LongConsumer progress) throws SQLException, IOException {
        requireLength(file);
        CRC32C checksum = new CRC32C();
        ByteBuffer buffer = ByteBuffer.allocate(BUFFER);
        try (FileChannel in = channel(file)) {
            while (in.read(buffer.clear()) >= 0) {
                progress.accept(buffer.position());
                checksum.update(buffer.flip());
            }
        }
        if (checksum.getValue() != file.checksum()) {
            throw damaged(file.name(), "has a wrong checksum");
        }
    }

    private void requireLength(StoredFile file) throws SQLException, IOException {
        Path entry = path.resolve(file.name());
        if (!Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)) {
            throw damaged(file.name(), Files.isSymbolicLink(entry) ? "is a link" : "is missing");
        } else if (Files.size(entry) != file.bytes()) {
            throw damaged(file.name(), "has %s bytes instead of %s".formatted(Files.size(entry), file.bytes()));
        }
    }

    SQLException damaged(String name, String how) {
        return new SQLException(
                "The backup in %s is damaged: %s %s. Nothing was changed. Use another copy of the folder, or another backup."
                        .formatted(path, name, how));
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            lock.close();
            LOCKED_HERE.remove(path);
        }
    }
}
