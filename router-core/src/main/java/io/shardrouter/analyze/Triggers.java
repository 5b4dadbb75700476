package io.shardrouter.analyze;

import io.shardrouter.schema.Program;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Refusal;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The triggers of one table. */
public record Triggers(Table table, List<Trigger> all) {
    /** {@code event} is INSERT, UPDATE or DELETE; null if it is not known. */
    public record Trigger(
            Program program, boolean before, @Nullable String event, ProgramReach reach) {}

    public boolean isEmpty() {
        return all.isEmpty();
    }

    public Triggers on(String event) {
        return only(trigger -> trigger.event == null || trigger.event.equals(event));
    }

    public Triggers before(String event) {
        return on(event).only(Trigger::before);
    }

    /** Those whose firing leaves a trace beyond their row. */
    public Triggers changingState() {
        return only(trigger -> trigger.reach.changesState());
    }

    /** Those to which it matters on which shard, and between which other writes, they fire. */
    public Triggers usingRows() {
        return only(trigger -> trigger.reach.changesState() || trigger.reach.usesShardedTables());
    }

    public Triggers writingForeignKeys() {
        return only(trigger -> trigger.reach.written().stream()
                .anyMatch(other ->
                        !other.foreignKeys().isEmpty() || !other.referencedBy().isEmpty()));
    }

    /** Those that may set one of these columns. */
    public Triggers setting(Collection<TableColumn> columns) {
        return only(trigger -> columns.stream()
                .anyMatch(column ->
                        trigger.reach.setColumns().contains(column.name().toLowerCase(Locale.ROOT))));
    }

    private Triggers only(Predicate<Trigger> which) {
        return isEmpty() ? this : new Triggers(table, all.stream().filter(which).toList());
    }

    /** Unless there are none. {@code when} ends a sentence that says where they would not fire as in MySQL. */
    public void refuse(String when, String remedy) {
        if (!isEmpty()) {
            throw Refusal.of("The %s on %s would not fire as in MySQL %s. %s."
                    .formatted(all.get(0).program, table, when, remedy));
        }
    }
}
