package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.benchmarks.system.Sysbench.Result;
import io.shardrouter.catalog.Sql;
import io.shardrouter.local.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Unique and foreign keys across shards through the proxy, beside HAProxy relaying to the same tables on one MySQL. */
public final class Keys implements Benchmark {
    private static final int CLIENTS = 8;
    private static final int WARM_UP_SECONDS = 8;
    private static final String TABLES =
            "tables: {users: {shard-key: id}, imported: {shard-key: id}, posts: {shard-key: topic}}";
    private static final String SCHEMA = """
            CREATE TABLE users (id BIGINT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(80) NOT NULL UNIQUE, name VARCHAR(80));
            CREATE TABLE imported (id BIGINT PRIMARY KEY, email VARCHAR(80) NOT NULL UNIQUE, name VARCHAR(80));
            CREATE TABLE posts (id BIGINT AUTO_INCREMENT PRIMARY KEY, topic INT NOT NULL, author BIGINT NOT NULL,
              FOREIGN KEY (author) REFERENCES users (id));""";

    /** {@code #u} and {@code #t} are the numbers of two users; {@code #n} is text that never repeats. */
    private static final List<Kind> KINDS = List.of(
            new Kind("a lookup by a unique key", 0.45, "", "SELECT * FROM users WHERE email = '#u@example.test'"),
            new Kind(
                    "an insert with a unique key",
                    0.4,
                    "users",
                    "INSERT INTO users (email, name) VALUES ('#n@example.test', 'new')"),
            new Kind(
                    "an insert with a foreign key", 0.4, "posts", "INSERT INTO posts (topic, author) VALUES (#t, #u)"));

    /** @param grows the table that gains a row each time, if any */
    private record Kind(String name, double target, String grows, String statement) {}

    /** Stores so many rows, numbered from {@code first}. */
    private interface BulkLoad {
        void run(Connection connection, int first, int count) throws IOException, SQLException;
    }

    private int scripts;

    @Override
    public String name() {
        return "keys";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, List.of("innodb-buffer-pool-size=512M"));
            Endpoint ours = rig.proxy(rig.sharded(servers, 4, TABLES)).endpoint();
            List<Endpoint> sides =
                    List.of(ours, rig.relay(rig.plain(servers.get(0))).endpoint());
            int users = scale.pick(100, 20_000);
            for (Endpoint side : sides) {
                try (Connection connection = side.connect()) {
                    Data.script(connection, SCHEMA);
                    Data.insert(connection, "users", 1, users, id -> id + ",'" + id + "@example.test','user'");
                    Data.requireEqual(
                            "a lookup",
                            Data.rows(connection, "SELECT id FROM users WHERE email = '7@example.test'"),
                            List.of("7"));
                }
            }
            List<Figure> figures = new ArrayList<>();
            for (Kind kind : KINDS) {
                figures.addAll(Progress.show(List.of(statements(scale, sides, kind, users))));
            }
            figures.addAll(bulk(scale, sides, "INSERT of 5,000 rows", Keys::insert));
            figures.addAll(bulk(scale, sides, "LOAD DATA", Keys::loadData));
            try (Connection connection = ours.connect()) {
                Data.requireEqual(
                        "CHECK TABLE",
                        Sql.list(connection, "CHECK TABLE users, imported, posts", row -> row.getString("Msg_text")),
                        List.of("OK", "OK", "OK"));
            }
            return figures;
        }
    }

    private Figure statements(Scale scale, List<Endpoint> sides, Kind kind, int users) throws Exception {
        Sysbench sysbench = new Sysbench(scale);
        sysbench.run(sides.get(0), script(kind, users), CLIENTS, WARM_UP_SECONDS);
        Rounds<Endpoint, Result> rounds = Rounds.interleave(scale.pick(1, 5), sides, side -> {
            if (kind.grows().isEmpty()) {
                return sysbench.run(side, script(kind, users), CLIENTS, 1);
            }
            long before = count(side, kind.grows());
            Result result = sysbench.run(side, script(kind, users), CLIENTS, 1);
            Data.requireEqual("the new " + kind.grows(), count(side, kind.grows()) - before, result.events());
            return result;
        });
        return Figure.ratio(
                "throughput / one MySQL's",
                kind.name(),
                rounds.of(sides.get(0), Result::perSecond),
                rounds.of(sides.get(1), Result::perSecond),
                "at least " + kind.target());
    }

    private List<String> script(Kind kind, int users) throws IOException {
        String lua = """
                sysbench.cmdline.options = {table_size = {"unused", 0}}
                function thread_init() mysql = sysbench.sql.driver():connect(); sent = 0 end
                function event()
                  sent = sent + 1
                  local u, t = sysbench.rand.uniform(1, %1$d), sysbench.rand.uniform(1, %1$d)
                  local n = u .. ".%2$d." .. sysbench.tid .. "." .. sent
                  mysql:query("%3$s")
                end
                """.formatted(users, ++scripts, kind.statement().replaceAll("#(\\w)", "\" .. $1 .. \""));
        return List.of(
                Files.writeString(Servers.scratch().resolve("keys.lua"), lua).toString());
    }

    /** One client adds to a table that starts empty. The first round warms up. */
    private static List<Figure> bulk(Scale scale, List<Endpoint> sides, String name, BulkLoad load) throws Exception {
        int rows = scale.pick(50, 20_000);
        Map<Endpoint, Integer> loaded = new HashMap<>();
        Rounds.Turn<Endpoint, Double> turn = side -> {
            try (Connection connection = side.connect("allowLoadLocalInfile=true")) {
                int total = loaded.merge(side, rows, Integer::sum);
                if (total == rows) {
                    Sql.execute(connection, "TRUNCATE imported");
                }
                long start = System.nanoTime();
                load.run(connection, total - rows, rows);
                double perSecond = rows / Rounds.secondsSince(start);
                Data.requireEqual("the rows of " + name, count(side, "imported"), (long) total);
                return perSecond;
            }
        };
        Rounds.interleave(1, sides, turn);
        Rounds<Endpoint, Double> rounds = Rounds.interleave(scale.pick(1, 3), sides, turn);
        List<Double> ours = rounds.of(sides.get(0));
        return Progress.show(List.of(
                Figure.ratio("throughput / one MySQL's", name, ours, rounds.of(sides.get(1)), ""),
                Figure.of("a bulk load through the proxy", name, "rows/s", ours, "")));
    }

    private static void insert(Connection connection, int first, int count) throws SQLException {
        Data.insert(connection, "imported", first, count, Keys::row);
    }

    private static void loadData(Connection connection, int first, int count) throws IOException, SQLException {
        Path file = Files.write(
                Servers.scratch().resolve("users.csv"),
                IntStream.range(first, first + count).mapToObj(Keys::row).toList());
        Sql.execute(
                connection,
                "LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE imported FIELDS TERMINATED BY ',' ENCLOSED BY ''''");
    }

    /** Addresses come in no order, as real ones do. An odd factor keeps them distinct. */
    private static String row(int id) {
        return id + ",'" + Integer.toHexString(id * 0x9e3779b1) + "@example.test','user " + id + "'";
    }

    private static long count(Endpoint side, String table) throws SQLException {
        try (Connection connection = side.connect()) {
            return Data.number(connection, "SELECT COUNT(*) FROM " + table);
        }
    }
}
