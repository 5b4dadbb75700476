package io.shardrouter.proxy.cli;

import io.shardrouter.config.Server;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** Names a replica set and one server. */
final class ServerArguments {
    @Parameters(index = "0", paramLabel = "SET", description = "The replica set.")
    private String set = "";

    @Parameters(index = "1", paramLabel = "ADDRESS", description = "The server, as host:port.")
    private String address = "";

    String set() {
        return set;
    }

    Server server(@Nullable String zone) {
        try {
            return Server.at(address, zone);
        } catch (IllegalArgumentException e) {
            // It is not repeated, since it may hold a password.
            throw new CommandFailure("That is no server's address. " + e.getMessage());
        }
    }
}
