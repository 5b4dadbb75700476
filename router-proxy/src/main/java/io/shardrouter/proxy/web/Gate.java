package io.shardrouter.proxy.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.shardrouter.config.Settings.User;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/** Decides who may see the page and the metrics: anyone on this host, and from elsewhere the proxy's users. */
final class Gate {
    private static final String BASIC = "Basic ";
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127(\\.\\d{1,3}){3}|\\[::1])(:\\d{1,5})?");

    private final List<User> users;
    private final boolean exposed;

    /** {@code exposed} says that other hosts can connect. */
    Gate(List<User> users, boolean exposed) {
        this.users = users;
        this.exposed = exposed;
    }

    boolean admits(HttpHeaders headers) {
        return (!exposed && isFromHere(headers)) || hasLogin(headers.get(HttpHeaderNames.AUTHORIZATION, ""));
    }

    /** A web site can point its own name at loopback, and a reverse proxy brings requests from elsewhere. */
    private static boolean isFromHere(HttpHeaders headers) {
        return LOOPBACK.matcher(headers.get(HttpHeaderNames.HOST, "localhost")).matches()
                && !headers.contains("forwarded")
                && !headers.contains("x-forwarded-for");
    }

    private boolean hasLogin(String authorization) {
        if (!authorization.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return false;
        }
        byte[] offered;
        try {
            offered = Base64.getDecoder()
                    .decode(authorization.substring(BASIC.length()).strip());
        } catch (IllegalArgumentException notBase64) {
            return false;
        }
        // Every user is tried, so that the time taken tells nothing.
        boolean known = false;
        for (User user : users) {
            known |= MessageDigest.isEqual(
                    offered, (user.name() + ":" + user.password().reveal()).getBytes(UTF_8));
        }
        return known;
    }
}
