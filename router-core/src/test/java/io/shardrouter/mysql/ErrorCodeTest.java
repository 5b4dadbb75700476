package io.shardrouter.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorCodeTest {
    private static final Set<ErrorCode> OUR_OWN = Set.of(ErrorCode.OUTCOME_UNKNOWN, ErrorCode.COMMITTED_NOT_COPIED);

    /** The others have MySQL's name, less its prefix and suffix. */
    private static final Map<String, String> PLAINER_NAMES =
            """
            DATABASE_EXISTS ER_DB_CREATE_EXISTS
            NOT_SUPPORTED_BY_ENGINE ER_ILLEGAL_HA
            TOO_MANY_CONNECTIONS ER_CON_COUNT_ERROR
            SCHEMA_ACCESS_DENIED ER_DBACCESS_DENIED_ERROR
            UNKNOWN_COMMAND ER_UNKNOWN_COM_ERROR
            UNKNOWN_SCHEMA ER_BAD_DB_ERROR
            UNKNOWN_COLUMN ER_BAD_FIELD_ERROR
            DUPLICATE_COLUMN ER_DUP_FIELDNAME
            DUPLICATE_KEY ER_DUP_ENTRY
            NOT_UNIQUE_TABLE ER_NONUNIQ_TABLE
            CONNECTION_LOST ER_NET_READ_ERROR
            DEADLOCK ER_LOCK_DEADLOCK
            MISSING_PRIVILEGE ER_SPECIFIC_ACCESS_DENIED_ERROR
            CANNOT_READ_BINLOG ER_SOURCE_FATAL_ERROR_READING_BINLOG
            UNKNOWN_STATEMENT ER_UNKNOWN_STMT_HANDLER
            READ_ONLY_SERVER ER_OPTION_PREVENTS_STATEMENT
            NO_DATABASE_TO_DROP ER_DB_DROP_EXISTS
            NO_DATABASE ER_NO_DB_ERROR
            DISK_FULL ER_DISK_FULL_NOWAIT
            TABLE_FULL ER_RECORD_FILE_FULL
            TABLE_UNFIT_FOR_GROUP ER_BEFORE_DML_VALIDATION_ERROR
            COMMIT_REFUSED_BY_GROUP ER_RUN_HOOK_ERROR
            COMMIT_UNDONE_BY_GROUP ER_TRANSACTION_ROLLBACK_DURING_COMMIT
            RESTART_FAILED ER_RESTART_SERVER_FAILED
            KEY_DOES_NOT_EXIST ER_KEY_DOES_NOT_EXITS
            NO_SUCH_TRIGGER ER_TRG_DOES_NOT_EXIST
            NO_SUCH_EVENT ER_EVENT_DOES_NOT_EXIST
            FOREIGN_DUPLICATE_KEY ER_FOREIGN_DUPLICATE_KEY_WITH_CHILD_INFO
            NOT_PREPARABLE ER_UNSUPPORTED_PS
            DOES_NOT_EXIST ER_SP_DOES_NOT_EXIST
            INTERRUPTED ER_QUERY_INTERRUPTED
            TOO_MANY_PARAMETERS ER_PS_MANY_PARAM
            UNKNOWN_XID ER_XAER_NOTA
            XA_ROLLED_BACK ER_XA_RBROLLBACK
            UNREACHABLE ER_CONNECT_TO_FOREIGN_DATA_SOURCE
            TOO_MANY_PREPARED ER_MAX_PREPARED_STMT_COUNT_REACHED
            READ_ONLY_TRANSACTION ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION
            """.lines().collect(Collectors.toMap(line -> line.split(" ", -1)[0], line -> line.split(" ", -1)[1]));

    @Test
    void namesNumbersAndStatesAreThoseOfMysql() throws SQLException {
        try (Connection mysql = TestServers.connect(TestServers.oracle())) {
            for (ErrorCode code : ErrorCode.values()) {
                List<String> found = Sql.strings(
                        mysql,
                        "SELECT CONCAT(error_name, ' ', sql_state) FROM performance_schema.events_errors_summary_global_by_error"
                                + " WHERE error_number = ?",
                        code.number());
                if (OUR_OWN.contains(code)) {
                    assertThat(found).isEmpty();
                } else {
                    String name = PLAINER_NAMES.getOrDefault(code.name(), "(ER_)?" + code + "(_ERROR)?");
                    assertThat(found).as("%s", code).singleElement().asString().matches(name + " " + code.sqlState());
                }
            }
        }
    }

    /** Some drivers read a code as one. */
    @Test
    void numbersFitASignedShort() {
        assertThat(ErrorCode.values()).allMatch(code -> code.number() > 0 && code.number() <= Short.MAX_VALUE);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            1158, HY000, CONNECTION_FAILURE SERVER_FAILURE OUTAGE OUTAGE_OR_CONFLICT PASSING CIRCUMSTANCE
            1836, HY000, SERVER_FAILURE OUTAGE OUTAGE_OR_CONFLICT PASSING ABOUT_VALUES
            0,    08S01, BROKEN_LINK OUTAGE OUTAGE_OR_CONFLICT PASSING
            1213, 40001, OUTAGE_OR_CONFLICT PASSING CIRCUMSTANCE
            1317, 70100, PASSING CIRCUMSTANCE
            3024, HY000, CIRCUMSTANCE
            1406, 22001, ABOUT_VALUES ABOUT_ROW
            3819, HY000, ABOUT_VALUES IGNORABLE ABOUT_ROW
            1146, 42S02, MISSING_TABLE OLD_LAYOUT
            0,         , ''
            """)
    void aKindCoversTheNarrowerOnes(int number, String state, String kinds) {
        SQLException error = new SQLException("", state, number);
        assertThat(Arrays.stream(ErrorKind.values())
                        .filter(kind -> kind.covers(error))
                        .map(ErrorKind::name)
                        .collect(Collectors.joining(" ")))
                .isEqualTo(kinds);
    }
}
