package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Derives the shards' {@code CREATE} or {@code ALTER} from what it does in home. Shards lack the foreign keys that span,
 * so all that MySQL would derive from a foreign key is spelt out for them: its name, its index, and the end of that index
 * when a better one comes.
 */
final class ShardStatement {
    private static final String PROBE = "~probe";

    private final DdlText text;
    private final DdlText afterwards;
    private final TableElements elements;
    private final Scratch scratch;
    private final String settings;

    /** The actions that drop the indexes which home would drop by itself. */
    private final List<String> drops = new ArrayList<>();

    /** The text has the present rules, and the edits lead to those afterwards. */
    ShardStatement(DdlText text, RuleEdits rules, Scratch scratch, String settings) {
        this.text = text;
        this.afterwards = text.under(rules);
        this.elements = new TableElements(text);
        this.scratch = scratch;
        this.settings = settings;
    }

    /**
     * MySQL silently drops an index that it made for a foreign key when another can serve. A copy made from text does not
     * know which those are, so this runs the trial again where it has gone another way than home would.
     */
    boolean repeatTrialAsInHome(TableDefinition before, TableDefinition after, String home) throws SQLException {
        List<Index> candidates = new ArrayList<>();
        for (Index index : before.indexes()) {
            if (isSuperseded(index, before, after)) {
                candidates.add(index);
            }
        }
        if (candidates.isEmpty()) {
            return false;
        }
        String probe = Quote.name(PROBE);
        scratch.run(TableReader.PLAIN_SESSION, "CREATE TABLE " + probe + " LIKE " + Quote.name(home, before.name()));
        for (Index index : candidates) {
            scratch.run(
                    TableReader.PLAIN_SESSION,
                    "ALTER TABLE %s ADD KEY %s (%s)"
                            .formatted(
                                    probe,
                                    Quote.name(PROBE + candidates.indexOf(index)),
                                    DdlText.list(index.columns())));
        }
        List<Index> surviving = scratch.definition(PROBE).indexes();
        candidates.stream()
                .filter(index -> !surviving.contains(index))
                .forEach(index -> drops.add("DROP KEY " + Quote.name(index.name())));
        if (!drops.isEmpty()) {
            scratch.fillSparingly(text);
            scratch.run(settings, elements.after(drops));
        }
        return !drops.isEmpty();
    }

    private boolean isSuperseded(Index index, TableDefinition before, TableDefinition after) throws SQLException {
        if (!isPlain(index) || !after.indexes().contains(index) || elements.dropsIndex(index.name())) {
            return false;
        }
        int size = index.parts().size();
        for (Index other : after.indexes()) {
            if (!before.indexes().contains(other)
                    && other.type().equals("BTREE")
                    && other.parts().size() >= size
                    && other.parts().subList(0, size).equals(index.parts())
                    && scratch.ascends(after.name(), other, size)) {
                return true;
            }
        }
        return added(before, after).stream().anyMatch(key -> key.columns().equals(index.columns()));
    }

    private static boolean isPlain(Index index) {
        return !index.unique()
                && index.type().equals("BTREE")
                && index.parts().stream().allMatch(part -> part.column() != null && part.prefix() == 0);
    }

    /** The foreign keys that the statement defines. {@code before} is null for a new table. */
    List<ForeignKey> added(@Nullable TableDefinition before, TableDefinition after) {
        Set<String> kept = new HashSet<>();
        if (before != null) {
            // A generated name follows its table's.
            String generated = before.name() + "_ibfk_";
            before.foreignKeys().stream()
                    .map(ForeignKey::name)
                    .filter(name -> !elements.dropsForeignKey(name))
                    .forEach(name -> kept.add(
                            name.startsWith(generated)
                                    ? after.name()
                                            + name.substring(before.name().length())
                                    : name));
        }
        return after.foreignKeys().stream()
                .filter(key -> !kept.contains(key.name()))
                .toList();
    }

    /**
     * Null if the shards can run the user's own statement; empty if they stay as they are. It may empty the scratch schema.
     *
     * @param before null for a new table, and then {@code beforeText} is not used
     */
    @Nullable
    String derive(@Nullable TableDefinition before, String beforeText, TableDefinition after) throws SQLException {
        List<ForeignKey> old = before == null ? List.of() : before.foreignKeys();
        List<ForeignKey> absent = old.stream().filter(text::spans).toList();
        List<ForeignKey> added = added(before, after);
        boolean asInHome = added.isEmpty()
                ? absent.stream().noneMatch(key -> elements.dropsForeignKey(key.name()))
                : absent.isEmpty() && added.stream().noneMatch(afterwards::spans);
        if (asInHome && drops.isEmpty()) {
            return null;
        }
        String add = before == null ? "" : "ADD ";
        List<String> spelt = new ArrayList<>(drops);
        for (Index index : added.isEmpty() ? List.<Index>of() : implicitIndexes(before, beforeText, after)) {
            spelt.add(add + "KEY " + Quote.name(index.name()) + " (" + DdlText.list(index.columns()) + ")");
        }
        added.stream().filter(key -> !afterwards.spans(key)).forEach(key -> spelt.add(add + ShardText.clauseOf(key)));
        return elements.withoutForeignKeys(spelt, absent);
    }

    /** The indexes that home gets, and that the statement does not give a table without foreign keys. */
    private List<Index> implicitIndexes(@Nullable TableDefinition before, String beforeText, TableDefinition after)
            throws SQLException {
        List<Index> declared = new ArrayList<>(before == null ? List.of() : before.indexes());
        if (!elements.leavesIndexes() || !drops.isEmpty()) {
            List<ForeignKey> old = before == null ? List.of() : before.foreignKeys();
            scratch.clear();
            if (before != null) {
                scratch.run(TableReader.PLAIN_SESSION, ShardText.without(beforeText, old));
            }
            String rest = elements.withoutForeignKeys(drops, old);
            if (!rest.isEmpty()) {
                scratch.run(settings, rest);
            }
            declared = new ArrayList<>(scratch.definition(after.name()).indexes());
        }
        List<Index> unmatched = new ArrayList<>();
        for (Index index : after.indexes()) {
            if (isPlain(index) && !declared.remove(index)) {
                unmatched.add(index);
            }
        }
        // One without a name gets another where a foreign key's index has taken its first choice.
        for (Index other : declared) {
            unmatched.stream()
                    .filter(index -> isPlain(other) && index.parts().equals(other.parts()))
                    .findFirst()
                    .ifPresent(unmatched::remove);
        }
        return unmatched;
    }
}
