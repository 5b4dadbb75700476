/** Internal: the proxy's HTTP port, with health, readiness, metrics and the status page. Nothing here changes anything. */
@NullMarked
package io.shardrouter.proxy.web;

import org.jspecify.annotations.NullMarked;
