package io.shardrouter.execute.route;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognizes the errors of a server that has a change of keys already, of which the statement's layout knows nothing. */
final class KeyChangeErrors {
    private static final String NAME = "`((?:[^`]|``)+)`";
    private static final Pattern MISSING_INDEX = Pattern.compile("Key '(.+)' doesn't exist in table '(.+)'");
    private static final Pattern MISSING_PARENT = Pattern.compile("\\." + NAME + ", CONSTRAINT " + NAME);

    private KeyChangeErrors() {}

    /** May block. */
    static boolean explain(SQLException error, Schema used) throws SQLException {
        if (ErrorCode.KEY_DOES_NOT_EXIST.is(error)) {
            Matcher names = MISSING_INDEX.matcher(String.valueOf(error.getMessage()));
            Table table = names.find() ? used.loadTable(names.group(2)) : null;
            return table != null
                    && table.indexes().stream()
                            .anyMatch(index -> index.name().equals(names.group(1))
                                    && !table.expressions().invisible().contains(index.name()));
        }
        if (ErrorCode.NO_REFERENCED_ROW_2.is(error)) {
            // Home has checked a new foreign key against its empty copy of a sharded parent.
            Matcher names = MISSING_PARENT.matcher(String.valueOf(error.getMessage()));
            Table table = names.find() ? used.loadTable(names.group(1).replace("``", "`")) : null;
            return table != null
                    && table.placement() != Placement.SHARDED
                    && table.foreignKeys().stream()
                            .noneMatch(key -> key.name().equals(names.group(2).replace("``", "`")));
        }
        return false;
    }
}
