package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's record of the tables whose rows may repeat an id on several shards, as format 1 allowed. A table is listed
 * until a search has found it clean. The connection is to home's primary, and names are folded.
 */
public final class RepeatedIds {
    static final String TABLE = """
            repeated_ids (
              table_name VARCHAR(64) PRIMARY KEY,
              checkpoint MEDIUMTEXT,
              finding TEXT)""";

    private final Connection home;
    private final PhysicalNames names;
    private final String table;

    /**
     * One table to be searched.
     *
     * @param checkpoint up to where it is clean; empty at first
     * @param finding a sentence that names the remedy, if the search has stopped at repeated ids
     */
    public record Suspect(
            String table, String checkpoint, @Nullable String finding) {}

    public RepeatedIds(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
        this.table = names.table("repeated_ids");
    }

    /** The search finds out which of them have such a key. */
    void suspectAllSharded() throws SQLException {
        Sql.execute(
                home,
                "INSERT IGNORE INTO %s (table_name) SELECT table_name FROM %s WHERE key_column <> ''"
                        .formatted(table, names.table("table_rules")));
    }

    /** If a suspect had one of these names, any table that has one afterwards is searched from its start. */
    void followRenames(List<String> involved, List<String> afterwards) throws SQLException {
        if (all().stream().map(Suspect::table).anyMatch(involved::contains)) {
            for (String name : afterwards) {
                put(new Suspect(name, "", null));
            }
        }
    }

    public List<Suspect> all() throws SQLException {
        try {
            return Sql.list(
                    home,
                    "SELECT table_name, IFNULL(checkpoint, ''), finding FROM " + table + " ORDER BY 1",
                    row -> new Suspect(row.getString(1), row.getString(2), row.getString(3)));
        } catch (SQLException e) {
            // Reports read format 1 as it is.
            if (ErrorKind.MISSING_TABLE.covers(e)
                    && new CatalogStore(home, names).state().format() == 1) {
                return List.of();
            }
            throw e;
        }
    }

    List<String> problems() throws SQLException {
        return all().stream().map(Suspect::finding).filter(Objects::nonNull).toList();
    }

    public void put(Suspect suspect) throws SQLException {
        Sql.update(
                home,
                "REPLACE INTO " + table + " VALUES (?, ?, ?)",
                suspect.table(),
                suspect.checkpoint(),
                suspect.finding());
    }

    /** Does nothing to a table that has been found clean meanwhile. */
    public void update(Suspect suspect) throws SQLException {
        Sql.update(
                home,
                "UPDATE " + table + " SET checkpoint = ?, finding = ? WHERE table_name = ?",
                suspect.checkpoint(),
                suspect.finding(),
                suspect.table());
    }

    public void remove(String name) throws SQLException {
        Sql.update(home, "DELETE FROM " + table + " WHERE table_name = ?", name);
    }
}
