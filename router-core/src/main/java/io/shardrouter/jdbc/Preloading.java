package io.shardrouter.jdbc;

import com.mysql.cj.CharsetMapping;
import com.mysql.cj.NativeSession;
import com.mysql.cj.conf.DefaultPropertySet;
import com.mysql.cj.jdbc.ClientPreparedStatement;
import com.mysql.cj.jdbc.ConnectionImpl;
import com.mysql.cj.jdbc.result.ResultSetImpl;
import com.mysql.cj.protocol.a.NativeProtocol;
import com.zaxxer.hikari.pool.HikariPool;
import io.shardrouter.plan.PlanCache;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.session.Router;
import io.shardrouter.session.Session;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A JVM's first router spends most of its start loading classes, one step after another: settings, driver, planner. This
 * loads those of the later steps meanwhile. Nothing depends on it, or waits for it.
 */
final class Preloading {
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private Preloading() {}

    static void start() {
        if (Runtime.getRuntime().availableProcessors() > 1 && !STARTED.getAndSet(true)) {
            Daemons.once("preload-driver", Preloading::driver);
            Daemons.once("preload-planner", Preloading::planner);
        }
    }

    private static void driver() {
        var unused = new DefaultPropertySet();
        link(
                ConnectionImpl.class,
                CharsetMapping.class,
                NativeSession.class,
                NativeProtocol.class,
                ResultSetImpl.class,
                HikariPool.class,
                ClientPreparedStatement.class);
    }

    private static void planner() {
        TableColumn id =
                new TableColumn("id", 0, "int", "int", null, null, 0, false, null, false, false, false, false, false);
        Table table =
                new Table(new TableDefinition("t", "InnoDB", List.of(id), List.of(), List.of(), List.of()), null, null);
        Schema schema = Schema.of("d", 0, new ServerDefaults("", "", "", "", false), List.of(table));
        var unused = new PlanCache().analyze(Lexer.lex("SELECT id FROM t WHERE id = ?", SqlMode.DEFAULT), schema);
        link(Router.class, Session.class, RouterConnection.class, RouterPreparedStatement.class, RouterResultSet.class);
    }

    /** Runs no static initializer, so it cannot deadlock with a thread that does. */
    private static void link(Class<?>... types) {
        for (Class<?> type : types) {
            var unused = type.getConstructors();
        }
    }
}
