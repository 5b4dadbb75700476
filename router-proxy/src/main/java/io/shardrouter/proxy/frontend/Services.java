package io.shardrouter.proxy.frontend;

import io.netty.handler.ssl.SslContext;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Databases;
import io.shardrouter.engine.Router;
import io.shardrouter.proxy.backend.Pools;
import org.jspecify.annotations.Nullable;

/**
 * What all clients of one proxy share.
 *
 * @param tls null if the proxy offers none
 */
record Services(
        Router router,
        Databases databases,
        Pools pools,
        Workers workers,
        Clients clients,
        Accounts accounts,
        @Nullable SslContext tls) {

    Settings.Proxy limits() {
        return router.settings().proxy();
    }
}
