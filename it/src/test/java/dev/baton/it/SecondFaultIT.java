package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Outcomes.text;
import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Setting;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The primary dies while something is wrong with the replicas too. */
class SecondFaultIT extends ThreeHosts {
  /** The primary's daemon goes too, or it would rescue them. */
  private void loseTheOnlyCopies() {
    loseTheOnlyCopies(primary::kill);
  }

  /** Only A and the primary get the last acknowledged writes, and both die. */
  private void loseTheOnlyCopies(Runnable endOfPrimary) {
    cluster.pause();
    Faults.stopReceivers(List.of(b));
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    a.mysqld().kill();
    endOfPrimary.run();
    Faults.startReceivers(List.of(b));
    cluster.resume();
  }

  /** Settles the ledger of a failover that gave writes up. */
  private void assertWritesWereLeftBehind(JsonNode failover, Host next) {
    assertOperation(failover, "failover", "done", primary, next);
    assertThat(text(failover, "left_behind")).contains("whatever " + primary + " acknowledged");
    assertThat(cluster.stopLoad(next))
        .isNotEmpty()
        .allMatch(ack -> ack.server().equals(primary.name()));
    cluster.startLoad();
  }

  private void assertQuarantinedOnReturn(Host host) {
    host.mysqld().start();
    cluster.awaitStatus(
        status -> assertThat(status.problems(host)).contains("quarantined", "left behind"));
    cluster.rebuild(host);
  }

  @Test
  void reliabilityFirstWaitsForTheWritesAndSaysWhy() {
    loseTheOnlyCopies();

    cluster.assertNoWritesFor(A_WHILE);
    assertThat(cluster.status().blockers()).contains("witnesses", a + " is out of reach");
    assertEnded(cluster.baton("failover", "--yes"), REFUSED, "may be missing", "--accept-loss");
    primary.mysqld().start();

    assertThat(cluster.ledger().lostOn(cluster.primary())).isEmpty();
  }

  @Test
  void aRescueMakesUpForAMissingWitness() {
    loseTheOnlyCopies(primary.mysqld()::kill);
    a.mysqld().start();

    assertThat(cluster.ledger().lostOn(cluster.successorOf(primary))).isEmpty();
    eventually(() -> assertThat(cluster.lastOperation().toString()).contains("completes its log"));
  }

  @Test
  void anOperatorCanAcceptTheLoss() {
    loseTheOnlyCopies();

    assertEnded(cluster.baton("failover", "--accept-loss", "--dry-run"), 0, "may be missing");
    assertWritesWereLeftBehind(cluster.json("failover", "--accept-loss", "--yes"), b);

    assertQuarantinedOnReturn(a);
  }

  @Test
  void availabilityFirstPromotesAtOnceAndRecordsWhatItLeft() {
    cluster.set(Setting.POLICY, "availability-first");
    loseTheOnlyCopies();

    assertThat(cluster.primary()).isEqualTo(b);
    eventually(() -> assertOperation(cluster.lastOperation(), "failover", "done", primary, b));
    assertWritesWereLeftBehind(cluster.lastOperation(), b);

    assertQuarantinedOnReturn(a);
  }

  @Test
  void anOperatorCanPromoteByHandButNotBesideAnotherWritableServer() {
    cluster.pause();
    assertThat(cluster.stopLoad(primary)).isEmpty();
    a.mysqld().execute("STOP REPLICA", "SET GLOBAL read_only = OFF");
    assertEnded(a.baton("init", "--admin-user", "root", "--yes"), REFUSED, primary.name());

    primary.mysqld().execute("SET GLOBAL super_read_only = ON");
    a.mysqld().execute("START REPLICA");
    Servers.awaitReplicated(primary, List.of(a));
    a.mysqld().execute("STOP REPLICA");
    a.init();
    cluster.resume();
    cluster.startLoad();

    assertThat(cluster.awaitHealthy().text("primary")).isEqualTo(a.name());
  }

  @Test
  void anAsynchronousClusterIsNeverPromotedWithoutNamingTheLoss() {
    cluster.set(Setting.WAIT_COUNT, "0");
    // Until a replica has left the ackers, Baton may still restart its receiver.
    cluster.awaitStatus(status -> assertThat(List.of(a, b)).noneMatch(status::acks));
    cluster.awaitStatus(status -> assertThat(status.waitCount()).isZero());
    Faults.stopReceivers(List.of(a, b));
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    Status before = cluster.status();
    assertThat(before.ready()).isFalse();
    assertThat(before.notes()).contains("semi_sync.wait_count is 0");

    primary.kill();
    Faults.startReceivers(List.of(a, b));

    cluster.assertNoWritesFor(A_WHILE);
    assertEnded(cluster.baton("failover", "--yes"), REFUSED, "only " + primary, "--accept-loss");
    assertWritesWereLeftBehind(
        cluster.json("failover", "--to", a.name(), "--accept-loss", "--yes"), a);
  }

  @Test
  void relayLogsBehindABrokenApplierAreKept() {
    String conflict = "INSERT INTO shop.notes VALUES (-1, 'conflict')";
    List.of(a, b).forEach(replica -> Faults.writeOnReplica(replica, false, conflict));
    primary.mysqld().execute(conflict);
    cluster.awaitStatus(
        status ->
            assertThat(List.of(status.problems(a), status.problems(b)))
                .allMatch(problems -> problems.contains("is not applying")));
    cluster.assertKeepsWriting(primary, A_WHILE);

    primary.mysqld().kill();
    cluster.assertNoWritesFor(A_WHILE);
    for (Host replica : List.of(a, b)) {
      Faults.writeOnReplica(replica, false, "DELETE FROM shop.notes WHERE id = -1");
    }
    List.of(a, b).forEach(replica -> replica.mysqld().execute("START REPLICA SQL_THREAD"));

    assertThat(cluster.ledger().lostOn(cluster.successorOf(primary))).isEmpty();
  }

  @Test
  void aStalledApplierLosesToOneThatMakesProgress() {
    Host favourite = cluster.host(cluster.status().candidate());
    cluster.pause();
    Session stall = Faults.stallApplier(favourite, "orders");
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    // Were the last write in the stalled relay log alone, the failover would rightly wait for it.
    primary.mysqld().execute("SET GLOBAL super_read_only = ON");
    Servers.awaitReplicated(primary, cluster.except(primary, favourite));

    primary.mysqld().kill();
    cluster.resume();

    assertThat(cluster.primary()).isNotIn(primary, favourite);
    stall.close();
  }

  @Test
  void theRelayLogOfAStalledApplierStillCounts() {
    Session stall = Faults.stallApplier(a, "orders");
    cluster.pause();
    Faults.stopReceivers(List.of(b));
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    primary.mysqld().kill();
    Faults.startReceivers(List.of(b));
    cluster.resume();

    cluster.assertNoWritesFor(Duration.ofSeconds(3));
    stall.close();

    assertThat(cluster.ledger().lostOn(cluster.primary())).isEmpty();
  }

  @Test
  void anErrantReplicaIsFlaggedAndNotPromoted() {
    Host errant = cluster.host(cluster.status().candidate());
    Faults.writeOnReplica(errant, true, "INSERT INTO shop.notes VALUES (-2, 'errant')");
    String uuid = Servers.variable(errant, "server_uuid");
    cluster.awaitStatus(status -> assertThat(status.problems(errant)).contains("errant", uuid));

    primary.mysqld().kill();

    Host next = cluster.successorOf(primary);
    assertThat(next).isNotEqualTo(errant);
    assertThat(Servers.notes(next, "errant")).isZero();
    cluster.awaitStatus(status -> assertThat(status.problems(errant)).contains("errant", uuid));
    primary.mysqld().start();
    // The errant replica may be the only acker, and a clone waits for commits.
    eventually(
        () -> assertThat(Servers.isReplicating(primary) || Servers.isOffline(primary)).isTrue());
    cluster.rebuild(primary);
    cluster.rebuild(errant);
  }
}
