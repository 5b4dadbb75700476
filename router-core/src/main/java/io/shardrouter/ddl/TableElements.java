package io.shardrouter.ddl;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Rewrites the list of a {@code CREATE TABLE}, or the actions of an {@code ALTER TABLE}; a {@code CREATE INDEX} becomes one. */
final class TableElements {
    private final DdlText text;
    private final Tokens tokens;
    private final boolean creates;

    /** The last token of each foreign key's clause, by its {@code REFERENCES}. */
    private final Map<Integer, Integer> references = new TreeMap<>();

    private record Range(int first, int last) {}

    TableElements(DdlText text) {
        this.text = text;
        this.tokens = text.tokens();
        this.creates = text.ddl().kind() == Ddl.Kind.CREATE_TABLE;
        for (Ddl.TableUse use : text.ddl().tables()) {
            if (use.role() == Ddl.Role.REFERENCES && tokens.is(use.first() - 1, "REFERENCES")) {
                references.put(use.first() - 1, endOfReference(use.last() + 1));
            }
        }
    }

    private int endOfReference(int afterTable) {
        int next = tokens.is(afterTable, "(") ? tokens.endOfList(afterTable + 1, false) + 1 : afterTable;
        next += tokens.is(next, "MATCH") ? 2 : 0;
        while (tokens.is(next, "ON")) {
            next += tokens.is(next + 2, "SET") || tokens.is(next + 2, "NO") ? 4 : 3;
        }
        return next - 1;
    }

    /** Whether an action drops the foreign key of this name. */
    boolean dropsForeignKey(String name) {
        return text.ddl().actions().stream()
                .map(this::droppedName)
                .anyMatch(dropped -> dropped >= 0 && tokens.name(dropped).equalsIgnoreCase(name));
    }

    boolean dropsIndex(String name) {
        return text.ddl().actions().stream()
                .mapToInt(Ddl.Action::first)
                .anyMatch(at -> tokens.is(at, "DROP")
                        && isIndex(at + 1)
                        && tokens.name(at + 2).equalsIgnoreCase(name));
    }

    private boolean isIndex(int token) {
        return tokens.is(token, "KEY") || tokens.is(token, "INDEX");
    }

    /** The token of the name in {@code DROP FOREIGN KEY} or {@code DROP CONSTRAINT}, or -1. */
    private int droppedName(Ddl.Action action) {
        int at = action.first();
        return !tokens.is(at, "DROP")
                ? -1
                : tokens.is(at + 1, "FOREIGN") ? at + 3 : tokens.is(at + 1, "CONSTRAINT") ? at + 2 : -1;
    }

    /** Whether only foreign keys can change the table's plain indexes. */
    boolean leavesIndexes() {
        return creates
                ? listAt(opening()).stream().noneMatch(element -> isIndex(element.first()))
                : !text.ddl().actions().isEmpty()
                        && text.ddl().actions().stream()
                                .allMatch(action -> tokens.is(action.first(), "ADD")
                                        && !isIndex(action.first() + 1)
                                        && listIn(action) < 0);
    }

    /** The whole {@code ALTER TABLE}, behind these actions. */
    String after(List<String> actions) {
        if (actions.isEmpty()) {
            return text.unqualified();
        }
        List<String> all = new ArrayList<>(actions);
        Splicer splicer = text.unqualifying();
        all.addAll(indexAsActions());
        text.ddl().actions().forEach(action -> all.add(splicer.render(action)));
        return alter(all, "");
    }

    /**
     * The statement without the foreign keys that it defines, behind other elements or actions. Empty if nothing is left.
     *
     * @param absent the foreign keys that the table lacks, and that must therefore not be dropped
     */
    String withoutForeignKeys(List<String> before, List<ForeignKey> absent) {
        Splicer splicer = text.unqualifying();
        references.forEach((first, last) -> splicer.replace(first, last, ""));
        List<String> all = new ArrayList<>(before);
        if (creates) {
            all.addAll(kept(opening(), splicer));

            return splicer.render(0, opening())
                    + String.join(", ", all)
                    + splicer.render(tokens.endOfList(opening() + 1, false), tokens.count() - 1);
        }
        all.addAll(indexAsActions());
        // Clauses about partitions follow the last action without a comma.
        String tail = "";
        for (Ddl.Action action : text.ddl().actions()) {
            int dropped = droppedName(action);
            int end = dropped >= 0 && absent.stream().anyMatch(key -> key.name().equalsIgnoreCase(tokens.name(dropped)))
                    ? dropped
                    : endOfForeignKey(new Range(action.first() + 1, action.last()));
            int list = listIn(action);
            if (end >= 0) {
                tail = splicer.render(end + 1, action.last());
            } else if (list >= 0) {
                List<String> kept = kept(list, splicer);
                all.addAll(kept.isEmpty() ? List.of() : List.of("ADD (" + String.join(", ", kept) + ")"));
                tail = splicer.render(tokens.endOfList(list + 1, false) + 1, action.last());
            } else {
                all.add(splicer.render(action));
            }
        }
        return alter(all, tail);
    }

    private String alter(List<String> actions, String tail) {
        return actions.isEmpty() && tail.isEmpty()
                ? ""
                : ("ALTER TABLE " + Quote.name(text.target()) + " " + String.join(", ", actions) + " " + tail).strip();
    }

    private int opening() {
        return text.ddl().tables().get(0).last() + 1;
    }

    /** The parenthesis of {@code ADD [COLUMN] (…)}, or -1. */
    private int listIn(Ddl.Action action) {
        int at = action.first() + (tokens.is(action.first() + 1, "COLUMN") ? 2 : 1);
        return tokens.is(action.first(), "ADD") && tokens.is(at, "(") ? at : -1;
    }

    private List<Range> listAt(int opening) {
        List<Range> elements = new ArrayList<>();
        int separator = opening;
        do {
            int next = tokens.endOfList(separator + 1, true);
            elements.add(new Range(separator + 1, next - 1));
            separator = next;
        } while (tokens.is(separator, ","));
        return elements;
    }

    private List<String> kept(int opening, Splicer splicer) {
        return listAt(opening).stream()
                .filter(element -> endOfForeignKey(element) < 0)
                .map(element -> splicer.render(element.first(), element.last()))
                .toList();
    }

    /** -1 unless the element is a foreign key. */
    private int endOfForeignKey(Range element) {
        int at = element.first();
        boolean is = tokens.is(at, "FOREIGN")
                || (tokens.is(at, "CONSTRAINT") && (tokens.is(at + 1, "FOREIGN") || tokens.is(at + 2, "FOREIGN")));
        return references.entrySet().stream()
                .filter(clause -> is && clause.getKey() > at && clause.getKey() <= element.last())
                .mapToInt(Map.Entry::getValue)
                .findFirst()
                .orElse(-1);
    }

    /** Nothing unless the statement is a {@code CREATE INDEX}. */
    private List<String> indexAsActions() {
        if (text.ddl().kind() != Ddl.Kind.CREATE_INDEX) {
            return List.of();
        }
        Ddl.TableUse table = text.ddl().tables().get(0);
        Splicer splicer = tokens.splicer().replace(0, 0, "ADD").replace(table.first() - 1, table.last(), "");
        for (int i = tokens.endOfList(opening() + 1, false); i < tokens.count(); i++) {
            if (tokens.is(i, "ALGORITHM") || tokens.is(i, "LOCK")) {
                splicer.insertBefore(i, ", ");
            }
        }
        return List.of(splicer.render(0, tokens.count() - 1));
    }
}
