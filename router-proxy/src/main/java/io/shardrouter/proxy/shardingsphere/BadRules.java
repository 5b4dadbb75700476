package io.shardrouter.proxy.shardingsphere;

/** A rule file cannot be imported. The message names the cause and the remedy, and never quotes a password. */
public final class BadRules extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** It takes no cause, since the parsers' own messages quote the file. */
    BadRules(String message) {
        super(message);
    }
}
