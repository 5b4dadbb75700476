package io.shardrouter.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.ByteToMessageDecoder;

/**
 * The bytes that a channel has received and nobody has consumed. Netty's own decoder is no use here, because it asks
 * for more input even while reading is paused.
 */
public final class Input {
    private ByteBuf bytes = Unpooled.EMPTY_BUFFER;

    /** Takes ownership of {@code received}. */
    public void append(ByteBuf received) {
        if (bytes.isReadable()) {
            bytes.discardSomeReadBytes();
            bytes = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(received.alloc(), bytes, received);
        } else {
            bytes.release();
            bytes = received;
        }
    }

    /** Consume by moving its reader index, then call {@link #trim}. */
    public ByteBuf bytes() {
        return bytes;
    }

    /** Frees the buffer if all of it has been consumed, so that an idle connection holds none. */
    public void trim() {
        if (!bytes.isReadable()) {
            clear();
        }
    }

    /** Hands over what is unconsumed; the caller releases it. */
    public ByteBuf take() {
        ByteBuf rest = bytes;
        bytes = Unpooled.EMPTY_BUFFER;
        return rest;
    }

    public void clear() {
        take().release();
    }
}
