package io.shardrouter.reshard.copy.binlog;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What an XA branch logged when it was prepared, kept until it commits, since nobody can see it before. */
final class Branch {
    final String xid;
    private final Watches atStart;
    private final Map<Watch, Changes> changes = new HashMap<>();
    private final Set<String> schemas = new HashSet<>();
    private boolean opaque;

    Branch(String xid, Watches atStart) {
        this.xid = xid;
        this.atStart = atStart;
    }

    Changes changesFor(Watch watch) {
        return changes.computeIfAbsent(watch, absent -> watch.backlog.empty());
    }

    void changesSchema(String schema) {
        schemas.add(schema);
    }

    void changesUnknownSchemas() {
        opaque = true;
    }

    void commit(Watches now) throws InterruptedException {
        for (Map.Entry<Watch, Changes> entry : changes.entrySet()) {
            entry.getKey().backlog.add(into -> into.addAll(entry.getValue()));
        }
        if (now.equals(atStart)) {
            return;
        }
        for (Watch watch : now.all()) {
            boolean touched = opaque || schemas.stream().anyMatch(watch.schema::equalsIgnoreCase);
            if (touched && !atStart.on(watch.schema).contains(watch)) {
                watch.backlog.doubt(Events.EARLY_BRANCH);
            }
        }
    }
}
