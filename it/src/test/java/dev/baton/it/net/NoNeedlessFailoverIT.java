package dev.baton.it.net;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.it.Filler;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Trouble that must not cost the primary its place, on default settings. */
class NoNeedlessFailoverIT extends Scenarios {
  private static final int TOO_MANY_CONNECTIONS = 1040;

  @Override
  Lab newLab() {
    return new Lab(3);
  }

  /** Not even a false alarm, and none when the trouble ends either. */
  @Override
  void checkOutcome() {
    assertNoPromotion();
    assertThat(baton.newOperations()).isEmpty();
  }

  @Test
  void saturatedProcessors() {
    List<Process> hogs = new ArrayList<>();
    try {
      for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
        hogs.add(
            Processes.start(
                new ProcessBuilder("sh", "-c", "while :; do :; done"), Path.of("/dev/null")));
      }
      assertWritesGoOn(Duration.ofSeconds(10));
    } finally {
      hogs.forEach(Processes::kill);
    }
  }

  @Test
  void halfSecondStallsOfMysqld() {
    stall(() -> lab.freezeServer(primary), lab::thaw);
  }

  @Test
  void halfSecondStallsOfTheWholeHost() {
    stall(
        () -> {
          lab.freezeDaemon(primary);
          lab.freezeServer(primary);
        },
        lab::thaw);
  }

  @Test
  void halfSecondStallsOfTheNetwork() {
    stall(() -> lab.network.isolateFor(primary, 500), lab.network::heal);
  }

  private void stall(Runnable begin, Runnable end) {
    for (int i = 0; i < 5; i++) {
      begin.run();
      Lab.sleep(500);
      end.run();
      assertWritesGoOn(Duration.ofMillis(400));
    }
  }

  @Test
  void fivePercentPacketLoss() {
    lab.network.losePackets(5);
    assertWritesGoOn(Duration.ofSeconds(15));
  }

  @Test
  void aTransactionOf300Megabytes() {
    primary
        .mysqld()
        .execute(
            "CREATE TABLE shop.bulk (id INT PRIMARY KEY, pad MEDIUMBLOB)",
            "INSERT INTO shop.bulk SELECT i, REPEAT('x', 1024 * 1024) FROM "
                + Filler.THOUSAND
                + " WHERE i < 300");
    for (Host replica : replicas) {
      eventually(
          () ->
              assertThat(replica.mysqld().value("SELECT COUNT(*) FROM shop.bulk"))
                  .isEqualTo("300"));
    }
    assertWritesGoOn(Duration.ofSeconds(1));
    primary.mysqld().execute("DROP TABLE shop.bulk");
  }

  /** The daemons' open connections are closed too, so that they must ask for new ones. */
  @Test
  void allConnectionsUsedUp() {
    List<Session> hogs = new ArrayList<>();
    try (Session root = primary.mysqld().session()) {
      useUpConnections(hogs);
      // With a lower limit, the places that the daemons lose do not come free.
      root.execute("SET GLOBAL max_connections = 100");
      String daemons = "SELECT id FROM information_schema.processlist WHERE user = 'baton'";
      eventually(
          () -> {
            root.column(daemons).forEach(id -> root.execute("KILL " + id));
            assertThat(root.column(daemons)).isEmpty();
          });
      assertWritesGoOn(LONG_ENOUGH);
      root.execute("SET GLOBAL max_connections = DEFAULT");
    } finally {
      hogs.forEach(Session::close);
    }
  }

  private void useUpConnections(List<Session> hogs) {
    try {
      while (hogs.size() < 1_000) {
        hogs.add(lab.connect(primary));
      }
      throw new AssertionError("the server takes any number of connections");
    } catch (Session.Refusal refusal) {
      assertThat(refusal.code()).isEqualTo(TOO_MANY_CONNECTIONS);
    }
  }

  @Test
  void probesThatTimeOutWhileCommitsFlow() {
    lab.receiversOf(primary).forEach(lab.network::spare);
    replicas.forEach(replica -> lab.network.cut(primary, replica));
    assertWritesGoOn(LONG_ENOUGH);
  }

  @Test
  void aPausedDaemonOnThePrimary() {
    lab.freezeDaemon(primary);
    assertWritesGoOn(LONG_ENOUGH);
  }

  /** They wake to find that they have heard nothing from the primary for seconds. */
  @Test
  void pausedDaemonsOnAllReplicas() {
    replicas.forEach(lab::freezeDaemon);
    assertWritesGoOn(LONG_ENOUGH);
  }

  @Test
  void killedDaemonsOnThePrimaryAndTheLeader() {
    baton.leader().orElseThrow().killDaemon();
    primary.killDaemon();
    assertWritesGoOn(LONG_ENOUGH);
  }

  @Test
  void aLostReplica() {
    lab.lose(replicas.get(0));
    assertWritesGoOn(LONG_ENOUGH);
  }

  @Test
  void zooKeeperDown() {
    lab.ensemble.killAll();
    assertWritesGoOn(Duration.ofSeconds(7)); // Beyond failover.self_fence_after.
  }

  @Test
  void zooKeeperElecting() {
    for (int i = 0; i < 2; i++) {
      assertThat(lab.ensemble.kill(true)).as("there was a leader").isTrue();
      lab.ensemble.start();
      assertWritesGoOn(Duration.ofSeconds(2));
      lab.ensemble.awaitWhole();
    }
  }

  @Test
  void aPrimaryThatIsCutOffFromZooKeeperAlone() {
    lab.network.cut(primary, lab.ensemble.addresses());
    assertWritesGoOn(Duration.ofSeconds(7)); // Beyond failover.self_fence_after.
  }
}
