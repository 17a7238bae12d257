package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Between promotions: drift is repaired, an operator is obeyed, and no alarm is false. */
class RepairIT extends ThreeHosts {
  private static void awaitVariable(Host host, String name, String value) {
    eventually(() -> assertThat(Servers.variable(host, name)).as(name).isEqualTo(value));
  }

  private void assertNoPromotionDuring(Runnable trouble) {
    JsonNode history = cluster.json("history");
    trouble.run();
    assertThat(cluster.primary()).isEqualTo(primary);
    assertThat(cluster.json("history")).isEqualTo(history);
  }

  @Test
  void aWritableReplicaIsClosed() {
    a.mysqld().execute("SET GLOBAL super_read_only = OFF");
    awaitVariable(a, "super_read_only", "ON");
  }

  @Test
  void aReplicaWithAWrongSourceIsRepointed() {
    cluster.sandbox().replicate(b, a);
    Servers.awaitFollowing(b, primary);
  }

  private String switchSemiSyncOff() {
    String name =
        primary
            .mysqld()
            .value(
                "SHOW GLOBAL VARIABLES WHERE variable_name REGEXP 'semi_sync_(source|master)_enabled'");
    primary.mysqld().execute("SET GLOBAL " + name + " = OFF");
    return name;
  }

  @Test
  void semiSyncIsSwitchedBackOn() {
    awaitVariable(primary, switchSemiSyncOff(), "ON");
  }

  @Test
  void semiSyncThatIsOffDuringAPauseIsNoLongerTrusted() {
    cluster.pause();
    String name = switchSemiSyncOff();
    cluster.awaitStatus(status -> assertThat(status.waitCount()).isZero());
    assertThat(Servers.variable(primary, name)).isEqualTo("OFF");
  }

  @Test
  void anOfflineReplicaIsPutOnline() {
    a.mysqld().execute("SET GLOBAL offline_mode = ON");
    awaitVariable(a, "offline_mode", "OFF");
  }

  @Test
  void aRestartedReplicaHasTheLoginOfAFutureAckerCached() {
    assumeFalse(Releases.isOldest(), "5.7 has no login cache");
    Map<String, String> channel =
        b.mysqld().rows("SELECT User_name, User_password FROM mysql.slave_master_info").get(0);
    // With neither TLS nor the server's key, only a cached login can succeed.
    Map<String, String> login =
        Map.of(
            "user",
            channel.get("User_name"),
            "password",
            channel.get("User_password"),
            "allowPublicKeyRetrieval",
            "false");
    a.mysqld().kill();
    a.mysqld().start();
    eventually(
        () ->
            assertThatNoException()
                .isThrownBy(() -> new Session(a.site().endpoint(), login).close()));
  }

  @Test
  void aRestartedReplicaFollowsAndAcknowledgesAgain() {
    a.mysqld().kill();
    a.mysqld().start();
    Servers.awaitFollowing(a, primary);
    assertThat(cluster.awaitHealthy().acks(a)).isTrue();
  }

  @Test
  void aPausedClusterIsLeftAlone() {
    cluster.pause();
    a.mysqld().execute("SET GLOBAL super_read_only = OFF");
    assertEnded(cluster.baton("switchover", "--yes"), REFUSED, "baton resume");
    primary.mysqld().kill();
    cluster.assertNoWritesFor(A_WHILE);
    assertThat(Servers.variable(a, "super_read_only")).isEqualTo("OFF");

    cluster.resume();

    assertThat(cluster.primary()).isIn(a, b);
  }

  @Test
  void anOperatorsStopOutlastsASwitchoverAndAFailover() {
    b.mysqld().execute("STOP REPLICA SQL_THREAD");
    cluster.awaitStatus(
        status -> assertThat(status.problems(b)).contains("stopped by an operator"));
    cluster.switchTo(a);
    Servers.awaitFollowing(primary, a);
    assertEnded(cluster.baton("switchover", "--to", b.name(), "--yes"), REFUSED, "operator");

    a.mysqld().kill();

    assertThat(cluster.successorOf(a)).isEqualTo(primary);
    throughout(
        A_WHILE, () -> assertThat(Servers.channel(b)).containsEntry("Replica_SQL_Running", "No"));
    b.mysqld().execute("START REPLICA SQL_THREAD");
  }

  @Test
  void stoppingOrKillingDaemonsChangesNothing() {
    List<Object> before = Servers.fingerprint(cluster.hosts());
    assertNoPromotionDuring(
        () -> {
          primary.killDaemon();
          cluster.assertKeepsWriting(primary, A_WHILE);
          a.stopDaemon();
          b.stopDaemon();
          cluster.assertKeepsWriting(primary, Duration.ofMillis(500));
          cluster.heal();
        });
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);
  }

  @Test
  void aFrozenDaemonOnThePrimaryCausesNoFailover() {
    assertNoPromotionDuring(
        () -> {
          primary.signalDaemon("STOP");
          cluster.assertKeepsWriting(primary, Duration.ofSeconds(3));
          primary.signalDaemon("CONT");
        });
  }

  @Test
  void probesThatFailWhileCommitsFlowCauseNoFailover() {
    assertNoPromotionDuring(
        () -> {
          try (Session root = primary.mysqld().session()) {
            root.execute("SET GLOBAL max_connections = 1");
            for (String id :
                root.column("SELECT id FROM information_schema.processlist WHERE user = 'baton'")) {
              root.execute("KILL " + id);
            }
            cluster.assertKeepsWriting(primary, Duration.ofSeconds(3));
            root.execute("SET GLOBAL max_connections = DEFAULT");
          }
        });
  }

  @Test
  void replicasThatAreAheadOfThePrimarysLastReportAreNotErrant() {
    try (Ledger busy = cluster.sandbox().startLedger(Ledger.Load.of(1, Duration.ofMillis(2)))) {
      busy.awaitWrite();
      throughout(
          A_WHILE, () -> assertThat(cluster.status().json().toString()).doesNotContain("errant"));
    }
  }

  @Test
  void anIdlePrimaryStillWritesHeartbeatsThatAreAcknowledged() {
    assertThat(cluster.stopLoad(primary)).isEmpty();
    long acknowledged = Servers.counter(primary, "Rpl_semi_sync_%_yes_tx");
    eventually(
        () ->
            assertThat(Servers.counter(primary, "Rpl_semi_sync_%_yes_tx"))
                .isGreaterThan(acknowledged + 2));
    cluster.startLoad();
  }

  @Test
  void theAckersFollowTheReplicasAndThenWhenAloneApplies() {
    a.mysqld().kill();
    cluster.awaitStatus(status -> assertThat(status.acks(a)).isFalse());
    b.mysqld().kill();
    Servers.awaitCommitsWaiting(primary);
    cluster.assertNoWritesFor(Duration.ofSeconds(3));
    cluster.awaitStatus(status -> assertThat(status.problems()).contains("commits are blocked"));

    cluster.set(Setting.WHEN_ALONE, "keep-writing");

    assertThat(cluster.primary()).isEqualTo(primary);
    assertThat(cluster.status().problems()).contains("0 of the 1 copies");
  }
}
