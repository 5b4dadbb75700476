package io.shardrouter.proxy.wire;

import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Refusal;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** Encodes labels and messages. */
public final class Text {
    private Text() {}

    /** As in MySQL, a character that the client's character set lacks becomes a question mark. */
    public static byte[] encode(String text, ClientCharset charset) {
        try {
            return charset.encode(text);
        } catch (Refusal lacking) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            text.codePoints().forEach(c -> out.writeBytes(encodeOne(c, charset)));
            return out.toByteArray();
        }
    }

    public static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static byte[] encodeOne(int character, ClientCharset charset) {
        try {
            return charset.encode(Character.toString(character));
        } catch (Refusal lacking) {
            return new byte[] {'?'};
        }
    }
}
