package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PreloadingTest {
    @Test
    void everyListedClassOfOursExists() {
        assertThat(Preloading.listedClasses())
                .filteredOn(name -> name.startsWith("io.shardrouter."))
                // Compilers differ in which numbered classes they make.
                .filteredOn(name -> !name.matches(".*\\$\\d+"))
                .isNotEmpty()
                .allMatch(Preloading::link);
    }

    @Test
    void aClassThatIsMissingIsPassedOver() {
        assertThat(Preloading.link("com.mysql.cj.OfAnotherVersion")).isFalse();
    }
}
