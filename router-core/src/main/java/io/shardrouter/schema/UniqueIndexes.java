package io.shardrouter.schema;

import io.shardrouter.sql.Refusal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;

/** A table's unique indexes, as a search for a row's duplicate needs them. */
public final class UniqueIndexes {
    private UniqueIndexes() {}

    /** In the order in which MySQL looks for a duplicate. */
    public static List<Index> of(Table table) {
        List<String> order = table.expressions().keyOrder();
        return table.indexes().stream()
                .filter(Index::unique)
                .sorted(Comparator.comparing((Index index) -> !index.primary())
                        .thenComparing(index -> order.indexOf(index.name())))
                .toList();
    }

    /** The same as keys. One that holds within each location is no key of the table's, and has no exact digests. */
    public static List<GlobalKey> asKeys(Table table) {
        List<GlobalKey> keys = new ArrayList<>();
        for (Index index : of(table)) {
            GlobalKey global = table.globalKey(index);
            if (global != null && global.unique()) {
                keys.add(global);
            } else if (!table.expressions().isMultiValued(index)) {
                keys.add(local(index, table));
            }
        }
        return keys;
    }

    private static GlobalKey local(Index index, Table table) {
        Iterator<String> functional = table.expressions().of(index).iterator();
        List<KeyPart> parts = new ArrayList<>();
        List<TableColumn> read = new ArrayList<>(table.columns(index.columns()));
        for (Index.Part part : index.parts()) {
            String name = part.column();
            if (name != null) {
                parts.add(KeyPart.byBytes(Objects.requireNonNull(table.column(name)), part.prefix()));
            } else if (functional.hasNext()) {
                String expression = functional.next();
                parts.add(KeyPart.of(expression));
                read.addAll(Expressions.readBy(expression, table.definition()));
            } else {
                throw Refusal.of(
                        "This statement must look for duplicates itself, and cannot in the key %s of %s. Use UPDATE and INSERT."
                                .formatted(index.name(), table));
            }
        }
        return new GlobalKey(
                index,
                parts,
                true,
                false,
                List.of(),
                table.expressions().withInputs(read, table.definition()),
                "",
                null);
    }
}
