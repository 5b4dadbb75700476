package io.shardrouter.proxy.wire;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/** The ways to prove that one knows a password without sending it. */
public enum AuthPlugin {
    CACHING_SHA2("caching_sha2_password", "SHA-256"),
    NATIVE("mysql_native_password", "SHA-1");

    public static final int NONCE_LENGTH = 20;

    /** Starts a server's request to use another plugin. */
    public static final int SWITCH = 0xFE;

    /** Starts a plugin's own message. */
    public static final int MORE_DATA = 0x01;

    // The messages of caching_sha2_password.
    public static final int SEND_PUBLIC_KEY = 2;
    public static final int PROOF_ACCEPTED = 3;
    public static final int SEND_PASSWORD = 4;

    private final String wireName;
    private final String algorithm;

    AuthPlugin(String wireName, String algorithm) {
        this.wireName = wireName;
        this.algorithm = algorithm;
    }

    public static @Nullable AuthPlugin named(String name) {
        return CACHING_SHA2.wireName.equals(name) ? CACHING_SHA2 : NATIVE.wireName.equals(name) ? NATIVE : null;
    }

    public String wireName() {
        return wireName;
    }

    /** Empty for an empty password. */
    public byte[] proof(byte[] password, byte[] nonce) {
        MessageDigest digest = digest();
        byte[] proof = digest.digest(password);
        byte[] stored = digest.digest(proof);
        digest.update(this == NATIVE ? nonce : stored);
        byte[] mask = digest.digest(this == NATIVE ? stored : nonce);
        for (int i = 0; i < proof.length; i++) {
            proof[i] ^= mask[i];
        }
        return password.length == 0 ? new byte[0] : proof;
    }

    private MessageDigest digest() {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has " + algorithm, e);
        }
    }
}
