package io.shardrouter.execute.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.execute.Scope;
import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.write.InsertPlanner;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Write;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One {@code LOAD DATA LOCAL}. The router reads the lines, and writes them as {@code INSERT}s of one statement. */
public final class FileLoad {
    /** Fewer than would make the parts of an INSERT give up their row numbers. */
    private static final int BATCH_ROWS = 999;

    private static final int BATCH_CHARACTERS = 512 * 1024;

    private final Command.LoadData load;
    private final Tokens tokens;
    private final boolean replace;
    private final Delimiters delimiters;
    private final FileText text;
    private final long ignoredLines;
    private Map<String, @Nullable String> variables = Map.of();

    /** Refuses a format that the router cannot read exactly. */
    public FileLoad(
            Command.LoadData load, Bindings bindings, SessionSettings settings, @Nullable String databaseCharset)
            throws SQLException {
        this.load = load;
        this.tokens = bindings.tokens();
        this.replace = tokens.is(load.file() + 1, "REPLACE");
        this.delimiters = new Delimiters(load.format(), tokens, settings.clientCharset());
        this.text = new FileText(load.format(), bindings, settings, databaseCharset);
        this.ignoredLines = load.ignoredLines() < 0
                ? 0
                : tokens.value(load.ignoredLines()) instanceof Value.Int count ? count.value() : Long.MAX_VALUE;
        if (ignoredLines > 0 && delimiters.lineEnd.length == 0) {
            throw Refusal.of("IGNORE … LINES needs lines with an end of their own. Remove those lines from the file.");
        }
    }

    /** An INSERT that reads and writes what the load does, for the session to plan it by. It is never run. */
    public String outline() {
        StringJoiner columns = new StringJoiner(",", "(", ")");
        StringJoiner values = new StringJoiner(",", " VALUES (", ")");
        for (Write.Assignment assignment : load.set()) {
            columns.add(Quote.name(assignment.column().name().text()));
            values.add(tokens.text(assignment.value()));
        }
        return head() + columns + values;
    }

    /** Without REPLACE, LOCAL implies IGNORE. */
    private String head() {
        String partitions =
                load.partitions().stream().map(name -> Quote.name(name.text())).collect(Collectors.joining(","));
        return (replace ? "REPLACE INTO " : "INSERT IGNORE INTO ")
                + tokens.text(load.table())
                + (partitions.isEmpty() ? " " : " PARTITION (" + partitions + ") ");
    }

    /** Blocks. After any exception the session undoes what has been written. */
    public Outcome run(Plan.SpreadWrite outline, InputStream content, Scope scope, IdBlocks ids)
            throws SQLException, IOException {
        RunningWrite running = new RunningWrite(outline, scope, ids, false);
        WriteTotals totals = new WriteTotals();
        LoadWarnings warnings =
                new LoadWarnings(scope, replace && outline.bindings().facts().isStrict());
        running.warnings.redirect(warnings::addOfInsert);
        InsertShape shape =
                NotLoaded.loading(() -> InsertPlanner.shapeOf(running.planning(outline), running.home::temporaryTable));
        LoadedRows rows = new LoadedRows(load, tokens, shape.table(), text, warnings);
        DelimitedFile file =
                new DelimitedFile(content, delimiters, scope.memory().work());
        file.skipLines(ignoredLines);

        Work batchMemory = scope.memory().work();
        long records = 0;
        List<byte @Nullable []> line = file.nextLine(rows.width());
        while (!line.isEmpty()) {
            StringJoiner sql = new StringJoiner(",", head() + rows.columnList() + " VALUES ", "");
            long end = records + BATCH_ROWS;
            do {
                sql.add(rows.values(line, ++records));
                if (file.hadSurplus()) {
                    warnings.surplusFields(records);
                }
                line = file.nextLine(rows.width());
            } while (!line.isEmpty() && records < end && sql.length() < BATCH_CHARACTERS);
            scope.checkCancelled();
            batchMemory.require((long) ReservingRows.COPIES * Math.min(sql.length(), BATCH_CHARACTERS));
            insert(sql.toString(), running, totals, warnings);
            warnings.endBatch(records);
        }
        variables = rows.variables();
        return report(totals.finish((Write) outline.analysis().statement(), running), records, scope.warningCount());
    }

    private static void insert(String sql, RunningWrite running, WriteTotals totals, LoadWarnings warnings)
            throws SQLException {
        Plan.SpreadWrite batch = running.analyze(sql);
        try {
            running.run(batch, true, totals);
        } catch (SQLException e) {
            throw warnings.ofInsert(e);
        }
    }

    private Outcome report(Outcome inserted, long records, long warnings) {
        long affected = inserted.affectedRows();
        String info = "Records: %s  Deleted: %s  Skipped: %s  Warnings: %s"
                .formatted(records, replace ? affected - records : 0, replace ? 0 : records - affected, warnings);
        return new Outcome(affected, 0, inserted.warnings(), info, null);
    }

    /** After {@link #run}: what the last line left in user variables, as literals by name. */
    public Map<String, @Nullable String> variables() {
        return variables;
    }
}
