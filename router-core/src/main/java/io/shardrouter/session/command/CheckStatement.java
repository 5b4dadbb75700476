package io.shardrouter.session.command;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Footprint;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.RepeatedIds;
import io.shardrouter.config.Settings;
import io.shardrouter.ddl.keys.KeyCheck;
import io.shardrouter.ddl.keys.WalkPosition;
import io.shardrouter.execute.IndexComparison;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.WriteLock;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.SpreadStatement;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Adds to MySQL's {@code CHECK TABLE} what no one server can see: global indexes, repeated values and orphans. Blocks. */
final class CheckStatement {
    private final Execution execution;
    private final SessionState session;
    private final Layout layout;
    private final List<Findings> tables = new ArrayList<>();

    /** Orphans are no {@code faults}, since MySQL lets a client make them. */
    private record Findings(Table table, List<String> faults, List<String> orphans) {}

    CheckStatement(Execution execution, Ddl statement, Layout layout) throws SQLException {
        this.execution = execution;
        this.session = execution.session;
        this.layout = layout;
        for (Ddl.TableUse use :
                statement.kind() == Ddl.Kind.CHECK_TABLE ? statement.tables() : List.<Ddl.TableUse>of()) {
            Access.requireOwn(use.table().schema(), layout.schema());
            Table table = layout.schema().loadTable(use.table().name().text());
            if (table != null
                    && !(table.globalKeys().isEmpty() && spanning(table).isEmpty())) {
                tables.add(new Findings(table, new ArrayList<>(), new ArrayList<>()));
            }
        }
    }

    boolean concerned() {
        return !tables.isEmpty();
    }

    /** For a session without a transaction. */
    Reply run(NotLoaded.Work<Rows> checkOnServers) throws SQLException {
        Analysis analysis = execution.describer().analyze(execution.tokens).analysis();
        // Whatever the session asks of its own reads, these must see whole transactions.
        Requirements needs = new Requirements(
                Requirements.Use.READ,
                null,
                true,
                false,
                Settings.Consistency.PRIMARY,
                session.presentedToken(),
                WriteLock.NONE,
                SessionSettings.DEFAULT.withFoundRows(
                        session.variables.settings().foundRows()),
                null,
                false,
                Footprint.ANY,
                0);
        return new SpreadStatement(execution, analysis, layout, needs).run(scope -> {
            for (Findings found : tables) {
                found.faults()
                        .addAll(scope.quietly(() -> IndexComparison.faultsOf(found.table(), layout.shards(), scope)));
            }
            scope.dropReads();
            search();
            return merge(checkOnServers.get());
        });
    }

    private void search() throws SQLException {
        Map<Table, String> repeatedIds = new HashMap<>();
        try (KeyCheck check = new KeyCheck(session.cluster.topology(), session.links::checkCancelled)) {
            for (Findings found : tables) {
                Table table = found.table();
                for (GlobalKey key : table.globalKeys()) {
                    String repeats = key.needsProbe()
                            ? check.repeats(table, key, layout.shards(), WalkPosition.START, WalkPosition.UNSAVED)
                            : null;
                    if (repeats != null) {
                        found.faults().add(repeats);
                    }
                    if (repeats != null && key.holdsId()) {
                        repeatedIds.putIfAbsent(table, repeats);
                    }
                }
                for (ForeignKey key : spanning(table)) {
                    Table parent = layout.schema().loadTable(key.parentTable());
                    String orphans = parent == null ? null : check.orphans(key, table, parent, layout);
                    if (orphans != null) {
                        found.orphans().add(orphans);
                    }
                }
            }
        } catch (SQLException e) {
            throw ErrorKind.BROKEN_LINK.covers(e)
                    ? ErrorCode.UNREACHABLE.error("A primary was lost during the check. Run it again.")
                    : e;
        }
        boolean any = tables.stream()
                .anyMatch(found -> !(found.faults().isEmpty() && found.orphans().isEmpty()));
        if (any && !session.cluster.catalog().reload().equals(layout)) {
            // A retired index, or a replaced shard, is no longer kept true.
            throw ErrorCode.TABLE_DEF_CHANGED.error("Tables or shards have changed during the check. Run it again.");
        }
        record(repeatedIds);
    }

    /** For {@code status}. */
    private void record(Map<Table, String> repeatedIds) throws SQLException {
        Catalog catalog = session.cluster.catalog();
        var unused = catalog.reach().primary(layout.home().replicaSet(), home -> {
            RepeatedIds store = new RepeatedIds(home, catalog.names());
            for (Findings found : tables) {
                String name = fold(found.table().name());
                String finding = repeatedIds.get(found.table());
                if (finding == null) {
                    store.remove(name);
                } else {
                    store.put(new RepeatedIds.Suspect(name, "", finding));
                }
            }
            return true;
        });
    }

    private List<ForeignKey> spanning(Table table) {
        return table.foreignKeys().stream()
                .filter(key -> ForeignKeys.spans(key, layout.schema()::rule))
                .toList();
    }

    /** As InnoDB reports: warnings, and then a verdict as the table's last row. */
    private Rows merge(Rows ofServers) throws SQLException {
        ClientCharset charset = session.variables.settings().resultCharset();
        List<Column> columns = ofServers.columns();
        List<byte[][]> report = new ArrayList<>(ofServers.toList());
        for (Findings found : tables) {
            String label = fold(charset.decode(charset.encode(
                    layout.schema().database() + "." + found.table().name())));
            int last = report.stream()
                    .map(row -> fold(charset.decode(row[0])))
                    .toList()
                    .lastIndexOf(label);
            if (last < 0) {
                continue;
            }
            byte[][] verdict = report.get(last);
            if (!found.faults().isEmpty() && charset.decode(verdict[2]).equals("status")) {
                report.set(
                        last,
                        new byte[][] {verdict[0], verdict[1], charset.encode("error"), charset.encode("Corrupt")});
            }
            report.addAll(
                    last,
                    Stream.concat(found.faults().stream(), found.orphans().stream())
                            .map(text -> new byte[][] {
                                verdict[0], verdict[1], charset.encode("Warning"), charset.encode(text)
                            })
                            .toList());
        }
        return Rows.of(columns, report);
    }

    private String fold(String name) {
        return layout.schema().defaults().fold(name);
    }
}
