package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Directories;
import dev.baton.orchestrator.sandbox.EmbeddedZooKeeper;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The leader or ZooKeeper fails, between operations or in the middle of one. */
class CoordinationIT extends ThreeHosts {
  private Host leader() {
    eventually(() -> assertThat(cluster.status().text("leader")).isIn(a.name(), b.name()));
    return cluster.host(cluster.status().text("leader"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"KILL", "STOP"})
  void theNextLeaderFinishesASwitchoverThatIsInItsPause(String signal) {
    Host leader = leader();
    CompletableFuture<Void> lateWrite = Faults.writeAsThePauseBegins(cluster, 0);
    Session stall = Faults.stallApplier(a, "notes");
    CompletableFuture<Processes.Result> switchover =
        cluster.inBackground("switchover", "--to", a.name(), "--max-pause", "1m", "--yes");
    eventually(() -> assertThat(primary.mysqld().isWritable()).isFalse());

    leader.signalDaemon(signal);
    stall.close();

    assertThat(switchover.join().status()).isZero();
    assertThat(cluster.primary()).isEqualTo(a);
    lateWrite.join();
    if (leader.daemonIsRunning()) {
      List.of(primary, b).forEach(replica -> Servers.awaitFollowing(replica, a));
      List<Object> settled = Servers.fingerprint(cluster.hosts());
      leader.signalDaemon("CONT");
      throughout(
          A_WHILE, () -> assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(settled));
    }
  }

  @Test
  void theNextLeaderFinishesAFailover() {
    Host leader = leader();
    List<Session> stalls =
        Stream.of(a, b).map(host -> Faults.stallApplier(host, "orders")).toList();
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    primary.mysqld().kill();
    cluster.awaitStatus(status -> assertThat(status.problems()).contains("is to reach the floor"));

    leader.killDaemon();
    stalls.forEach(Session::close);

    Host next = cluster.successorOf(primary);
    eventually(() -> assertOperation(cluster.lastOperation(), "failover", "done", primary, next));
  }

  @Test
  void withoutZooKeeperWritesGoOnAndAFailoverWaitsForIt() {
    List<Object> before = Servers.fingerprint(cluster.hosts());
    cluster.sandbox().zooKeeper().stop();
    // Longer than a primary waits before it fences itself.
    cluster.assertKeepsWriting(primary, Duration.ofSeconds(7));
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);

    primary.mysqld().kill();
    cluster.assertNoWritesFor(Duration.ofSeconds(1));
    cluster.sandbox().zooKeeper().start();

    assertThat(cluster.primary()).isIn(a, b);
  }

  @Test
  void aPrimaryWithNeitherZooKeeperNorAckersFencesItselfUntilTheyReturn() {
    cluster.sandbox().zooKeeper().stop();
    List.of(a, b).forEach(replica -> replica.mysqld().freeze());

    eventually(() -> assertThat(Servers.isOffline(primary)).isTrue());

    List.of(a, b).forEach(replica -> replica.mysqld().thaw());
    cluster.sandbox().zooKeeper().start();
    assertThat(cluster.primary()).isEqualTo(primary);
  }

  @Test
  void aWipedZooKeeperBootstrapsNothingUntilInit() {
    long term = cluster.status().term();
    List<Object> before = Servers.fingerprint(cluster.hosts());
    cluster.sandbox().zooKeeper().wipe();

    cluster.assertKeepsWriting(primary, A_WHILE);
    assertThat(cluster.baton("status").err()).contains("baton init");
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);

    List.of(primary, a, b).forEach(Host::init);
    assertThat(cluster.awaitHealthy().term()).isGreaterThanOrEqualTo(term);
    cluster.switchTo(a);
  }

  @Test
  void aRecordFromABackupIsRefusedUntilInit() {
    EmbeddedZooKeeper zooKeeper = cluster.sandbox().zooKeeper();
    Path backup = cluster.sandbox().directory().resolve("zookeeper-backup");
    zooKeeper.stop();
    Directories.copy(zooKeeper.data(), backup);
    zooKeeper.start();
    cluster.awaitHealthy();
    cluster.switchTo(a);
    cluster.awaitHealthy();
    List<Object> before = Servers.fingerprint(cluster.hosts());

    zooKeeper.stop();
    Directories.delete(zooKeeper.data());
    Directories.copy(backup, zooKeeper.data());
    zooKeeper.start();

    cluster.awaitStatus(
        status -> assertThat(status.problems()).contains("out of date", "baton init"));
    assertEnded(cluster.baton("switchover", "--to", b.name(), "--yes"), REFUSED, "out of date");
    cluster.assertKeepsWriting(a, A_WHILE);
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);

    List.of(a, primary, b).forEach(Host::init);
    assertThat(cluster.awaitHealthy().text("primary")).isEqualTo(a.name());
  }
}
