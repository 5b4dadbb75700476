package io.shardrouter.workflow.backup;

import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.workflow.importing.StoredProgram;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;

/** One replica set's copy: its schemas, tables and programs, and the files with its rows. This is a stored format. */
final class Definitions {
    /** The transactions that the rows hold. */
    final GtidSet position;

    final Instant takenAt;
    final String nameCase;
    final List<SchemaCopy> schemas = new ArrayList<>();
    final List<TableCopy> tables = Collections.synchronizedList(new ArrayList<>());
    final List<ProgramCopy> programs = new ArrayList<>();

    /** What a restore will not give back exactly, in sentences. */
    final List<String> warnings = new ArrayList<>();

    record SchemaCopy(String name, String collation, String encryption, boolean readOnly) {}

    /**
     * A table and its rows.
     *
     * @param position the transactions that its rows hold, if it cannot be rolled back; otherwise empty
     */
    record TableCopy(String schema, String name, String create, GtidSet position, RowLayout layout, List<Part> parts) {
        String sql() {
            return Quote.name(schema, name);
        }
    }

    record Part(StoredFile file, long rows) {}

    record ProgramCopy(String schema, StoredProgram program) {}

    Definitions(GtidSet position, Instant takenAt, String nameCase) {
        this.position = position;
        this.takenAt = takenAt;
        this.nameCase = nameCase;
    }

    List<StoredFile> files() {
        return tables.stream()
                .flatMap(table -> table.parts.stream())
                .map(Part::file)
                .toList();
    }

    StoredFile writeTo(Folder folder) throws IOException {
        Lines lines = new Lines();
        lines.add("copy", position, takenAt, nameCase);
        schemas.forEach(it -> lines.add("schema", it.name, it.collation, it.encryption, it.readOnly));
        for (TableCopy table : tables) {
            lines.add("table", table.schema, table.name, table.create, table.position);
            table.layout.columns().forEach(column -> lines.add("column", column.name(), column.type()));
            table.parts.forEach(part -> lines.add("rows", part.file, part.rows));
        }
        for (ProgramCopy copy : programs) {
            StoredProgram it = copy.program;
            lines.add(
                    "program",
                    copy.schema,
                    it.kind().name(),
                    it.name(),
                    it.create(),
                    it.sqlMode(),
                    it.timeZone(),
                    it.collation());
        }
        warnings.forEach(warning -> lines.add("warning", warning));
        try (Folder.Output file = folder.create("definitions")) {
            file.write(lines.bytes());
            return file.finish();
        }
    }

    /** Verifies the file first. */
    static Definitions read(Folder folder, StoredFile file) throws SQLException, IOException {
        folder.verify(file, bytes -> {});
        try (InputStream in = folder.read(file)) {
            List<Lines.Line> lines = Lines.read(new String(in.readAllBytes(), StandardCharsets.UTF_8));
            Lines.Line head = lines.get(0);
            head.text();
            Definitions definitions = new Definitions(head.position(), Instant.parse(head.text()), head.text());
            lines.subList(1, lines.size()).forEach(definitions::take);
            return definitions;
        } catch (IllegalArgumentException | NoSuchElementException | IndexOutOfBoundsException | DateTimeException e) {
            throw folder.damaged(file.name(), "cannot be read: " + e.getMessage());
        }
    }

    private void take(Lines.Line line) {
        switch (line.text()) {
            case "schema" ->
                schemas.add(new SchemaCopy(line.text(), line.text(), line.text(), Boolean.parseBoolean(line.text())));
            case "table" ->
                tables.add(new TableCopy(
                        line.text(),
                        line.text(),
                        line.text(),
                        line.position(),
                        new RowLayout(new ArrayList<>()),
                        new ArrayList<>()));
            case "column" ->
                tables.get(tables.size() - 1).layout.columns().add(new RowLayout.Column(line.text(), line.text()));
            case "rows" -> tables.get(tables.size() - 1).parts.add(new Part(line.file(), line.number()));
            case "program" ->
                programs.add(new ProgramCopy(
                        line.text(),
                        new StoredProgram(
                                StoredProgram.Kind.valueOf(line.text()),
                                line.text(),
                                line.text(),
                                line.text(),
                                line.text(),
                                line.text(),
                                false)));
            case "warning" -> warnings.add(line.text());
            default -> throw new IllegalArgumentException("it has a line of an unknown kind");
        }
    }
}
