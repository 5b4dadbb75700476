package io.shardrouter.session.command;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.write.FileLoad;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.view.LoadThrough;
import io.shardrouter.schema.Layout;
import io.shardrouter.session.LocalFiles;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.Upload;
import io.shardrouter.session.UserVariables;
import io.shardrouter.session.statement.Describer;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.PlannerView;
import io.shardrouter.session.statement.RequirementRules;
import io.shardrouter.session.statement.SpreadStatement;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** {@code LOAD DATA LOCAL}: takes the client's file, and runs the load as one write. Blocks. */
final class LoadStatement {

    private final Execution execution;
    private final SessionState session;
    private final Command.LoadData statement;
    private final Layout layout;

    LoadStatement(Execution execution, Command.LoadData statement, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.statement = statement;
        this.layout = layout;
    }

    Reply run() throws SQLException {
        if (!statement.local()) {
            throw Refusal.of("The servers' files cannot be read through the router. Use LOAD DATA LOCAL INFILE.");
        }
        if (execution.tokens.is(1, "XML")) {
            throw Refusal.of("LOAD XML does not run through the router. Convert the file for LOAD DATA LOCAL INFILE.");
        }
        LoadThrough through = execution.views().expand(statement, execution.tokens, layout);
        return through == null
                ? run(statement, execution.tokens, List.of())
                : run((Command.LoadData) Parser.parse(through.tokens()), through.tokens(), through.checks());
    }

    private Reply run(Command.LoadData onTable, Tokens text, List<RowCheck> checks) throws SQLException {
        PlannerView facts = new PlannerView(session);
        String charset = session.variables.inert.get("character_set_database");
        FileLoad load = new FileLoad(
                onTable,
                new Bindings(text, execution.parameters, facts, layout),
                session.variables.settings(),
                charset == null ? null : charset.replace("'", ""));
        Tokens tokens = Lexer.lex(load.outline(), execution.tokens.mode());
        Describer.Analyzed analyzed = execution.describer().analyze(tokens);
        Analysis analysis = checks.isEmpty()
                ? analyzed.analysis()
                : NotLoaded.loading(() ->
                        AnalysisCache.analyzeOnce(tokens, analyzed.layout().schema(), checks));
        Plan.SpreadWrite outline =
                new Plan.SpreadWrite(analysis, new Bindings(tokens, Parameters.NONE, facts, analyzed.layout()));
        if (outline.analysis().traits().namedLocks()) {
            throw Refusal.of("LOAD DATA cannot use a named lock. Use two statements.");
        }
        if (session.isReadOnly()) {
            throw session.readOnlyError();
        }
        session.tableLocks.admit(outline.analysis(), tokens);
        if (session.upload != null) {
            // This is a further attempt, and the client sends its file only once.
            return write(load, outline, session.upload);
        }
        // A mistake in the statement should not cost the transfer.
        Describer describer = execution.describer();
        var unused = describer.describe(Objects.requireNonNull(describer.describable(tokens)), true);
        return receiveAndWrite();
    }

    private Reply receiveAndWrite() throws SQLException {
        LocalFiles files =
                session.localFiles != null ? session.localFiles : new PermittedFolder(session.cluster.settings());
        try (Upload upload = new Upload(session.cluster.settings().limits().maxSpool())) {
            files.copy(execution.tokens.name(statement.file()), upload);
            session.upload = upload;
            // The shards may have changed during the transfer.
            return execution.attempt();
        } catch (IOException e) {
            throw diskError(e);
        } finally {
            session.upload = null;
        }
    }

    private Reply write(FileLoad load, Plan.SpreadWrite outline, Upload upload) throws SQLException {
        if (!execution.enter(outline.analysis())
                || !execution.beginWrite(outline.bindings().layout())) {
            return execution.attempt();
        }
        Analysis analysis = outline.analysis();
        Requirements needs = NotLoaded.loading(
                () -> RequirementRules.of(session, analysis, outline.bindings().tokens()));
        if (execution.renewsSnapshots(analysis, needs)) {
            return execution.attempt();
        }
        Reply reply = new SpreadStatement(
                        execution, analysis, outline.bindings().layout(), needs)
                .run(scope -> {
                    try {
                        return Rows.of(load.run(outline, upload.content(), scope, session.cluster.ids()));
                    } catch (IOException e) {
                        throw diskError(e);
                    }
                });
        try {
            load.variables().forEach((name, literal) -> session.variables.set(UserVariables.key(name), literal));
            session.makeRoomFor(session.variables);
        } catch (Refusal | SQLException tooLarge) {
            // The rows are stored, so the statement must not fail.
            load.variables().keySet().forEach(name -> session.variables.set(UserVariables.key(name), null));
        }
        return reply;
    }

    private static SQLException diskError(IOException cause) {
        String message =
                "Cannot keep the file in the router's temporary folder: %s. Free space, or set java.io.tmpdir.";
        return ErrorCode.ERROR_ON_WRITE.error(message.formatted(cause.getMessage()));
    }
}
