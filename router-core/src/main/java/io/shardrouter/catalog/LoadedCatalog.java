package io.shardrouter.catalog;

import io.shardrouter.schema.Layout;

/** The catalog as it was read at one moment. {@code comparedAt} is when the {@link EvidenceComparison} began that found the losses. */
record LoadedCatalog(
        CatalogStore.State state,
        Layout layout,
        SchemaDefinitions definitions,
        HomeOnly homeOnly,
        RewindLosses losses,
        long comparedAt) {
    LoadedCatalog with(CatalogStore.State later) {
        return new LoadedCatalog(later, layout, definitions, homeOnly, losses, comparedAt);
    }
}
