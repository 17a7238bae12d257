package dev.baton.it;

import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Patience.A_WHILE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.policies.recorded.Setting;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A primary and one replica, in two zones. */
class TwoNodesIT {
  @RegisterExtension
  static final Cluster cluster =
      Cluster.of(
          2, sandbox -> sandbox.hosts().forEach(host -> host.configure("zone", "zone-of-" + host)));

  private Host primary;
  private Host replica;

  @BeforeEach
  void nameTheHosts() {
    primary = cluster.primary();
    replica = cluster.except(primary).get(0);
  }

  @Test
  void switchesOverAndThenSurvivesACrashOnOneCopy() {
    cluster.switchTo(replica);
    cluster.awaitHealthy();

    replica.mysqld().kill();

    assertThat(cluster.successorOf(replica)).isEqualTo(primary);
    Status status = cluster.status();
    assertThat(status.waitCount()).isZero();
    assertThat(status.problems()).contains("losing its data loses acknowledged writes");
  }

  @Test
  void writesMadeAloneAreWaitedFor() {
    replica.mysqld().kill();
    Servers.awaitCommitsWaiting(primary);
    assertThat(cluster.primary()).isEqualTo(primary);

    primary.kill();
    replica.mysqld().start();

    cluster.assertNoWritesFor(A_WHILE);
    cluster.awaitStatus(status -> assertThat(status.text("leader")).isEqualTo(replica.name()));
    assertThat(cluster.status().blockers()).contains("only " + primary);
    primary.mysqld().start();
    assertThat(cluster.ledger().lostOn(cluster.primary())).isEmpty();
  }

  @Test
  void writesMadeAloneAreRescuedIfOnlyMysqldDies() {
    replica.mysqld().kill();
    Servers.awaitCommitsWaiting(primary);
    assertThat(cluster.primary()).isEqualTo(primary);
    primary.mysqld().kill();
    replica.mysqld().start();

    assertThat(cluster.ledger().lostOn(cluster.successorOf(primary))).isEmpty();
  }

  @Test
  void canBeToldToBlockWhenAlone() {
    cluster.set(Setting.WHEN_ALONE, "block");
    replica.mysqld().kill();
    Servers.awaitCommitsWaiting(primary);

    cluster.assertNoWritesFor(Duration.ofSeconds(4));

    replica.mysqld().start();
    assertThat(cluster.primary()).isEqualTo(primary);
  }

  @Test
  void onlyAnOperatorLeavesTheZoneWhenThePolicySaysSo() {
    cluster.set(Setting.ZONES, "same-only");
    primary.mysqld().kill();

    cluster.assertNoWritesFor(A_WHILE);
    assertThat(cluster.status().blockers()).contains("another zone");

    assertOperation(cluster.json("failover", "--yes"), "failover", "done", primary, replica);
  }
}
