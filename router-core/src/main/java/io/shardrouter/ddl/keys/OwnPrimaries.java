package io.shardrouter.ddl.keys;

/** Connections that their user closes, and beside which it can have more. */
public interface OwnPrimaries extends Primaries, AutoCloseable {
    /** For another thread. They hold no lock, and know nothing of a cancel. */
    OwnPrimaries another();

    @Override
    void close();
}
