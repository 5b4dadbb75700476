package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import tools.jackson.jr.ob.JSON;

/** A command that has run in this JVM. */
record Run(int exitCode, String out, String err) {

    static Run of(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Main.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
        return new Run(exitCode, out.toString(), err.toString());
    }

    String succeeded() {
        assertThat(exitCode).as(err).isZero();
        return out;
    }

    /** The objects in a list of the JSON that it printed. */
    @SuppressWarnings("unchecked")
    List<Map<String, Object>> json(String list) {
        return (List<Map<String, Object>>) JSON.std.mapFrom(succeeded()).get(list);
    }

    void failedWith(String... parts) {
        assertThat(exitCode).as(out).isNotZero();
        assertThat(out).isEmpty();
        assertThat(err).contains(parts).doesNotContain("\tat ", "unexpected");
    }
}
