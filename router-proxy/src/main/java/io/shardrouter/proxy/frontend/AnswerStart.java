package io.shardrouter.proxy.frontend;

/** Remembers where an answer began, so that it can be taken back for as long as none of it has left. */
final class AnswerStart {
    private final Responder out;
    private final long flushes;
    private final int size;
    private final int sequence;

    AnswerStart(Responder out) {
        this.out = out;
        this.flushes = out.flushes();
        this.size = out.packets().size();
        this.sequence = out.packets().sequence();
    }

    /** Takes the answer back if it can. Returns true if it cannot, because the client has been sent part of it. */
    boolean retract() {
        if (out.flushes() != flushes) {
            return true;
        }
        out.packets().rewind(size, sequence);
        return false;
    }
}
