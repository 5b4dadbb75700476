package io.shardrouter.session;

import java.io.IOException;
import java.io.OutputStream;
import java.sql.SQLException;

/** Fetches the file of {@code LOAD DATA LOCAL}, since only a front end can reach its client's files. */
public interface LocalFiles {
    /** Blocks. The name is as the client wrote it. */
    void copy(String name, OutputStream to) throws SQLException, IOException;
}
