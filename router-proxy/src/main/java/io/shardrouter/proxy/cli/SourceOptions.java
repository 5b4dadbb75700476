package io.shardrouter.proxy.cli;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.Tls;
import io.shardrouter.config.Settings.TlsMode;
import io.shardrouter.workflow.importing.Origin;
import io.shardrouter.workflow.importing.SourceLogin;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say how to log in to a source. */
final class SourceOptions {
    static final String ADDRESS_FORM = "USER@HOST:PORT/DATABASE";

    private static final int MYSQL_PORT = 3306;
    private static final int LAST_PORT = 65_535;
    private static final Pattern ADDRESS = Pattern.compile(
            "(?:(?<user>[^:/]+)@)?(?:(?<host>[\\w.-]+)|\\[(?<ipv6>[\\p{XDigit}:.]+)])(?::(?<port>\\d{1,5}))?/(?<schema>[^/?@]+)");

    @Option(names = "--user", paramLabel = "NAME", description = "The account, in place of the source's own.")
    private @Nullable String user;

    @Mixin
    private SourcePassword password = new SourcePassword();

    @Option(
            names = "--source-tls",
            paramLabel = "MODE",
            description = "auto, disabled, required, verify-ca or verify-identity (default: tls.mode).")
    private @Nullable String tlsMode;

    @Option(names = "--source-ca", paramLabel = "FILE", description = "The source's authority (default: tls.ca).")
    private @Nullable Path ca;

    record Address(SourceLogin login, Origin origin) {}

    Tls tls(Settings settings) {
        password.requireNoArgument();
        return new Tls(tlsMode(settings), ca != null ? ca : settings.tls().ca());
    }

    /** Null unless {@code --user} is given. */
    @Nullable
    SourceLogin namedLogin(Tls tls) {
        return user == null ? null : new SourceLogin(user, password.read(), tls);
    }

    /** For a source that an import has stored, with its account. */
    SourceLogin login(Settings settings, String importsAccount) {
        return new SourceLogin(user != null ? user : importsAccount, password.read(), tls(settings));
    }

    private TlsMode tlsMode(Settings settings) {
        try {
            return tlsMode == null
                    ? settings.tls().mode()
                    : TlsMode.valueOf(tlsMode.toUpperCase(Locale.ROOT).replace('-', '_'));
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--source-tls takes auto, disabled, required, verify-ca or verify-identity.", e);
        }
    }

    /** No complaint repeats the text, since a password may be in it. */
    Address address(String text, Settings settings) {
        Tls tls = tls(settings);
        Matcher address = ADDRESS.matcher(text);
        boolean valid = address.matches();
        if (!valid && text.matches("(?is)(\\w[\\w:]*://)?[^/:]*:[^/].*@.*|.*password=.*")) {
            throw SourcePassword.notAnArgument();
        }
        String account = user != null ? user : valid ? address.group("user") : null;
        int port = valid && address.group("port") != null ? Integer.parseInt(address.group("port")) : MYSQL_PORT;
        if (!valid || account == null || port < 1 || port > LAST_PORT) {
            throw new CommandFailure("Write --from as USER@HOST:PORT/DATABASE, such as importer@db1:3306/shop.");
        }
        String host = address.group("host") != null ? address.group("host") : address.group("ipv6");
        Origin origin = new Origin(new Server(host, port, null), address.group("schema"));

        return new Address(new SourceLogin(account, password.read(), tls), origin);
    }
}
