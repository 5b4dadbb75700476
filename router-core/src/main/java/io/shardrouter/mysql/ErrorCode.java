package io.shardrouter.mysql;

import static io.shardrouter.mysql.ErrorKind.ABOUT_ROW;
import static io.shardrouter.mysql.ErrorKind.ABOUT_TEXT;
import static io.shardrouter.mysql.ErrorKind.CIRCUMSTANCE;
import static io.shardrouter.mysql.ErrorKind.CONNECTION_FAILURE;
import static io.shardrouter.mysql.ErrorKind.DENIED;
import static io.shardrouter.mysql.ErrorKind.IGNORABLE;
import static io.shardrouter.mysql.ErrorKind.MALFORMED;
import static io.shardrouter.mysql.ErrorKind.MISSING_TABLE;
import static io.shardrouter.mysql.ErrorKind.NO_DISK_SPACE;
import static io.shardrouter.mysql.ErrorKind.OLD_LAYOUT;
import static io.shardrouter.mysql.ErrorKind.OUTAGE_OR_CONFLICT;
import static io.shardrouter.mysql.ErrorKind.PASSING;
import static io.shardrouter.mysql.ErrorKind.SERVER_FAILURE;
import static io.shardrouter.mysql.ErrorKind.SERVER_FULL;

import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every error number that the router raises or looks for, with MySQL's SQLSTATE and its narrowest {@link ErrorKind}s. */
@SuppressWarnings("ImmutableEnumChecker") // The set is unmodifiable.
public enum ErrorCode {
    DATABASE_EXISTS(1007, "HY000"),
    NO_DATABASE_TO_DROP(1008, "HY000"),
    FILE_NOT_FOUND(1017, "HY000"),
    ERROR_ON_WRITE(1026, "HY000"),
    DISK_FULL(3675, "HY000", NO_DISK_SPACE),
    NOT_SUPPORTED_BY_ENGINE(1031, "HY000"),
    TOO_MANY_CONNECTIONS(1040, "08004", PASSING, SERVER_FULL, CIRCUMSTANCE),
    OUT_OF_RESOURCES(1041, "HY000", CIRCUMSTANCE),
    SCHEMA_ACCESS_DENIED(1044, "42000", DENIED),
    ACCESS_DENIED(1045, "28000"),
    NO_DATABASE(1046, "3D000"),
    UNKNOWN_COMMAND(1047, "08S01"),
    BAD_NULL(1048, "23000"),
    UNKNOWN_SCHEMA(1049, "42000", MISSING_TABLE),
    TABLE_EXISTS(1050, "42S01"),
    SERVER_SHUTDOWN(1053, "08S01", CONNECTION_FAILURE),
    UNKNOWN_COLUMN(1054, "42S22", OLD_LAYOUT),
    TOO_LONG_IDENT(1059, "42000", MALFORMED),
    DUPLICATE_COLUMN(1060, "42S21"),
    DUPLICATE_KEY(1062, "23000", IGNORABLE),
    PARSE_ERROR(1064, "42000", ABOUT_TEXT, MALFORMED),
    EMPTY_QUERY(1065, "42000", MALFORMED),
    NOT_UNIQUE_TABLE(1066, "42000"),
    WRONG_FIELD_TERMINATORS(1083, "42000"),
    NO_SUCH_THREAD(1094, "HY000"),
    KILL_DENIED(1095, "HY000"),
    TABLE_NOT_LOCKED_FOR_WRITE(1099, "HY000"),
    TABLE_NOT_LOCKED(1100, "HY000"),
    WRONG_DB_NAME(1102, "42000", MALFORMED),
    WRONG_TABLE_NAME(1103, "42000", MALFORMED),
    WRONG_VALUE_COUNT_ON_ROW(1136, "21S01", OLD_LAYOUT),
    TABLE_FULL(1114, "HY000", NO_DISK_SPACE),
    INVALID_USE_OF_NULL(1138, "22004"),
    TABLEACCESS_DENIED(1142, "42000", DENIED),
    COLUMNACCESS_DENIED(1143, "42000", DENIED),
    NO_SUCH_TABLE(1146, "42S02", MISSING_TABLE),
    SYNTAX_ERROR(1149, "42000", MALFORMED),
    NET_PACKET_TOO_LARGE(1153, "08S01"),
    CONNECTION_LOST(1158, "08S01", CONNECTION_FAILURE),
    NET_READ_INTERRUPTED(1159, "08S01"),
    WRONG_COLUMN_NAME(1166, "42000", MALFORMED),
    KEY_DOES_NOT_EXIST(1176, "42000"),
    LOCK_OR_ACTIVE_TRANSACTION(1192, "HY000"),
    TOO_MANY_USER_CONNECTIONS(1203, "42000", SERVER_FULL),
    LOCK_WAIT_TIMEOUT(1205, "HY000", OUTAGE_OR_CONFLICT, CIRCUMSTANCE),
    WRONG_ARGUMENTS(1210, "HY000"),
    DEADLOCK(1213, "40001", OUTAGE_OR_CONFLICT, CIRCUMSTANCE),
    NO_REFERENCED_ROW(1216, "23000", IGNORABLE),
    ROW_IS_REFERENCED(1217, "23000", IGNORABLE),
    WRONG_USAGE(1221, "HY000", MALFORMED),
    USER_LIMIT_REACHED(1226, "42000", SERVER_FULL),
    MISSING_PRIVILEGE(1227, "42000", DENIED),
    WRONG_VALUE_FOR_VAR(1231, "42000"),
    NOT_SUPPORTED_YET(Refusal.CODE, "42000"),
    CANNOT_READ_BINLOG(1236, "HY000"),
    UNKNOWN_STATEMENT(1243, "HY000"),
    DERIVED_MUST_HAVE_ALIAS(1248, "42000", MALFORMED),
    WARN_TOO_FEW_RECORDS(1261, "01000"),
    WARN_TOO_MANY_RECORDS(1262, "01000"),
    WARN_NULL_TO_NOTNULL(1263, "22004"),
    WARN_DATA_OUT_OF_RANGE(1264, "22003"),
    WARN_DATA_TRUNCATED(1265, "01000", ABOUT_ROW),
    WARN_DEPRECATED_SYNTAX(1287, "HY000", ABOUT_TEXT),
    NON_UPDATABLE_TABLE(1288, "HY000"),
    READ_ONLY_SERVER(1290, "HY000", SERVER_FAILURE),
    TRUNCATED_WRONG_VALUE(1292, "22007"),
    NOT_PREPARABLE(1295, "HY000"),
    INVALID_CHARACTER_STRING(1300, "HY000", MALFORMED),
    DOES_NOT_EXIST(1305, "42000"),
    INTERRUPTED(1317, "70100", PASSING, CIRCUMSTANCE),
    VIEW_INVALID(1356, "HY000"),
    NO_DEFAULT_FOR_FIELD(1364, "HY000", ABOUT_TEXT),
    DIVISION_BY_ZERO(1365, "22012"),
    TRUNCATED_WRONG_VALUE_FOR_FIELD(1366, "HY000", ABOUT_ROW),
    ILLEGAL_VALUE_FOR_TYPE(1367, "22007", MALFORMED),
    VIEW_CHECK_FAILED(1369, "HY000"),
    TOO_MANY_PARAMETERS(1390, "HY000"),
    VIEW_MULTIUPDATE(1393, "HY000"),
    UNKNOWN_XID(1397, "XAE04"),
    XA_ROLLED_BACK(1402, "XA100"),
    WRONG_VALUE_FOR_TYPE(1411, "HY000", ABOUT_ROW),
    TABLE_DEF_CHANGED(1412, "HY000"),
    CANT_CREATE_GEOMETRY_OBJECT(1416, "22003"),
    STMT_HAS_NO_OPEN_CURSOR(1421, "HY000"),
    NO_DEFAULT_FOR_VIEW_FIELD(1423, "HY000"),
    UNREACHABLE(1429, "HY000", CONNECTION_FAILURE),
    TRG_IN_WRONG_SCHEMA(1435, "HY000"),
    PLUGIN_IS_NOT_LOADED(1524, "HY000"),
    DATETIME_FUNCTION_OVERFLOW(1441, "22008"),
    ROW_IS_REFERENCED_2(1451, "23000", IGNORABLE),
    NO_REFERENCED_ROW_2(1452, "23000", IGNORABLE),
    TOO_MANY_PREPARED(1461, "42000"),
    VIEW_RECURSIVE(1462, "HY000"),
    NO_SUCH_TRIGGER(1360, "HY000"),
    NO_SUCH_EVENT(1539, "HY000"),
    NON_INSERTABLE_TABLE(1471, "HY000"),
    WRONG_VALUE(1525, "HY000", MALFORMED),
    NO_PARTITION_FOR_GIVEN_VALUE(1526, "HY000", IGNORABLE),
    CANT_CHANGE_TX_CHARACTERISTICS(1568, "25001"),
    WRONG_PARAMCOUNT_TO_NATIVE_FCT(1582, "42000", MALFORMED),
    WRONG_PARAMETERS_TO_NATIVE_FCT(1583, "42000", MALFORMED),
    WRONG_PARAMETERS_TO_STORED_FCT(1584, "42000", MALFORMED),
    DUP_ENTRY_WITH_KEY_NAME(1586, "23000", IGNORABLE),
    NEED_REPREPARE(1615, "HY000"),
    FUNC_INEXISTENT_NAME_COLLISION(1630, "42000", MALFORMED),
    WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT(1681, "HY000", ABOUT_TEXT),
    DATA_OUT_OF_RANGE(1690, "22003"),
    FOREIGN_DUPLICATE_KEY(1761, "23000", IGNORABLE),
    READ_ONLY_TRANSACTION(1792, "25006"),
    INTERNAL_ERROR(1815, "HY000"),
    FK_DUP_NAME(1826, "HY000"),
    MALFORMED_PACKET(1835, "HY000"),
    READ_ONLY_MODE(1836, "HY000", SERVER_FAILURE),
    WARN_LEGACY_SYNTAX_CONVERTED(3005, "HY000", ABOUT_TEXT),
    FK_DEPTH_EXCEEDED(3008, "HY000"),
    QUERY_TIMEOUT(3024, "HY000", CIRCUMSTANCE),
    TABLE_UNFIT_FOR_GROUP(3098, "HY000"),
    /** Before the group has heard of the transaction: its server has left, or it is too large. */
    COMMIT_REFUSED_BY_GROUP(3100, "HY000", PASSING, CIRCUMSTANCE),
    /** Also from a member that has lost its group, which may commit the transaction all the same. */
    COMMIT_UNDONE_BY_GROUP(3101, "40000", CONNECTION_FAILURE),
    UNRESOLVED_HINT_NAME(3128, "HY000", ABOUT_TEXT),
    INVALID_JSON_TEXT(3140, "22032"),
    INVALID_JSON_TEXT_IN_PARAM(3141, "22032"),
    INVALID_TYPE_FOR_JSON(3146, "22032"),
    SECURE_TRANSPORT_REQUIRED(3159, "HY000"),
    SESSION_WAS_KILLED(3169, "HY000", CONNECTION_FAILURE),
    LOCK_NOWAIT(3572, "HY000"),
    RESTART_FAILED(3707, "HY000"),
    CHECK_CONSTRAINT_VIOLATED(3819, "HY000", IGNORABLE),
    CHECK_CONSTRAINT_DUP_NAME(3822, "HY000"),
    CLIENT_LOCAL_FILES_DISABLED(3948, "42000"),
    /** A shard that a cut-over has fenced, or replaced. */
    SCHEMA_READ_ONLY(3989, "HY000", OLD_LAYOUT),
    CLIENT_INTERACTION_TIMEOUT(4031, "HY000", CONNECTION_FAILURE),

    // Our own. Some drivers read a code as a signed short, and neither MySQL nor MariaDB sends one in this range.
    OUTCOME_UNKNOWN(30001, "HY000"),
    COMMITTED_NOT_COPIED(30002, "HY000");

    private static final Map<Integer, ErrorCode> BY_NUMBER =
            Arrays.stream(values()).collect(Collectors.toMap(ErrorCode::number, code -> code));

    private final int number;
    private final String sqlState;
    private final Set<ErrorKind> kinds;

    ErrorCode(int number, String sqlState, ErrorKind... kinds) {
        this.number = number;
        this.sqlState = sqlState;
        this.kinds = Set.of(kinds);
    }

    public static @Nullable ErrorCode of(int number) {
        return BY_NUMBER.get(number);
    }

    public int number() {
        return number;
    }

    public String sqlState() {
        return sqlState;
    }

    boolean isListedAs(ErrorKind kind) {
        return kinds.contains(kind);
    }

    public boolean is(SQLException error) {
        return error.getErrorCode() == number;
    }

    public boolean is(Warning warning) {
        return warning.code() == number;
    }

    public SQLException error(String message) {
        return Errors.of(number, sqlState, message);
    }

    public SQLException error(String message, @Nullable Throwable cause) {
        SQLException error = error(message);
        error.initCause(cause);
        return error;
    }

    /** Without this code's SQLSTATE of class 08, which would tell the client that its own connection broke. */
    public SQLException statementError(String message) {
        return statementError(message, null);
    }

    public SQLException statementError(String message, @Nullable Throwable cause) {
        return new SQLException(message, "HY000", number, cause);
    }
}
