package io.shardrouter.proxy.wire;

import io.netty.buffer.ByteBuf;

/** Sees a result set go by as bytes. The buffers are lent only for the call. */
public interface ResultListener {

    void columnCount(int count);

    /** The payload of one column definition. */
    void column(ByteBuf in, int index, int length);

    /** A packet of a row begins. A row of 16 MB or more has several. */
    void rowPacket(int length);

    /** The next bytes of that packet: all of them at once, unless the packet is large. */
    void rowBytes(ByteBuf in, int index, int length);

    void rowEnded();
}
