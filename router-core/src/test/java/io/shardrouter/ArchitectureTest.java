package io.shardrouter;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.shardrouter.config.Settings;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .importUrl(Settings.class.getProtectionDomain().getCodeSource().getLocation());

    /** Each may use only those before it. */
    private static final List<String> PACKAGES = List.of(
            "config",
            "sql",
            "mysql",
            "memory",
            "schema",
            "analyze",
            "plan",
            "topology",
            "catalog",
            "sequence",
            "transaction",
            "execute",
            "job",
            "copy",
            "replication",
            "ddl",
            "session",
            "engine",
            "workflow",
            "operate",
            "jdbc",
            "local");

    @Test
    void eachPackageUsesOnlyThoseBeforeIt() {
        classes().should().resideInAnyPackage(patterns(PACKAGES)).check(CORE);
        for (int i = 1; i < PACKAGES.size(); i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(patterns(PACKAGES.subList(0, i)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(patterns(PACKAGES.subList(i, i + 1)))
                    .check(CORE);
        }
    }

    private static String[] patterns(List<String> packages) {
        return packages.stream().map(name -> "io.shardrouter." + name + "..").toArray(String[]::new);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("io.shardrouter.(**)").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void applicationsInheritNeitherSpringNorNetty() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.netty..")
                .check(CORE);
    }

    @Test
    void planningAndShardingDoNoInputOrOutput() {
        noClasses()
                .that()
                .resideInAnyPackage("io.shardrouter.schema..", "io.shardrouter.analyze..", "io.shardrouter.plan..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.net..",
                        "java.nio.channels..",
                        "java.nio.file..",
                        "javax.sql..",
                        "com.mysql..",
                        "com.zaxxer..",
                        "io.shardrouter.topology..",
                        "io.shardrouter.catalog..",
                        "io.shardrouter.execute..")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.io\\.(RandomAccess)?File.*|java\\.sql\\.(Connection|.*Statement|ResultSet|Driver.*)"
                                + "|io\\.shardrouter\\.mysql\\.(Backend|Link)")
                .check(CORE);
    }
}
