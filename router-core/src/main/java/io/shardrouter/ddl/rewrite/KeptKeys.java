package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.StringJoiner;

/** Adds and drops, in one schema, foreign keys that somebody has kept so far. That reads no row, and can be repeated. */
public record KeptKeys(Connection primary, String schema) {
    public void add(ForeignKey key) throws SQLException {
        if (isPresent(key)) {
            return;
        }
        // MySQL would build an index that it once made for a foreign key anew. Renaming one makes it the user's own.
        StringJoiner actions = new StringJoiner(", ");
        for (Index index : new TableReader(primary, schema).indexes(key.table())) {
            if (!index.unique() && index.columns().equals(key.columns())) {
                actions.add("RENAME KEY %1$s TO %1$s".formatted(Quote.name(index.name())));
            }
        }
        alter(key, actions.add("ADD " + ShardText.clauseOf(key)).toString());
    }

    public void drop(ForeignKey key) throws SQLException {
        if (isPresent(key)) {
            alter(key, "DROP FOREIGN KEY " + Quote.name(key.name()));
        }
    }

    private boolean isPresent(ForeignKey key) throws SQLException {
        String sql = "SELECT 1 FROM information_schema.table_constraints"
                + " WHERE table_schema = ? AND table_name = ? AND constraint_name = ? AND constraint_type = 'FOREIGN KEY'";
        return Sql.string(primary, sql, schema, key.table(), key.name()) != null;
    }

    private void alter(ForeignKey key, String actions) throws SQLException {
        Sql.execute(primary, "USE " + Quote.name(schema));
        Sql.execute(primary, "SET sql_mode = '', foreign_key_checks = 0");
        Sql.execute(primary, "ALTER TABLE " + Quote.name(key.table()) + " " + actions);
    }
}
