package io.shardrouter.schema;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableName;
import java.text.Normalizer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored programs of a database, and the views through which they may reach tables and functions.
 *
 * @param all the triggers of one table and event in the order in which they fire
 * @param views by folded name
 */
public record Programs(List<Program> all, Map<String, ViewUse> views) {
    public static final Programs NONE = new Programs(List.of(), Map.of());

    /** What a view names itself. */
    public record ViewUse(Set<String> tables, Set<String> functions) {
        public static ViewUse of(Node query) {
            return new ViewUse(
                    Nodes.all(query, TableName.class).stream()
                            .map(table -> table.name().text())
                            .collect(Collectors.toSet()),
                    Nodes.all(query, Expr.StoredCall.class).stream()
                            .map(call -> call.name().text())
                            .collect(Collectors.toSet()));
        }
    }

    public @Nullable Program find(Program.Kind kind, String name) {
        return all.stream()
                .filter(program -> program.is(kind, name))
                .findFirst()
                .orElseGet(() -> kind == Program.Kind.TRIGGER ? null : withoutAccents(kind, name));
    }

    /** MySQL takes a routine's name in any case, and with any accents. */
    private @Nullable Program withoutAccents(Program.Kind kind, String name) {
        return all.stream()
                .filter(program ->
                        program.kind() == kind && plain(program.name()).equals(plain(name)))
                .findFirst()
                .orElse(null);
    }

    static String plain(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toUpperCase(Locale.ROOT)
                .stripTrailing();
    }

    /** In the place of any other of its name. */
    public Programs with(Program program) {
        return new Programs(
                Stream.concat(without(program.kind(), program.name()).all.stream(), Stream.of(program))
                        .toList(),
                views);
    }

    public Programs without(Program.Kind kind, String name) {
        Program gone = find(kind, name);
        return new Programs(
                all.stream().filter(program -> !program.equals(gone)).toList(), views);
    }

    public Programs withView(String foldedName, ViewUse use) {
        Map<String, ViewUse> changed = new HashMap<>(views);
        changed.put(foldedName, use);
        return new Programs(all, changed);
    }

    /** What a view uses through other views too. Of any other name, that is the table. */
    public ViewUse behind(String name, ServerDefaults defaults) {
        ViewUse found = new ViewUse(new TreeSet<>(), new TreeSet<>());
        Set<String> seen = new HashSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(name));
        while (!open.isEmpty()) {
            String next = open.pop();
            ViewUse view = views.get(defaults.fold(next));
            if (view == null) {
                found.tables.add(next);
            } else if (seen.add(defaults.fold(next))) {
                open.addAll(view.tables);
                found.functions.addAll(view.functions);
            }
        }
        return found;
    }
}
