package io.shardrouter.proxy.frontend;

import io.shardrouter.config.Settings.Secret;
import io.shardrouter.config.Settings.User;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Text;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Checks passwords. An unknown user costs the same work as a wrong password, and gets the same answer. */
final class Accounts {
    private final SecureRandom random = new SecureRandom();
    private final User nobody = new User("", new Secret(UUID.randomUUID().toString()), true, false);
    private final Map<String, User> users;

    Accounts(List<User> users) {
        this.users = users.stream().collect(Collectors.toUnmodifiableMap(User::name, user -> user));
    }

    /** Printable, because some clients treat it as a C string or as text. */
    byte[] nonce() {
        byte[] nonce = new byte[AuthPlugin.NONCE_LENGTH];
        random.nextBytes(nonce);
        for (int i = 0; i < nonce.length; i++) {
            nonce[i] = (byte) ('0' + (nonce[i] & 0x3F));
        }
        return nonce;
    }

    /** The user, if the proof is right. */
    @Nullable
    User verify(String name, AuthPlugin plugin, byte[] nonce, byte[] proof) {
        User user = users.getOrDefault(name, nobody);
        byte[] expected = plugin.proof(Text.utf8(user.password().reveal()), nonce);
        boolean right = MessageDigest.isEqual(expected, isEmpty(proof) ? new byte[0] : proof);
        return right && users.containsKey(name) ? user : null;
    }

    /** Some clients send a zero byte for no password. */
    static boolean isEmpty(byte[] proof) {
        return proof.length == 0 || (proof.length == 1 && proof[0] == 0);
    }
}
