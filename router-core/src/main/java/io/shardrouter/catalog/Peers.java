package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Schema;
import java.sql.SQLException;
import java.time.Duration;

/** Tells the other routers of a change, and waits until they have taken it up. */
public final class Peers {
    private static final Duration OLDER_WRITES_WAIT = Duration.ofMinutes(1);

    private final Catalog catalog;

    Peers(Catalog catalog) {
        this.catalog = catalog;
    }

    /** Raises the schema version, and returns when this router and all other live ones use it. */
    public void publishSchema(CatalogLock lock) throws SQLException {
        new CatalogStore(lock.connection(), catalog.names()).raise("schema_version");
        spreadSchema(lock);
    }

    /** The rest of {@link #publishSchema}, for one who has raised the version together with its own records. */
    public void spreadSchema(CatalogLock lock) throws SQLException {
        Presence.awaitAll(lock.connection(), catalog.names(), announceSchema(), catalog.presenceSlot());
    }

    /** Takes up a version that has just been raised and gives it, without waiting for the other routers. */
    long announceSchema() throws SQLException {
        Schema schema = catalog.reload().schema();
        catalog.witnesses().tell(evidence -> evidence.put(RuleCopies.of(schema.version(), schema.rules())));
        return schema.version();
    }

    /**
     * Call it after {@link #publishSchema}. Returns when no router, this one included, still runs a write statement that
     * was planned under an older version; its transaction may still be open. Error 1205 if one runs on for a minute.
     */
    public void awaitOlderWrites(CatalogLock lock, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        long start = System.nanoTime();
        long version =
                new CatalogStore(lock.connection(), catalog.names()).state().schemaVersion();
        var unused = catalog.reload();
        boolean settled = new Acknowledgements(catalog, (home, router) -> router.toSchema(home, version))
                .await(OLDER_WRITES_WAIT, meanwhile);
        while (settled && catalog.writes().anyBefore(version)) {
            settled = System.nanoTime() - start < OLDER_WRITES_WAIT.toNanos();
            meanwhile.run();
            Presence.pause();
        }
        if (!settled) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "A write that began before this change is still running. Try again when it has ended.");
        }
    }

    /** Whether any other router polls the catalog, or has connections to the shards. */
    public boolean exist() throws SQLException {
        return !catalog.reach()
                        .primary(
                                catalog.layout().home().replicaSet(),
                                primary -> Presence.others(primary, catalog.names(), catalog.routerTag()))
                        .isEmpty()
                || catalog.connections().tags().stream().anyMatch(tag -> !tag.equals(catalog.routerTag()));
    }

    /**
     * Returns true when no other router hands out the ids of a table that were announced up to this version of the
     * sequences, and none of their running statements holds one. False if one still does after {@code most}.
     */
    public boolean awaitSkipped(String table, long version, Duration most, HomeReplicas.Meanwhile meanwhile)
            throws SQLException {
        return new Acknowledgements(
                        catalog,
                        (home, router) ->
                                router.toIds(home, table, version, catalog.ids().version(home)))
                .await(most, meanwhile);
    }
}
