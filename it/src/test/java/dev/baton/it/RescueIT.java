package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Setting;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/**
 * Asynchronous clusters, where only the primary's own log has every write. -Drescue.crashes sets
 * how many crashes.
 */
class RescueIT {
  private static final int EACH = Integer.getInteger("rescue.crashes", 2) / 2;

  private static void crashRepeatedly(Cluster cluster) {
    cluster.set(Setting.WAIT_COUNT, "0");
    for (int round = 0; round < EACH; round++) {
      Host old = cluster.primary();
      eventually(() -> assertThat(Servers.counter(old, "Rpl_semi_sync_%_clients")).isZero());
      cluster.awaitHealthy();
      // Else Baton would let them in again.
      cluster.pause();
      cluster
          .except(old)
          .forEach(
              replica ->
                  old.mysqld()
                      .execute(
                          "SET sql_log_bin = 0", "ALTER USER baton_" + replica + " ACCOUNT LOCK"));
      old.mysqld()
          .column("SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'")
          .forEach(id -> old.mysqld().execute("KILL " + id));
      String body = "only on the primary " + round;
      old.mysqld()
          .execute(
              Stream.generate(() -> "INSERT INTO shop.notes (body) VALUES ('" + body + "')")
                  .limit(100)
                  .toArray(String[]::new));
      cluster.except(old).forEach(replica -> assertThat(Servers.notes(replica, body)).isZero());
      old.mysqld().kill();
      cluster.resume();

      Host next = cluster.successorOf(old);
      assertThat(Servers.notes(next, body)).isEqualTo(100);
      assertThat(cluster.ledger().lostOn(next)).isEmpty();
      old.mysqld().start();
      cluster.except(next).forEach(replica -> Servers.awaitFollowing(replica, next));
    }
    cluster.awaitHealthy();
    JsonNode failover = cluster.lastOperation();
    assertThat(failover.toString()).contains("were rescued", "completes its log");
    assertThat(Outcomes.text(failover, "left_behind")).isEmpty();
  }

  @Nested
  class ByGtid {
    @RegisterExtension static final Cluster cluster = Cluster.of(3);

    @Test
    void aCrashLosesNothing() {
      crashRepeatedly(cluster);
    }

    @Test
    void availabilityFirstSavesWhatItDoesNotWaitFor() {
      openWhileBehind(cluster);
    }

    /** The lock stands for a write that takes long to ship. */
    @Test
    void aRescueEndsWhenASlowWitnessAnswers() {
      Host old = cluster.primary();
      Host slow = cluster.except(old).get(0);
      Host carrier = cluster.except(old).get(1);
      cluster.pause();
      Faults.stopReceivers(List.of(slow));
      cluster.assertKeepsWriting(old, Duration.ofMillis(200));
      Faults.stopReceivers(List.of(carrier));
      Servers.awaitCommitsWaiting(old);
      cluster.assertNoWritesFor(Duration.ofMillis(200));
      old.mysqld().kill();
      carrier
          .mysqld()
          .rows(
              "SELECT WAIT_FOR_EXECUTED_GTID_SET(?)",
              Servers.channel(carrier).get("Retrieved_Gtid_Set"));
      Faults.startReceivers(List.of(slow, carrier));
      try (Session lock = carrier.mysqld().session()) {
        lock.execute("LOCK TABLES shop.orders READ, baton.heartbeat READ");
        slow.mysqld().freeze();
        cluster.resume();
        eventually(
            () ->
                assertThat(
                        carrier.mysqld().column("SELECT state FROM information_schema.processlist"))
                    .contains("Waiting for table metadata lock"));
        slow.mysqld().thaw();
        eventually(
            () -> assertThat(cluster.daemonLogs()).contains("the replicas now prove enough"));
      }

      assertThat(cluster.ledger().lostOn(cluster.successorOf(old))).isEmpty();
    }
  }

  @Nested
  class ByPosition {
    @RegisterExtension static final Cluster cluster = Cluster.of(3, Sandbox::withoutGtids);

    @Test
    void aCrashLosesNothing() {
      crashRepeatedly(cluster);
    }

    @Test
    void availabilityFirstSavesWhatItDoesNotWaitFor() {
      openWhileBehind(cluster);
    }
  }

  /** -Drescue.lag sets how many seconds the replicas are behind. */
  private static void openWhileBehind(Cluster cluster) {
    Host old = cluster.primary();
    List<Host> replicas = cluster.except(old);
    cluster.set(Setting.POLICY, "availability-first");
    cluster.set(Setting.MAX_LOSS, "1s");
    old.mysqld().execute("REPLACE INTO shop.notes VALUES (-1, 'before')");
    cluster.awaitReplicated();
    Host next;
    try (Session unusedFirst = Faults.stallApplier(replicas.get(0), "notes");
        Session unusedSecond = Faults.stallApplier(replicas.get(1), "notes")) {
      old.mysqld().execute("UPDATE shop.notes SET body = 'left behind' WHERE id = -1");
      cluster.assertKeepsWriting(old, Duration.ofSeconds(Integer.getInteger("rescue.lag", 2)));
      boolean limited = Integer.getInteger("rescue.lag") == null;
      if (!limited) {
        cluster.set(Setting.MAX_LOSS, "unlimited");
      }
      old.mysqld().kill();
      if (limited) {
        cluster.assertNoWritesFor(Duration.ofSeconds(1));
        cluster.set(Setting.MAX_LOSS, "unlimited");
      }
      next = cluster.successorOf(old);
    }
    next.mysqld().execute("UPDATE shop.notes SET body = 'newer' WHERE id = -1");
    Host other = cluster.except(old, next).get(0);
    Servers.awaitFollowing(other, next);
    cluster.awaitStatus(
        status ->
            assertThat(status.problems(next) + status.problems())
                .doesNotContain("relay log", "under way"));
    JsonNode failover = cluster.lastOperation();
    System.out.println(
        "availability first opened after " + Outcomes.text(failover, "pause_ms") + " ms");
    assertThat(Outcomes.text(failover, "left_behind")).isNotEmpty();
    assertThat(cluster.ledger().lostOn(next)).isNotEmpty();

    String prefix = next.name() + "-" + Outcomes.text(failover, "term") + "-";
    String salvage =
        cluster
            .json("salvage", "list")
            .valueStream()
            .map(each -> Outcomes.text(each, "id"))
            .filter(id -> id.startsWith(prefix))
            .findAny()
            .orElseThrow();
    Processes.Result applied = next.baton("salvage", "apply", salvage, "--yes");
    assertThat(applied.out() + applied.err()).contains("shop.notes");
    assertThat(Servers.notes(next, "newer")).isEqualTo(1);

    // The old primary has whatever no replica had received.
    old.mysqld().start();
    cluster.awaitStatus(status -> assertThat(status.problems(old)).contains("not rewound"));
    String own =
        cluster
            .json("salvage", "list")
            .valueStream()
            .map(each -> Outcomes.text(each, "id"))
            .filter(id -> id.startsWith(old.name() + "-" + Outcomes.text(failover, "term") + "-"))
            .findAny()
            .orElseThrow();
    old.baton("salvage", "apply", own, "--yes");
    assertThat(cluster.ledger().lostOn(next)).isEmpty();
    cluster.replaceData(old);
  }
}
