package io.shardrouter.copy;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import java.sql.SQLException;
import java.util.regex.Pattern;

/** Tells the errors by which MySQL objects to a row's values from all others. */
final class Misfits {
    private static final Pattern SERVER = Pattern.compile(" \\(MySQL at [^()]*\\)$");

    private Misfits() {}

    /** What to throw for an error of a statement that converts or stores rows. */
    static SQLException ofConversion(SQLException error, ConversionSession session) {
        if (!ErrorKind.ABOUT_ROW.covers(error)
                && (!ErrorKind.ABOUT_VALUES.covers(error) || ErrorKind.PASSING.covers(error))) {
            return error;
        }
        // The only value that a change in place can fail to keep is a NULL.
        return stop(
                !session.copies() && ErrorCode.WARN_DATA_TRUNCATED.is(error)
                        ? ErrorCode.INVALID_USE_OF_NULL.error("Invalid use of NULL value")
                        : error);
    }

    /** Its cause reads as if MySQL had answered the client. */
    static CopyStopped stop(SQLException error) {
        String message = SERVER.matcher(String.valueOf(error.getMessage())).replaceFirst("");
        return new CopyStopped(
                CopyStopped.Reason.ROW_DOES_NOT_FIT,
                "A row does not fit the new table: %s. Change the row or the statement."
                        .formatted(message.replaceFirst("\\.$", "")),
                Errors.of(error.getErrorCode(), String.valueOf(error.getSQLState()), message));
    }
}
