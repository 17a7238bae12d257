package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Failovers by position, with one replica left behind each time. -Dposition.failovers sets how
 * many.
 */
class PositionSoakIT {
  private static final int EACH = Integer.getInteger("position.failovers", 8) / 4;
  private static final long SEED = Long.getLong("position.seed", 1);

  private static Cluster byPosition(String... options) {
    return Cluster.on(Releases.named(), Sandbox::withoutGtids, options);
  }

  /**
   * The other rounds fence a live primary, which spares the clone that statements need after a
   * crash.
   */
  private static void soak(Cluster cluster, int crashEvery) {
    Random random = new Random(SEED);
    cluster.primary().mysqld().execute(Churn.TABLE);
    try (Churn unused = new Churn(cluster.sandbox(), SEED)) {
      for (int round = 1; round <= EACH; round++) {
        Host old = cluster.primary();
        Host behind = cluster.except(old).get(random.nextInt(2));
        Host ahead = cluster.except(old, behind).get(0);
        cluster.hosts().get(random.nextInt(3)).mysqld().execute("FLUSH BINARY LOGS");
        if (crashEvery > 0 && round % crashEvery == 0) {
          crash(cluster, old, behind, random);
        } else {
          // The replica that is behind must fetch the rest before it opens, or find its place
          // after.
          Host chosen = random.nextBoolean() ? behind : ahead;
          CompletableFuture<Processes.Result> failover =
              cluster.inBackground("failover", "--to", chosen.name(), "--yes");
          try (Session stall = Faults.stallApplier(behind, "keyless")) {
            eventually(() -> assertThat(Servers.variable(old, "super_read_only")).isEqualTo("ON"));
            stall.execute("DO SLEEP(" + random.nextInt(400) / 1_000.0 + ")");
          }
          Outcomes.assertEnded(failover.join(), 0);
        }
        Host next = cluster.successorOf(old);
        cluster.except(next).forEach(replica -> Servers.awaitFollowing(replica, next));
        cluster.awaitHealthy();
      }
    }
    Churn.assertSameEverywhere(cluster);
  }

  private static void crash(Cluster cluster, Host old, Host behind, Random random) {
    Faults.stopReceivers(List.of(behind));
    old.mysqld()
        .execute(
            "DO SLEEP(0.05)",
            random.nextBoolean() ? "FLUSH BINARY LOGS" : "DO 0",
            "DO SLEEP(" + random.nextInt(150) / 1_000.0 + ")");
    old.mysqld().kill();
    Faults.startReceivers(List.of(behind));
    cluster.successorOf(old);
    old.mysqld().start();
    AtomicBoolean refused = new AtomicBoolean();
    eventually(
        () -> {
          refused.set(
              !Servers.isReplicating(old)
                  && cluster.status().problems(old).contains("not rewound"));
          assertThat(refused.get() || Servers.isReplicating(old)).as("%s is judged", old).isTrue();
        });
    if (refused.get()) {
      assertThat(Servers.variable(old, "binlog_format") + Servers.variable(old, "binlog_row_image"))
          .isNotEqualTo("ROWFULL");
      Faults.rebuild(old);
    }
  }

  @Nested
  class Rows {
    @RegisterExtension static final Cluster cluster = byPosition();

    @Test
    void keepsEveryServerEqual() {
      soak(cluster, 1);
    }
  }

  @Nested
  class Statements {
    @RegisterExtension static final Cluster cluster = byPosition("binlog-format=STATEMENT");

    @Test
    void keepsEveryServerEqual() {
      soak(cluster, 2);
    }
  }

  @Nested
  class MixedAndMinimal {
    @RegisterExtension
    static final Cluster cluster = byPosition("binlog-format=MIXED", "binlog-row-image=MINIMAL");

    @Test
    void keepsEveryServerEqual() {
      soak(cluster, 5);
    }
  }

  @Nested
  class ParallelStatementsOn57 {
    @RegisterExtension
    static final Cluster cluster =
        Cluster.onParallel57(
            sandbox -> {
              sandbox.hosts().forEach(host -> host.mysqld().addOptions("binlog-format=STATEMENT"));
              sandbox.withoutGtids();
            });

    @Test
    void keepsEveryServerEqual() {
      soak(cluster, 0);
    }
  }
}
