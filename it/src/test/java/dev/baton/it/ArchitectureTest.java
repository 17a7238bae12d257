package dev.baton.it;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CODE = new ClassFileImporter().importPackages("dev.baton");
  private static final String POLICIES = "dev.baton.policies..";
  private static final String SANDBOX = "dev.baton.orchestrator.sandbox..";
  private static final String TESTS = "dev.baton.it..";

  @Test
  void importsPointOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("it")
        .definedBy(TESTS)
        .layer("orchestrator")
        .definedBy("dev.baton.orchestrator..")
        .layer("agent")
        .definedBy("dev.baton.agent..")
        .layer("policies")
        .definedBy(POLICIES)
        .whereLayer("it")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("orchestrator")
        .mayOnlyBeAccessedByLayers("it")
        .whereLayer("agent")
        .mayOnlyBeAccessedByLayers("it", "orchestrator")
        .check(CODE);
  }

  @Test
  void policiesUseOnlyValuesAndCollections() {
    noClasses()
        .that()
        .resideInAPackage(POLICIES)
        .should()
        .dependOnClassesThat()
        .resideOutsideOfPackages(
            POLICIES,
            "java.lang",
            "java.lang.invoke",
            "java.lang.runtime",
            "java.math",
            "java.util",
            "java.util.function",
            "java.util.regex",
            "java.util.stream",
            "org.jspecify..",
            "")
        .check(CODE);
  }

  @Test
  void policiesHaveNoThreadsClocksOrChance() {
    noClasses()
        .that()
        .resideInAPackage(POLICIES)
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java\\.lang\\.(Thread.*|Runtime|Process.*)|java\\.util\\.(Date|Calendar|Timer|.*Random)")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(Math.class, "random")
        .check(CODE);
  }

  /** Others may handle its errors. */
  @Test
  void onlyOnePackageSpeaksSql() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.baton.agent.mysql..", SANDBOX, TESTS)
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("java.sql..", "javax.sql..", "com.mysql..")
                .and(not(equivalentTo(SQLException.class))))
        .check(CODE);
  }

  @Test
  void onlyOnePackageSpeaksToZooKeeper() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.baton.agent.store..", SANDBOX, TESTS)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.zookeeper..", "org.apache.curator..")
        .check(CODE);
  }

  @Test
  void nothingThatManagesAClusterUsesTheSandbox() {
    noClasses()
        .that()
        .resideOutsideOfPackages(SANDBOX, TESTS)
        .and()
        .haveNameNotMatching(".*\\.cli\\.(DemoCommand|Training)")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(SANDBOX)
        .check(CODE);
  }
}
