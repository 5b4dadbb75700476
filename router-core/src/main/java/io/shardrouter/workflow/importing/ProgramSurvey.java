package io.shardrouter.workflow.importing;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.ddl.CreateCheck;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Chooses the views and stored programs that the database can have, and says why not the others. */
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

    /** Refuses those that cannot run behind the router, and names the ones in home that no longer could. Gives the shards' share. */
    ShardPrograms judge() throws SQLException {
        Programs all = new ProgramReader(home, future.database()).all(future.defaults());
        Map<Program, StoredProgram> imported = new HashMap<>();
        for (StoredProgram program : accepted.values()) {
            Program stored = program.asStored();
            if (stored != null) {
                imported.put(stored, program);
                all = all.with(stored);
            } else {
                Ddl view = (Ddl) Parser.parse(program.tokens());
                all = all.withView(
                        future.defaults().fold(program.name()),
                        Programs.ViewUse.of(Objects.requireNonNull(view.query())));
            }
        }
        Schema planned = future.with(all);
        for (Program program : all.all()) {
            String objection = NotLoaded.loading(() -> ProgramJudge.of(planned).reach(program))
                    .objection();
            StoredProgram stored = imported.get(program);
            if (objection != null && stored != null) {
                refuse(stored, "It " + objection + ".");
                all = all.without(program.kind(), program.name());
            } else if (objection != null) {
                findings.problems.add("The %s, which is here already, %s. Drop it.".formatted(program, objection));
            }
        }
        return ShardPrograms.of(future.with(all));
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
