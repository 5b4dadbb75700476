package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.TableDefinition;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's record of the global indexes, on a connection to home. Routers read a table's indexes together with its
 * definition, so a change counts at once for some of them: write only under the {@link CatalogLock}, and only a state
 * that every router may have by now.
 */
public final class GlobalIndexStore {
    /** What the names of hidden tables begin with. */
    public static final String PREFIX = "~index_";

    static final String TABLE = """
            global_indexes (
                name VARCHAR(64) PRIMARY KEY,
                table_name VARCHAR(64) NOT NULL,
                index_name VARCHAR(64) NOT NULL,
                signature VARCHAR(64) NOT NULL,
                state VARCHAR(16) NOT NULL,
                checkpoint MEDIUMTEXT,
                error TEXT,
                KEY (table_name))""";

    private static final SecureRandom RANDOM = new SecureRandom();

    private final Connection home;
    private final PhysicalNames names;
    private final String table;
    private final String rules;

    public GlobalIndexStore(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
        this.table = names.table("global_indexes");
        this.rules = names.table("table_rules");
    }

    /** Random, so that no name comes again even where a promotion has lost the catalog's last records. */
    public static String newName() {
        return PREFIX + HexFormat.of().toHexDigits(RANDOM.nextLong());
    }

    public List<GlobalIndex> all() throws SQLException {
        return read("TRUE", GlobalIndexStore::indexIn);
    }

    /** The name is as MySQL spells it. */
    public List<GlobalIndex> of(String baseTable) throws SQLException {
        return read("table_name = ?", GlobalIndexStore::indexIn, baseTable);
    }

    /** The names are in any spelling. */
    public List<GlobalIndex> of(Collection<String> baseTables, ServerDefaults defaults) throws SQLException {
        Set<String> folded = baseTables.stream().map(defaults::fold).collect(Collectors.toSet());
        return all().stream()
                .filter(index -> folded.contains(defaults.fold(index.baseTable())))
                .toList();
    }

    /** For each index that its table's rows keep from being built, a sentence that names the remedy. */
    public List<String> problems() throws SQLException {
        return read(
                "error IS NOT NULL",
                row ->
                        "The global index %s of %s is not ready: %s. Change or delete the rows that repeat the value; a router then goes on by itself."
                                .formatted(
                                        row.getString("index_name"),
                                        row.getString("table_name"),
                                        row.getString("error")));
    }

    private <T> List<T> read(String condition, Sql.Mapper<T> mapper, Object... arguments) throws SQLException {
        try {
            return Sql.list(
                    home, "SELECT * FROM " + table + " WHERE " + condition + " ORDER BY name", mapper, arguments);
        } catch (SQLException e) {
            // Reports read format 1 as it is.
            if (ErrorKind.MISSING_TABLE.covers(e)
                    && new CatalogStore(home, names).state().format() == 1) {
                return List.of();
            }
            throw e;
        }
    }

    private static GlobalIndex indexIn(ResultSet row) throws SQLException {
        return new GlobalIndex(
                row.getString("name"),
                row.getString("table_name"),
                row.getString("index_name"),
                row.getString("signature"),
                GlobalIndex.State.valueOf(row.getString("state")));
    }

    /** Its hidden table must be on every shard. */
    public void add(GlobalIndex index) throws SQLException {
        Sql.update(
                home,
                "INSERT INTO " + table + " (name, table_name, index_name, signature, state) VALUES (?, ?, ?, ?, ?)",
                index.name(),
                index.baseTable(),
                index.index(),
                index.signature(),
                index.state().name());
    }

    public void setState(GlobalIndex index, GlobalIndex.State state) throws SQLException {
        Sql.update(
                home,
                "UPDATE " + table + " SET state = ?, checkpoint = NULL, error = NULL WHERE name = ?",
                state.name(),
                index.name());
    }

    /** After its table was renamed. The name is in any spelling. */
    void move(String index, String baseTable) throws SQLException {
        TableDefinition renamed = new TableReader(home, names.database()).read(baseTable);
        if (renamed != null) {
            Sql.update(home, "UPDATE " + table + " SET table_name = ? WHERE name = ?", renamed.name(), index);
        }
    }

    public void remove(GlobalIndex index) throws SQLException {
        Sql.update(home, "DELETE FROM " + table + " WHERE name = ?", index.name());
    }

    /** Makes changes in one transaction with a new schema version, so that no router misses them if this one dies. */
    public void announce(Sql.Work<?> changes) throws SQLException {
        Sql.transaction(home, () -> {
            new CatalogStore(home, names).raise("schema_version");
            return changes.run();
        });
    }

    /** How far it is filled; null until every writer is known to keep its entries. */
    public @Nullable String checkpoint(GlobalIndex index) throws SQLException {
        return Sql.string(home, "SELECT checkpoint FROM " + table + " WHERE name = ?", index.name());
    }

    public void setCheckpoint(GlobalIndex index, @Nullable String checkpoint) throws SQLException {
        Sql.update(
                home, "UPDATE " + table + " SET checkpoint = ?, error = NULL WHERE name = ?", checkpoint, index.name());
    }

    public void setError(GlobalIndex index, String error) throws SQLException {
        Sql.update(home, "UPDATE " + table + " SET error = ? WHERE name = ?", error, index.name());
    }

    /** The folded names of the tables whose indexes may not be those that they should have. */
    public List<String> due() throws SQLException {
        // A derived rule goes with its table, and a crash can leave the indexes behind.
        String sql = """
                SELECT table_name FROM %s WHERE indexes_due
                UNION SELECT table_name FROM %s WHERE LOWER(table_name) NOT IN (SELECT LOWER(table_name) FROM %1$s)
                ORDER BY 1""";
        return Sql.strings(home, sql.formatted(rules, table));
    }

    /** The names are folded. False if nothing changed. */
    public boolean setDue(Collection<String> baseTables, boolean due) throws SQLException {
        if (baseTables.isEmpty()) {
            return false;
        }
        String sql = "UPDATE %s SET indexes_due = %s WHERE indexes_due <> %2$s AND table_name IN (?%s)"
                .formatted(rules, due, ", ?".repeat(baseTables.size() - 1));
        return Sql.update(home, sql, baseTables.toArray()) > 0;
    }
}
