package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.ChangeCopies;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Runs a change on one location at a time, once. A digest of the definitions is recorded before the statement is sent,
 * and MySQL's DDL is atomic: after a crash, the statement has run exactly if the digest differs. A statement that leaves
 * the definitions as they were can be repeated, except for a swap of tables, which therefore renames a marker too.
 */
final class Steps {
    private static final String MARKER = "renaming";
    private static final String RENAMED_MARKER = "renamed";

    private final PrimaryConnections servers;
    private final Journal journal;
    private final ChangeCopies copies;
    private final PhysicalNames names;
    private final Consumer<CrashPoint> crashPoints;
    private final long id;
    private final Change change;
    private final Map<String, Journal.Step> steps;

    Steps(
            PrimaryConnections servers,
            Journal journal,
            Catalog catalog,
            Consumer<CrashPoint> crashPoints,
            Journal.Entry entry)
            throws SQLException {
        this.servers = servers;
        this.journal = journal;
        this.copies = catalog.changeCopies();
        this.names = catalog.names();
        this.crashPoints = crashPoints;
        this.id = entry.id();
        this.change = entry.change();
        this.steps = new ConcurrentHashMap<>(journal.steps(id));
    }

    /** Whether the statement has run, or may have, on any location. */
    boolean anyBegun() {
        return !steps.isEmpty();
    }

    boolean isBegun(Location location) {
        return steps.containsKey(location.schema());
    }

    /** Whether the change is only being made again for home's set, so that the location may have had later ones. */
    boolean endedBeforePromotion(Location location) {
        Journal.Step step = steps.get(location.schema());
        return step != null && step.digestBefore().isEmpty();
    }

    DdlOutcome apply(Location location) throws SQLException {
        Journal.Step earlier = steps.get(location.schema());
        if (earlier != null && earlier.done()) {
            return DdlOutcome.NONE;
        }
        if (earlier != null && !earlier.digestBefore().equals(digest(location))) {
            finish(location, earlier.digestBefore());
            return DdlOutcome.NONE;
        }
        String statement = location instanceof Location.Home ? change.homeStatement() : change.shardStatement();
        if (usesMarker()) {
            dropMarkers(location);
            Sql.execute(connection(location), "CREATE TABLE " + marker(MARKER) + " (id INT PRIMARY KEY)");
            statement += ", " + marker(MARKER) + " TO " + marker(RENAMED_MARKER);
        }
        String before = digest(location);
        put(location, new Journal.Step(before, false));
        crashPoints.accept(CrashPoint.STEP_BEGUN);
        DdlOutcome answer;
        try {
            Sql.execute(connection(location), change.settings());
            answer = servers.run(location, statement);
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE.covers(e) && before.equals(digest(location))) {
                forget(location);
            }
            throw e;
        }
        crashPoints.accept(CrashPoint.STEP_APPLIED);
        finish(location, before);
        crashPoints.accept(CrashPoint.STEP_RECORDED);
        return answer;
    }

    void undo(Location location, String statement) throws SQLException {
        Journal.Step step = steps.get(location.schema());
        if (step == null) {
            return;
        }
        if (!step.digestBefore().equals(digest(location))) {
            servers.run(location, statement);
            crashPoints.accept(CrashPoint.STEP_UNDONE);
        }
        forget(location);
    }

    private void finish(Location location, String digestBefore) throws SQLException {
        if (!showsInDigest()) {
            put(location, new Journal.Step(digestBefore, true));
        }
        dropMarkers(location);
    }

    /** Whether the statement either changes the digest for good, or does nothing, so that its end needs no record. */
    private boolean showsInDigest() {
        return change.kind() == Change.Kind.CREATE
                || change.kind() == Change.Kind.DROP
                || (change.kind() == Change.Kind.ALTER && change.undoStatement() != null);
    }

    private void forget(Location location) throws SQLException {
        copies.removeStep(id, location);
        journal.removeStep(id, location.schema());
        steps.remove(location.schema());
        dropMarkers(location);
    }

    private void put(Location location, Journal.Step step) throws SQLException {
        journal.putStep(id, location.schema(), step);
        steps.put(location.schema(), step);
        copies.putStep(id, location, step.digestBefore(), step.done());
    }

    /** Leaves the connection in the location's schema, with plain settings. */
    private String digest(Location location) throws SQLException {
        Connection connection = servers.at(location, TableReader.PLAIN_SESSION);
        TableReader reader = new TableReader(connection, location.schema());
        StringBuilder all = new StringBuilder();
        for (String table : change.tables().stream().sorted().toList()) {
            String statement = reader.createStatement(table);
            if (statement != null) {
                CreateText text = CreateText.of(statement);
                all.append(String.join("\n", text.columns())).append(String.join("\n", text.others()));
            }
            all.append('\0');
        }
        all.append(usesMarker() && new TableReader(connection, names.commits()).exists(RENAMED_MARKER));
        try {
            byte[] bytes = all.toString().getBytes(StandardCharsets.UTF_8);
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256.", e);
        }
    }

    /** A swap needs a third name. */
    private boolean usesMarker() {
        return change.kind() == Change.Kind.RENAME && change.tables().size() > 2;
    }

    private void dropMarkers(Location location) throws SQLException {
        if (usesMarker()) {
            Sql.execute(connection(location), "DROP TABLE IF EXISTS " + marker(MARKER) + ", " + marker(RENAMED_MARKER));
        }
    }

    private String marker(String name) {
        return Quote.name(names.commits(), name);
    }

    private Connection connection(Location location) throws SQLException {
        return servers.on(location.replicaSet());
    }
}
