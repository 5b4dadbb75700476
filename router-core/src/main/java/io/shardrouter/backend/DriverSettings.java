package io.shardrouter.backend;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TlsMode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** How Connector/J reaches a server: the login, TLS and the options that no caller may differ in. */
public final class DriverSettings {
    // By spelling, so that deciding needs no name lookup.
    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|::1|(0:){7}1");
    // Key stores demand one, though this one holds only public certificates.
    private static final String STORE_PASSWORD = "public";
    private static final Map<Path, Path> TRUST_STORES = new ConcurrentHashMap<>();

    private DriverSettings() {}

    /** Names no schema: set the property {@code dbname} for one. */
    public static String url(Server server) {
        return "jdbc:mysql://" + server.address() + "/";
    }

    /** Never {@link TlsMode#AUTO}. */
    public static TlsMode tlsMode(Settings settings, Server server) {
        TlsMode mode = settings.tls().mode();
        if (mode != TlsMode.AUTO) {
            return mode;
        }
        return LOOPBACK.matcher(server.host()).matches() ? TlsMode.DISABLED : TlsMode.VERIFY_IDENTITY;
    }

    public static Properties properties(Settings settings, Server server) {
        TlsMode mode = tlsMode(settings, server);
        Properties properties = new Properties();
        properties.setProperty("user", settings.username());
        properties.setProperty("password", settings.password().reveal());
        properties.setProperty(
                "connectTimeout", Long.toString(settings.pool().connectTimeout().toMillis()));
        properties.setProperty("sslMode", mode.name());
        properties.setProperty("allowPublicKeyRetrieval", Boolean.toString(mode == TlsMode.DISABLED));
        properties.setProperty("connectionCollation", "utf8mb4_0900_ai_ci");
        properties.setProperty("characterSetResults", "UTF-8");
        Path ca = settings.tls().ca();
        if (ca != null && mode != TlsMode.DISABLED) {
            Path store = TRUST_STORES.compute(
                    ca, (pem, known) -> known != null && Files.exists(known) ? known : trustStore(pem));
            properties.setProperty("trustCertificateKeyStoreUrl", store.toUri().toString());
            properties.setProperty("trustCertificateKeyStoreType", "PKCS12");
            properties.setProperty("trustCertificateKeyStorePassword", STORE_PASSWORD);
        }
        return properties;
    }

    /** Connector/J reads no PEM files. */
    private static Path trustStore(Path pem) {
        try (InputStream in = Files.newInputStream(pem)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
            Path file = Files.createTempFile("shard-router-ca", ".p12");
            file.toFile().deleteOnExit();
            try (OutputStream out = Files.newOutputStream(file)) {
                store.store(out, STORE_PASSWORD.toCharArray());
            }
            return file;
        } catch (IOException | GeneralSecurityException e) {
            String message = "Cannot read tls.ca (%s): %s. It must be a PEM file of certificates.";
            throw new UncheckedIOException(message.formatted(pem, e.getMessage()), new IOException(e));
        }
    }
}
