package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ServerDefaults;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** How a start meets the rules that DDL has made or changed. */
class RuleChangesTest {
    private static final ServerDefaults DEFAULTS = new ServerDefaults("8.4.2", "utf8mb4", "utf8mb4_bin", false);
    private static final PhysicalNames NAMES = new PhysicalNames("shop");
    private static final TableRule RENAMED = new TableRule("old", true, List.of("a b")).withKey("id");

    private static RuleChanges listing(String key, TableRule stored) {
        return new RuleChanges(Map.of("t", new TableRule(key, false)), Map.of("t", stored), Map.of(), DEFAULTS);
    }

    @Test
    void settingsAdoptADerivedRuleThatTheyAgreeWith() {
        assertThat(listing("ID", TableRule.derivedBy("id")).changed()).containsEntry("t", new TableRule("id", false));
        assertThat(listing("k", TableRule.derivedBy("id")).conflicts(NAMES)).hasSize(1);
    }

    @Test
    void theCatalogPrevailsOverEveryPlacementThatItOnceHad() {
        TableRule moved = RENAMED.withKey(null).withKey("k");
        assertThat(listing("old", moved).corrections())
                .singleElement()
                .asString()
                .contains("from old to k");
        assertThat(listing(null, moved).corrections())
                .singleElement()
                .asString()
                .contains("{shard-key: k}");
        assertThat(listing("k", moved).corrections()).isEmpty();
        assertThat(listing("id", moved).conflicts(NAMES)).isEmpty();
        assertThat(listing("id", moved).changed()).isEmpty();
        assertThat(listing("never", moved).conflicts(NAMES)).hasSize(1);

        RuleChanges inHome =
                new RuleChanges(Map.of("t", new TableRule("old", false)), Map.of(), Map.of("t", moved), DEFAULTS);
        assertThat(inHome.isEmpty()).isTrue();
        assertThat(inHome.corrections()).singleElement().asString().contains("remove tables.t");
    }

    @Test
    void editsAreStoredWhole() {
        RuleEdits edits = new RuleEdits(List.of(
                new RuleEdits.Edit("a b\nc", RENAMED, null, List.of()),
                new RuleEdits.Edit("d", null, new TableRule(null, false).asDerived(), List.of("~index_1"))));
        assertThat(RuleEdits.of(edits.stored())).isEqualTo(edits);
    }
}
