package dev.baton.it.net;

import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.NodeName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Tests that share a lab. Each begins healthy and under load, and ends with a recovery and an
 * audit. A failure keeps the logs, and the next test gets a new lab.
 */
@Tag("net")
@ExtendWith(NeedsNamespaces.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Scenarios {
  /** Longer than a ZooKeeper session and a failover together. */
  static final Duration LONG_ENOUGH = Duration.ofSeconds(5);

  @RegisterExtension
  final AfterTestExecutionCallback stopsAtAFailure =
      test -> test.getExecutionException().ifPresent(this::abandon);

  @RegisterExtension
  final AfterEachCallback keepsLogs = test -> test.getExecutionException().ifPresent(this::abandon);

  private final Set<Setting> changed = new HashSet<>();

  Lab lab;
  Watcher baton;

  /** The roles when the test began. */
  Host primary;

  List<Host> replicas;
  long term;

  /** A lab that has not started. */
  abstract Lab newLab();

  /** What must hold after every test of the class, once the cluster has recovered. */
  void checkOutcome() {}

  @BeforeEach
  void begin(TestInfo test) {
    if (lab == null) {
      lab = newLab();
      lab.start();
    } else {
      lab.startLoad();
    }
    lab.note("begins: " + test.getDisplayName());
    baton = lab.baton();
    changed.clear();
    noteRoles();
  }

  @AfterEach
  void end() {
    if (lab != null) {
      changed.forEach(setting -> baton.set(setting, setting.fallback()));
      lab.recover();
      lab.checkAll();
      checkOutcome();
    }
  }

  @AfterAll
  void closeLab() {
    if (lab != null) {
      lab.close();
      lab = null;
    }
  }

  private void abandon(Throwable failure) {
    if (lab != null) {
      String where = "The logs are in " + lab.keepLogs();
      System.err.println(where);
      failure.addSuppressed(new AssertionError(where));
      closeLab();
    }
  }

  /** Changes the policy until the test ends. */
  void set(Setting setting, String value) {
    changed.add(setting);
    baton.set(setting, value);
  }

  /** Also passes over the operations so far. */
  void noteRoles() {
    primary = baton.primary();
    replicas = baton.replicas();
    term = baton.term();
    baton.newOperations();
  }

  void assertWritesGoOn(Duration period) {
    throughout(period, () -> assertThat(awaitWriter()).as("the writer").isEqualTo(primary));
    assertNoPromotion();
  }

  void assertNoPromotion() {
    assertThat(baton.term()).as("the term").isEqualTo(term);
  }

  Host awaitSuccessor() {
    eventually(() -> assertThat(awaitWriter()).as("the writer").isNotEqualTo(primary));
    return awaitWriter();
  }

  Host awaitWriter() {
    long now = System.nanoTime();
    eventually(() -> assertThat(lab.ledger().writerSince(now)).as("a writer").isPresent());
    return baton.host(new NodeName(lab.ledger().awaitWrite()));
  }

  /** The next operation to end. */
  PastOperation awaitOperation() {
    List<PastOperation> ended = new ArrayList<>();
    eventually(
        () -> {
          ended.addAll(baton.newOperations());
          assertThat(ended).as("operations").isNotEmpty();
        });
    return ended.get(0);
  }
}
