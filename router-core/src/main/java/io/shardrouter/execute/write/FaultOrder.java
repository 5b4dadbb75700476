package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;

/**
 * Which of a new row's faults InnoDB meets first. It fills one index after the other, and in each checks the foreign keys
 * that use it, and then its uniqueness. The lower place comes first.
 */
record FaultOrder(Table table) {
    int of(Index unique) {
        return 2 * placeOf(unique) + 1;
    }

    int of(ForeignKey key) {
        List<Index.Part> parts =
                key.columns().stream().map(name -> new Index.Part(name, 0)).toList();
        return table.indexes().stream()
                .filter(index -> Collections.indexOfSubList(index.parts(), parts) == 0)
                .mapToInt(index -> 2 * placeOf(index))
                .min()
                .orElse(Integer.MAX_VALUE);
    }

    /** Of what MySQL has said; empty unless that names one of the table's keys. */
    OptionalInt of(Warning fault) {
        if (ErrorCode.DUPLICATE_KEY.is(fault)) {
            return table.indexes().stream()
                    .filter(index -> fault.message().contains("'" + table.name() + "." + index.name() + "'"))
                    .mapToInt(this::of)
                    .findFirst();
        }
        return table.foreignKeys().stream()
                .filter(key -> ErrorCode.NO_REFERENCED_ROW_2.is(fault)
                        && fault.message().contains("CONSTRAINT " + Quote.name(key.name())))
                .mapToInt(this::of)
                .findFirst();
    }

    private int placeOf(Index index) {
        return index.primary() ? -1 : table.expressions().keyOrder().indexOf(index.name());
    }
}
