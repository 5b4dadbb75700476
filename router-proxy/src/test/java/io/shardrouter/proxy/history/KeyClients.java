package io.shardrouter.proxy.history;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;

import io.shardrouter.proxy.history.KeyAudit.Breach;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Clients that compete for a few unique values and parents through any of the routers, and audit what comes of it. */
final class KeyClients {
    static final String RULES =
            "users: {shard-key: id, global-indexes: [by_team]}, posts: {shard-key: topic}, likes: {shard-key: id}";

    static final String WRITES = "writes";
    static final String AUDITS = "audits";

    private static final int USERS = 40;
    private static final int TEAMS = 8;
    private static final int SLUGS = 150;

    /** Users whose address is always there, while their row moves or is replaced. Their ids lie above the others'. */
    private static final int RESIDENTS = 3;

    /** A statement that breaks a key fails alone, and its transaction goes on. */
    private static final Set<Integer> KEY_ERRORS = Set.of(1062, 1451, 1452, 1761, 3008);

    private final List<String> urls;
    private final Map<List<Integer>, Connection> connections = new ConcurrentHashMap<>();
    private final Map<String, Long> counts = new ConcurrentHashMap<>();
    private final Map<Breach, String> breaches = new ConcurrentHashMap<>();
    private final AtomicLong newestPost = new AtomicLong(1);
    private final AtomicLong residentIds = new AtomicLong(1000);

    KeyClients(List<String> urls) throws SQLException {
        this.urls = urls;
        try (Connection connection = DriverManager.getConnection(urls.get(0))) {
            run(connection, """
                    CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20) UNIQUE, team INT, boss INT, KEY by_team (team),
                      FOREIGN KEY (boss) REFERENCES users (id) ON DELETE SET NULL)""", """
                    CREATE TABLE posts (id BIGINT AUTO_INCREMENT PRIMARY KEY, topic INT NOT NULL, author INT NOT NULL, slug INT,
                      FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE)""", """
                    CREATE TABLE likes (id INT PRIMARY KEY, post BIGINT NOT NULL,
                      FOREIGN KEY (post) REFERENCES posts (id) ON DELETE CASCADE)""", """
                    CREATE TABLE badges (id INT PRIMARY KEY, email VARCHAR(20),
                      FOREIGN KEY (email) REFERENCES users (email) ON UPDATE CASCADE)""");
            for (int i = 0; i < RESIDENTS; i++) {
                run(connection, insertResident("INSERT", "'resident" + i + "'"));
            }
        }
    }

    void step(int worker, Random random) throws SQLException {
        List<Integer> way = List.of(worker, random.nextInt(urls.size()));
        try {
            Connection connection = connections.get(way);
            if (connection == null) {
                connection = DriverManager.getConnection(urls.get(way.get(1)));
                connections.put(way, connection);
            }
            String resident = "'resident" + random.nextInt(RESIDENTS) + "'";
            switch (random.nextInt(12)) {
                case 0 -> audit(connection, random);
                case 1, 2 -> findResident(connection, resident);
                case 3 -> moveResident(connection, resident, random);
                case 4, 5 -> transaction(connection, random);
                default -> write(connection, random);
            }
        } catch (SQLException e) {
            count(e.getErrorCode() == 0 ? "no connection" : "error " + e.getErrorCode());
            Connection broken = connections.remove(way);
            if (broken != null) {
                broken.abort(Runnable::run);
            }
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }

    private void transaction(Connection connection, Random random) throws SQLException {
        if (random.nextBoolean()) {
            run(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        }
        run(connection, "BEGIN");
        if (random.nextBoolean()) {
            // Keys must be checked against the newest rows, not against this snapshot.
            number(connection, "SELECT COUNT(*) FROM users");
        }
        write(connection, random);
        run(connection, "SAVEPOINT p");
        write(connection, random);
        if (random.nextInt(3) == 0) {
            run(connection, "ROLLBACK TO p");
            write(connection, random);
        }
        run(connection, random.nextInt(8) == 0 ? "ROLLBACK" : "COMMIT");
    }

    private void write(Connection connection, Random random) throws SQLException {
        String sql = statement(random);
        try (Statement statement = connection.createStatement()) {
            if (statement.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS) > 0) {
                count(WRITES);
            }
            try (ResultSet keys = statement.getGeneratedKeys()) {
                if (sql.contains("posts VALUES (NULL") && keys.next()) {
                    newestPost.set(keys.getLong(1));
                }
            }
        } catch (SQLException e) {
            if (!KEY_ERRORS.contains(e.getErrorCode())) {
                throw e;
            }
            count("error " + e.getErrorCode());
        }
    }

    private String statement(Random random) {
        int user = random.nextInt(USERS);
        int other = random.nextInt(USERS);
        String email = email(random);
        String insert = List.of("INSERT", "INSERT", "INSERT IGNORE", "REPLACE").get(random.nextInt(4));
        String newUser = " INTO users VALUES (%d, %s, %d, %s)"
                .formatted(user, email, random.nextInt(TEAMS), random.nextInt(4) == 0 ? other : "NULL");
        // Around the id that some router hands out next.
        long post = Math.max(1, newestPost.get() + random.nextInt(8) - 4);
        String newPost = "%d, %d, %d)".formatted(random.nextInt(100), user, random.nextInt(SLUGS));
        return switch (random.nextInt(20)) {
            case 0, 1, 2, 3 -> insert + newUser;
            case 4 -> "INSERT" + newUser + " ON DUPLICATE KEY UPDATE team = " + random.nextInt(TEAMS);
            case 5 -> "UPDATE users SET email = " + email + " WHERE id = " + user;
            case 6 -> "UPDATE users SET id = " + user + " WHERE email = " + email;
            case 7 -> "UPDATE users SET boss = " + other + " WHERE id = " + user;
            case 8 -> "DELETE FROM users WHERE " + (random.nextBoolean() ? "id = " + user : "email = " + email);
            case 9, 10, 11 -> "INSERT INTO posts VALUES (NULL, " + newPost;
            case 12, 13 -> insert + " INTO posts VALUES (" + post + ", " + newPost;
            case 14 -> "UPDATE posts SET topic = " + random.nextInt(100) + ", author = " + user + " WHERE id = " + post;
            case 15 -> "DELETE FROM posts WHERE " + (random.nextBoolean() ? "id = " + post : "author = " + user);
            case 16, 17 -> "REPLACE INTO likes VALUES (" + random.nextInt(100) + ", " + post + ")";
            case 18 -> "REPLACE INTO badges VALUES (" + random.nextInt(5) + ", " + email + ")";
            default -> "UPDATE users SET team = " + random.nextInt(TEAMS) + " WHERE team = " + random.nextInt(TEAMS);
        };
    }

    private static String email(Random random) {
        return (random.nextBoolean() ? "'user" : "'USER") + random.nextInt(USERS) + "'";
    }

    private String insertResident(String verb, String email) {
        return "%s INTO users (id, email) VALUES (%d, %s)".formatted(verb, residentIds.incrementAndGet(), email);
    }

    private void moveResident(Connection connection, String email, Random random) throws SQLException {
        run(
                connection,
                random.nextBoolean()
                        ? insertResident("REPLACE", email)
                        : "UPDATE users SET id = " + residentIds.incrementAndGet() + " WHERE email = " + email);
    }

    private void findResident(Connection connection, String email) throws SQLException {
        List<String> ids = column(connection, "SELECT id FROM users WHERE email = " + email);
        if (ids.size() != 1) {
            breaches.putIfAbsent(Breach.LOOKUP, email + " is always there once, but was found in " + ids);
        }
    }

    private void audit(Connection connection, Random random) throws SQLException {
        KeyAudit audit = beginAudit(connection);
        audit.lookup("users", "email", email(random));
        audit.lookup("users", "team", random.nextInt(TEAMS));
        audit.lookup("posts", "slug", random.nextInt(SLUGS));
        audit.lookup("posts", "id", newestPost.get());
        run(connection, "COMMIT");
        count(AUDITS);
    }

    private KeyAudit beginAudit(Connection connection) throws SQLException {
        run(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
        KeyAudit audit = new KeyAudit(connection, breaches::putIfAbsent);
        audit.keys();
        return audit;
    }

    /** Adds a unique key that the clients may be breaking just then, or drops it. One thread calls it. */
    void addOrDropKey(Random random) {
        try (Connection connection = DriverManager.getConnection(urls.get(random.nextInt(urls.size())))) {
            if (column(connection, "SHOW INDEX FROM posts WHERE key_name = 'once'")
                    .isEmpty()) {
                run(connection, "UPDATE posts SET slug = NULL", "ALTER TABLE posts ADD UNIQUE once (slug)");
                count("keys added");
                beginAudit(connection).unique("posts", "slug");
            } else {
                beginAudit(connection).unique("posts", "slug");
                run(connection, "COMMIT", "ALTER TABLE posts DROP INDEX once");
                count("keys dropped");
            }
        } catch (SQLException e) {
            count("error " + e.getErrorCode() + " in changing a key");
        }
    }

    /** Once the load has ended: the first example of each breach, after a look at every value. */
    Map<Breach, String> breachesAtEnd() throws SQLException {
        for (Connection connection : connections.values()) {
            connection.abort(Runnable::run);
        }
        try (Connection connection = DriverManager.getConnection(urls.get(0));
                Statement statement = connection.createStatement()) {
            KeyAudit audit = beginAudit(connection);
            for (String email : audit.values("users", "email")) {
                audit.lookup("users", "email", "'" + email + "'");
            }
            for (int team = 0; team < TEAMS; team++) {
                audit.lookup("users", "team", team);
            }
            run(connection, "COMMIT");
            try (ResultSet checked = statement.executeQuery("CHECK TABLE " + String.join(", ", KeyAudit.TABLES))) {
                while (checked.next()) {
                    if (!checked.getString("Msg_text").equals("OK")) {
                        breaches.putIfAbsent(
                                Breach.CHECK_TABLE, checked.getString(1) + ": " + checked.getString("Msg_text"));
                    }
                }
            }
        }
        return new TreeMap<>(breaches);
    }

    private void count(String what) {
        counts.merge(what, 1L, Long::sum);
    }

    Map<String, Long> counts() {
        return new TreeMap<>(counts);
    }
}
