package io.shardrouter.proxy.compare;

import io.shardrouter.proxy.compare.ReadReport.Finding;
import io.shardrouter.proxy.compare.ReadReport.Verdict;
import io.shardrouter.sql.Tokens;
import org.jspecify.annotations.Nullable;

/**
 * A form of read that the source has run.
 *
 * @param shown without its values
 * @param tokens one such read, with values; null if it cannot be replayed
 * @param whyNot it cannot
 */
record ReadSample(String shown, long runs, @Nullable Tokens tokens, boolean madeUpValues, String whyNot) {
    static ReadSample skipped(String shown, long runs, String why) {
        return new ReadSample(shown, runs, null, false, why);
    }

    Finding finding(Verdict verdict, @Nullable String detail) {
        return new Finding(verdict.word(), shown, runs, madeUpValues, detail, null, null, null);
    }
}
