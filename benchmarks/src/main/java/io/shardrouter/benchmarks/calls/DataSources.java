package io.shardrouter.benchmarks.calls;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardrouter.jdbc.ShardRouterDataSource;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.apache.shardingsphere.driver.api.yaml.YamlShardingSphereDataSourceFactory;

/** In JMH's fork, opens the copies of a {@link Shop} from the files that it wrote. */
public final class DataSources {
    private final ShopFiles folder;
    private final List<AutoCloseable> opened = new ArrayList<>();

    DataSources(Path folder) {
        this.folder = new ShopFiles(folder);
    }

    /** HikariCP with Connector/J, on one server of the first replica set. */
    DataSource plain(String shop, int server) {
        return keep(
                new HikariDataSource(new HikariConfig(folder.plain(shop, server).toString())));
    }

    DataSource library(String shop) throws SQLException {
        return keep(ShardRouterDataSource.open(folder.library(shop)));
    }

    DataSource shardingSphere(String shop, boolean federation) throws SQLException, IOException {
        return keep(YamlShardingSphereDataSourceFactory.createDataSource(
                folder.shardingSphere(shop, federation).toFile()));
    }

    void closeAll() throws Exception {
        for (AutoCloseable source : opened) {
            source.close();
        }
    }

    private DataSource keep(DataSource source) {
        opened.add((AutoCloseable) source);
        return source;
    }
}
