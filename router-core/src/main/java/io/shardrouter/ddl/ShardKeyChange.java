package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.DerivedRule;
import io.shardrouter.schema.KeyCollations;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an {@code ALTER TABLE} does to the placement of a sharded table's rows.
 *
 * @param rule the one that fits the table afterwards; null if only home does
 * @param note what the client should know; empty if nothing
 */
record ShardKeyChange(Effect effect, @Nullable TableRule rule, String note) {

    enum Effect {
        /** Statements that were planned before are still right. */
        NONE,
        /** The rows stay where they are, but the key has another name or takes other values. */
        IN_PLACE,
        /** Rows can belong on other shards afterwards. */
        RELOCATES
    }

    /** Refuses to take a listed rule's key from a table that has rows. */
    record Judge(
            Alteration alteration,
            TableRule rule,
            DerivedRule derived,
            boolean shardsUnlisted,
            boolean strict,
            Alteration.RowFinder rows) {

        ShardKeyChange decide() throws SQLException {
            TableColumn old =
                    Objects.requireNonNull(alteration.before().column(Objects.requireNonNull(rule.shardKey())));
            TableColumn heir = alteration.successorOf(old);
            boolean fits = heir != null && isFit(heir);
            if (heir == null || !fits || !keepsHashes(old, heir)) {
                if (!rule.derived() && !fits && rows.any("TRUE")) {
                    throw refusal(old, heir);
                }
                return fits && !followsNewPrimaryKey(old, heir)
                        ? to(Effect.RELOCATES, Objects.requireNonNull(heir).name())
                        : derivedAnew(old, heir);
            }
            // Without strict mode, MySQL would turn them into another key.
            if (old.nullable() && !heir.nullable() && rows.any(Quote.name(old.name()) + " IS NULL")) {
                throw ErrorCode.INVALID_USE_OF_NULL.error("Invalid use of NULL value");
            }
            if (followsNewPrimaryKey(old, heir) && !rows.any("TRUE")) {
                return derivedAnew(old, heir);
            }
            if (alteration.numbersRows(rows)) {
                return followsNewPrimaryKey(old, heir) ? derivedAnew(old, heir) : to(Effect.RELOCATES, heir.name());
            }
            return heir.name().equalsIgnoreCase(old.name()) && Alteration.holdsAllOf(heir, old)
                    ? new ShardKeyChange(Effect.NONE, rule, "")
                    : to(Effect.IN_PLACE, heir.name());
        }

        private boolean isFit(TableColumn column) {
            return !column.generated()
                    && (column.integerBits() > 0
                            || column.isBinary()
                            || (column.isText() && KeyCollations.accepts(Objects.requireNonNull(column.collation()))));
        }

        /** In strict mode a value stays or fails the change, apart from trailing spaces and zeros, which no hash has. */
        private boolean keepsHashes(TableColumn old, TableColumn heir) {
            return Alteration.holdsAllOf(heir, old)
                    || (strict
                            && (old.integerBits() > 0) == (heir.integerBits() > 0)
                            && old.isBinary() == heir.isBinary()
                            && Objects.equals(old.collation(), heir.collation()));
        }

        /** Whether the rule came from a primary key that now begins with another column. */
        private boolean followsNewPrimaryKey(TableColumn old, @Nullable TableColumn heir) {
            String first = DerivedRule.keyOf(alteration.before());
            TableRule next = derived.rule();
            return rule.derived()
                    && shardsUnlisted
                    && (first == null || first.equalsIgnoreCase(old.name()))
                    && next != null
                    && (heir == null || !heir.name().equalsIgnoreCase(next.shardKey()));
        }

        private ShardKeyChange derivedAnew(TableColumn old, @Nullable TableColumn heir) {
            TableRule next = derived.rule();
            if (next != null) {
                return to(Effect.RELOCATES, Objects.requireNonNull(next.shardKey()));
            } else if (!rule.derived()) {
                // The settings cannot say that a listed table is in home.
                throw refusal(old, heir);
            }
            return new ShardKeyChange(
                    Effect.RELOCATES, null, derived.note(alteration.after().name()));
        }

        private ShardKeyChange to(Effect effect, String key) {
            TableRule next = rule.withKey(key);
            return new ShardKeyChange(
                    effect,
                    next,
                    rule.derived() || rule.placesLike(next)
                            ? ""
                            : RuleEdits.correction(alteration.before().name(), rule, next));
        }

        private Refusal refusal(TableColumn old, @Nullable TableColumn heir) {
            String change = heir == null
                    ? "be dropped"
                    : "change from %s to %s"
                            .formatted(old.typeSql(), heir.generated() ? "a generated column" : heir.typeSql());
            return Refusal.of(
                    ("The shard key %s of %s, which the settings name, cannot %s: its rows could belong on other"
                                    + " shards. Give the table another key first, with shard-router place.")
                            .formatted(old.name(), alteration.before().name(), change));
        }
    }
}
