package io.shardrouter.workflow.importing;

import io.shardrouter.analyze.Program;
import io.shardrouter.analyze.ProgramGuard;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.ddl.CreateCheck;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Chooses the views and stored programs that home can have, and says why not the others. */
final class ProgramSurvey {
    private final Schema future;
    private final Connection home;
    private final SurveyFindings findings;
    private final Map<String, StoredProgram> accepted = new LinkedHashMap<>();

    /** What the origins have and we will not, under that name. */
    private final Set<String> absent;

    ProgramSurvey(Schema future, Connection home, Set<String> absentTables, SurveyFindings findings) {
        this.future = future;
        this.home = home;
        this.absent = new HashSet<>(absentTables);
        this.findings = findings;
    }

    void skip(StoredProgram program) {
        absent.add(program.name());
    }

    void consider(StoredProgram program) throws SQLException {
        String objection = program.create().isEmpty()
                ? "The account may not read its definition. GRANT it SHOW_ROUTINE ON *.*."
                : SurveyFindings.objection(() -> CreateCheck.check(program.tokens(), future, home));
        if (!objection.isEmpty()) {
            refuse(program, objection);
        } else if (!accepted.computeIfAbsent(program.toString(), key -> program).equals(program)) {
            refuse(program, "The sources define it differently.");
        }
    }

    /** Refuses those that would get round a foreign key, and names the ones in home that would. */
    void guardKeys() throws SQLException {
        Map<Program, StoredProgram> imported = new LinkedHashMap<>();
        for (StoredProgram program : accepted.values()) {
            Tokens tokens = program.tokens();
            imported.put(Objects.requireNonNull(Program.definedBy((Ddl) Parser.parse(tokens), tokens)), program);
        }
        List<Program> all = new ArrayList<>(imported.keySet());
        all.addAll(new ProgramReader(home, future.database()).all(future.defaults()));
        ProgramGuard guard = new ProgramGuard(future, all);
        for (Program program : all) {
            String objection = NotLoaded.loading(() -> Optional.ofNullable(guard.objection(program)))
                    .orElse(null);
            StoredProgram stored = imported.get(program);
            if (objection != null && stored != null) {
                refuse(stored, "It " + objection + ".");
            } else if (objection != null) {
                findings.problems.add("The %s, which is here already, %s. Drop it.".formatted(program, objection));
            }
        }
    }

    /** Those that need nothing which stays behind. */
    List<StoredProgram> accepted() {
        for (int known = -1; known != accepted.size(); ) {
            known = accepted.size();
            for (StoredProgram program : List.copyOf(accepted.values())) {
                absentName(program)
                        .ifPresent(name ->
                                refuse(program, "It uses " + name + ", which is not imported under that name."));
            }
        }
        return List.copyOf(accepted.values());
    }

    private Optional<String> absentName(StoredProgram program) {
        Tokens tokens = program.tokens();
        return IntStream.range(1, tokens.count())
                .filter(i -> tokens.kind(i) == TokenKind.WORD || tokens.kind(i) == TokenKind.NAME)
                .filter(i -> !tokens.is(i - 1, ".") && !tokens.is(i - 1, "AS"))
                .mapToObj(tokens::name)
                .filter(name -> absent.contains(name) && !name.equals(program.name()))
                .findFirst();
    }

    private void refuse(StoredProgram program, String reason) {
        accepted.remove(program.toString());
        absent.add(program.name());
        findings.problems.add("The %s cannot be imported, so --skip it. %s".formatted(program, reason));
    }
}
