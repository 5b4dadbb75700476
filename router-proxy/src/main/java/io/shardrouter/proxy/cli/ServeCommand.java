package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "serve",
        description = {
            "Runs the proxy, until Ctrl-C or SIGTERM.",
            "On first start it creates the database, its catalog and its shards."
        })
final class ServeCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Override
    void run() {
        Settings settings = config.loadForProxy();
        ProxyApplication.serve(
                settings,
                (address, page) ->
                        print("Serving " + settings.database() + " on " + address + "\nStatus page: " + page),
                () -> progress("Stopping"));
    }
}
