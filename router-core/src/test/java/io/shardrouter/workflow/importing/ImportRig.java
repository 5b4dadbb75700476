package io.shardrouter.workflow.importing;

import io.shardrouter.config.Settings.Secret;
import io.shardrouter.engine.Router;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.job.Job;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A source on the oracle, and a database of two shards to import it into. */
final class ImportRig implements AutoCloseable {
    final TestDatabase database;
    final Connection source;
    final Importer importer;
    private @Nullable ShardRouterDataSource router;

    ImportRig(String tables, String... statements) throws SQLException {
        database = TestDatabase.create("{initial-shards: 2, tables: {" + tables + "}}");
        source = database.oracle();
        Jdbc.run(source, statements);
        importer = new Importer(database.settings());
    }

    ImportRequest request(String... skipped) {
        return new ImportRequest(
                new SourceLogin("root", new Secret(""), database.settings().tls()),
                List.of(new Origin(TestServers.oracle(), database.name())),
                Map.of(),
                Set.of(skipped));
    }

    Job run(boolean finish, Consumer<ImportListener.Step> atStep, String... skipped) throws SQLException {
        ImportRequest request = request(skipped);
        return importer.run(request, importer.survey(request), importer.pace(), finish, false, listener(atStep));
    }

    static ImportListener listener(Consumer<ImportListener.Step> atStep) {
        return new ImportListener() {
            @Override
            public void progress(Job job) {}

            @Override
            public void reached(Step step) {
                atStep.accept(step);
            }
        };
    }

    /** Started on first use. */
    ShardRouterDataSource router() throws SQLException {
        if (router == null) {
            router = ShardRouterDataSource.open(database.settings());
        }
        return router;
    }

    Job lastJob() throws SQLException {
        List<Job> jobs = new Resharder(router().unwrap(Router.class)).list();
        return jobs.get(jobs.size() - 1);
    }

    Job cancel() throws SQLException {
        return Importer.cancel(router().unwrap(Router.class), lastJob().id(), new Secret(""));
    }

    boolean sourceIsReadOnly() throws SQLException {
        return Jdbc.column(
                        source,
                        "SELECT options FROM information_schema.schemata_extensions WHERE schema_name = DATABASE()")
                .contains("READ ONLY=1");
    }

    List<String> stagingSchemas() throws SQLException {
        List<String> schemas = new ArrayList<>();
        for (var server : List.of(TestServers.one(), TestServers.two())) {
            try (Connection connection = TestServers.connect(server)) {
                schemas.addAll(Jdbc.column(connection, "SHOW SCHEMAS LIKE '" + database.name() + "\\_\\_i%'"));
            }
        }
        return schemas;
    }

    @Override
    public void close() {
        if (router != null) {
            router.close();
        }
        importer.close();
        database.close();
    }
}
