package io.shardrouter.proxy.wire;

/** Those of MySQL's error numbers that several parts of the proxy give or look for. */
public final class ErrorCode {
    public static final int OUT_OF_RESOURCES = 1041;
    public static final int UNKNOWN_THREAD = 1094;
    public static final int PACKET_TOO_LARGE = 1153;
    public static final int UNKNOWN_STATEMENT = 1243;
    public static final int NOT_PREPARABLE = 1295;
    public static final int TOO_MANY_PREPARED = 1461;
    public static final int INTERNAL_ERROR = 1815;

    private ErrorCode() {}
}
