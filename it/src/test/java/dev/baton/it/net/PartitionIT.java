package dev.baton.it.net;

import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.it.Web;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Status;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.NodeName;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lost hosts, cut links and full disks. Each host is a zone of its own. */
class PartitionIT extends Scenarios {
  /** The ledger's ids are positive. */
  private final AtomicLong ids = new AtomicLong();

  @Override
  Lab newLab() {
    Lab zoned = new Lab(3);
    zoned.hosts().forEach(host -> host.configure("zone", "zone-of-" + host));
    zoned.hosts().forEach(host -> host.configure("http.listen", host.site().address() + ":7306"));
    return zoned;
  }

  @BeforeEach
  void allowOneFailoverAfterAnother() {
    set(Setting.COOLDOWN, "0s");
  }

  @Test
  void aLostHostIsReplaced() {
    lab.lose(primary);
    assertReplaced("host-silent");
  }

  @Test
  void aPrimaryThatIsCutOffIsReplacedAndFencesItself() {
    lab.network.isolate(primary);
    assertReplaced("host-silent");
    awaitFenced(primary);
  }

  @ParameterizedTest(name = "its daemon was frozen meanwhile: {0}")
  @ValueSource(booleans = {false, true})
  void aSupersededPrimaryPassesNoCheckThoughItIsStillWritable(boolean frozen) {
    set(Setting.ISOLATION, "1h");
    assertThat(Web.checks(primary)).containsExactly(200, 503, 200);
    if (frozen) {
      lab.freezeDaemon(primary);
    }
    lab.network.isolate(primary);
    Host successor = awaitSuccessor();
    lab.thaw();
    assertThat(Web.checks(primary)).containsOnly(503);
    assertThat(primary.mysqld().isWritable()).isTrue();
    assertThat(Web.checks(successor)).containsExactly(200, 503, 200);
  }

  @Test
  void aHostCutOffFromZooKeeperPassesItsCheckUntilItsRoleEnds() {
    Host replica = replicas.get(0);
    Host other = replicas.get(1);
    lab.network.cut(replica, lab.ensemble.addresses());
    throughout(LONG_ENOUGH, () -> assertThat(Web.checks(replica)).containsExactly(503, 200, 200));
    other.run("node", "maintenance", replica.name(), "on", "--yes");
    eventually(() -> assertThat(Web.checks(replica)).containsOnly(503));
    other.run("node", "maintenance", replica.name(), "off", "--yes");
  }

  @Test
  void noCommitThatWaitsOnACutOffPrimarySucceedsWhenItIsDemoted() {
    set(Setting.ISOLATION, "1h");
    List<Session> sessions = Stream.generate(() -> lab.connect(primary)).limit(20).toList();
    lab.network.isolate(primary);
    List<CompletableFuture<Boolean>> commits = sessions.stream().map(this::commit).toList();
    assertReplaced("host-silent");
    assertThat(commits).noneMatch(CompletableFuture::isDone);

    lab.network.heal();
    eventually(() -> assertThat(commits).allMatch(CompletableFuture::isDone));
    assertThat(commits).as("told OK").noneMatch(CompletableFuture::join);
  }

  /** offline_mode spares these sessions, and they come straight back when they are closed. */
  @ParameterizedTest(name = "failover.self_fence_after = {0}")
  @ValueSource(strings = {"1s", "1h"})
  void reconnectingAdministratorsGetNoFalseOkFromACutOffPrimary(String selfFenceAfter) {
    set(Setting.ISOLATION, selfFenceAfter);
    Ledger administrators =
        lab.addLoad(Ledger.Load.of(4, Duration.ofMillis(10)).as(Sandbox.ADMINISTRATOR));
    try (administrators) {
      administrators.awaitWrite();
      lab.network.isolate(primary);
      assertReplaced("host-silent");
      if (selfFenceAfter.equals("1s")) {
        awaitFenced(primary);
      }
      lab.recover();
    }
    assertThat(administrators.lostOn(baton.primary())).isEmpty();
    assertThat(administrators.acknowledgements().overlapping()).isEmpty();
  }

  @Test
  void aFailoverLeavesTheZoneOnlyWhereThePolicyAllows() {
    set(Setting.ZONES, "same-only");
    lab.network.isolate(primary);
    awaitFenced(primary);
    assertWaits("is in another zone", replicas);
    lab.network.heal();
    assertThat(awaitWriter()).isEqualTo(primary);

    set(Setting.ZONES, "prefer-same");
    lab.recover();
    noteRoles();
    lab.network.isolate(primary);
    assertReplaced("host-silent");
  }

  @Test
  void aSwitchoverWhoseLeaderKeepsLosingThePrimaryIsGivenUp() {
    Host leader = leaderOnAReplica();
    try (Session blocker = leader.mysqld().session()) {
      blocker.execute("LOCK TABLES shop.orders READ"); // The candidate cannot catch up meanwhile.
      awaitWriter();
      flapDuringSwitchover(leader, Operation.Phase.CATCH_UP);
    }
    lab.recover();
    assertNoPromotion();
    assertThat(baton.newOperations())
        .extracting(operation -> operation.kind() + " " + operation.outcome())
        .containsExactly("switchover refused"); // It had not begun its pause.
  }

  /** The cut races the pause, so the switchover may end either way. */
  @Test
  void aLinkThatFlapsInThePauseNeverTurnsASwitchoverIntoAFailover() {
    flapDuringSwitchover(leaderOnAReplica(), Operation.Phase.PAUSE);
    lab.recover();
    assertThat(baton.newOperations())
        .extracting(operation -> operation.kind() + " " + operation.outcome())
        .singleElement()
        .isIn("switchover aborted", "switchover done");
  }

  private Host leaderOnAReplica() {
    eventually(() -> assertThat(baton.leader()).get().isIn(replicas));
    return baton.leader().orElseThrow();
  }

  private void flapDuringSwitchover(Host leader, Operation.Phase from) {
    CompletableFuture<Void> reached = baton.whenPassed(from);
    baton.askForSwitchover(leader);
    reached.orTimeout(30, TimeUnit.SECONDS).join();
    for (int millis : List.of(3_000, 1_000, 1_000)) {
      lab.network.cut(leader, primary);
      Lab.sleep(millis);
      lab.network.heal();
      Lab.sleep(200);
    }
  }

  @Test
  void aPrimaryWithAFullDiskGivesWayToANodeWithRoom() {
    set(Setting.COMMIT_STALL, "3s");
    Host favourite = baton.host(baton.status().failover().candidate());
    lab.disk(favourite).fill();
    awaitFullDiskReported(favourite);
    lab.disk(primary).fill();
    awaitFullDiskReported(primary);
    assertThat(primary.mysqld().value("SELECT COUNT(*) > 0 FROM shop.orders")).isEqualTo("1");
    assertThat(assertReplaced("commits-stuck")).isNotEqualTo(favourite);
  }

  private void awaitFullDiskReported(Host host) {
    eventually(
        () ->
            assertThat(baton.status().nodes())
                .filteredOn(node -> node.name().value().equals(host.name()))
                .flatMap(Status.Node::problems)
                .contains("the disk of its binary log is full"));
  }

  @Test
  void aCommitWhoseAcknowledgementIsLostOnAnIdlePrimaryIsReleased() {
    lab.checkAll();
    Session session = lab.connect(primary);
    List<String> receivers = lab.receiversOf(primary);
    receivers.forEach(lab.network::dropFrom);
    CompletableFuture<Boolean> commit = commit(session);
    String arrived = "SELECT COUNT(*) FROM shop.orders WHERE id = " + ids.get();
    eventually(() -> assertThat(replicas.get(0).mysqld().value(arrived)).isEqualTo("1"));
    assertThat(commit).isNotDone();

    // The acknowledgements end with their connections, so nothing sends them again.
    for (String receiver : receivers) {
      primary
          .mysqld()
          .execute(
              "KILL "
                  + primary
                      .mysqld()
                      .value(
                          "SELECT id FROM information_schema.processlist WHERE host = ?",
                          receiver));
    }
    eventually(() -> assertThat(commit).isCompletedWithValue(true));
    assertNoPromotion();
    lab.startLoad();
  }

  @Test
  void whenTheOnlyAckerIsLostWithThePrimaryTheFailoverWaitsForTheirWrites() {
    Host acker = replicas.get(0);
    Host behind = replicas.get(1);
    set(Setting.ACKER_TIMEOUT, "1h");
    lab.network.cut(primary, behind);
    assertWritesGoOn(Duration.ofMillis(500));
    lab.lose(primary, acker);
    assertThat(lab.ledger().lostOn(behind)).as("what a promotion would lose").isNotEmpty();
    assertWaits("witnesses needed", List.of(behind));

    lab.network.heal();
    lab.boot(primary);
    assertThat(lab.ledger().lostOn(awaitWriter())).isEmpty();
  }

  @Test
  void whenThePrimaryIsCutOffWithOneReplicaTheFailoverWaitsForThatReplica() {
    Host acker = replicas.get(0);
    Host behind = replicas.get(1);
    set(Setting.ACKER_TIMEOUT, "1h");
    lab.network.isolate(primary, acker);
    assertWaits("witnesses needed", List.of(behind));
    assertWritesGoOn(Duration.ZERO);
    assertThat(lab.ledger().lostOn(behind)).as("what a promotion would lose").isNotEmpty();

    primary.kill();
    lab.network.heal();
    assertThat(lab.ledger().lostOn(awaitSuccessor())).isEmpty();
  }

  @Test
  void anUnreachableAckerIsShutOutSoThatALaterFailoverNeedsNoWordFromIt() {
    Host survivor = replicas.get(0);
    Host away = replicas.get(1);
    set(Setting.WHEN_ALONE, "keep-writing");
    lab.network.isolate(away);
    eventually(() -> assertThat(baton.isAcker(away)).as("an acker").isFalse());
    assertThat(lab.receiversOf(primary))
        .singleElement()
        .asString()
        .startsWith(survivor.site().address() + ":");
    assertThat(primary.mysqld().column("SELECT login FROM baton.logins"))
        .contains(new NodeName(survivor.name()).login())
        .doesNotContain(new NodeName(away.name()).login());

    lab.lose(primary);
    assertThat(assertReplaced("host-silent")).isEqualTo(survivor);
  }

  private Host assertReplaced(String cause) {
    Host successor = awaitSuccessor();
    assertThat(lab.ledger().lostOn(successor)).isEmpty();
    PastOperation failover = awaitOperation();
    assertThat(failover.cause()).isEqualTo(cause);
    assertThat(failover.outcome()).isEqualTo("done");
    assertThat(failover.leftBehind()).isNull();
    return successor;
  }

  /**
   * One of these replicas leads, {@code status} on their side says why it waits, and none opens.
   */
  private void assertWaits(String reason, List<Host> side) {
    eventually(() -> assertThat(baton.leader()).get().isIn(side));
    eventually(() -> assertThat(side.get(0).baton("status", "--json").out()).contains(reason));
    throughout(
        Duration.ofSeconds(2),
        () -> assertThat(side).noneMatch(replica -> replica.mysqld().isWritable()));
    assertNoPromotion();
  }

  private static void awaitFenced(Host host) {
    eventually(() -> assertThat(host.mysqld().value("SELECT @@offline_mode")).isEqualTo("1"));
  }

  /** Writes one row and closes the session. True if the server said OK. */
  private CompletableFuture<Boolean> commit(Session session) {
    long id = ids.decrementAndGet();
    return CompletableFuture.supplyAsync(
        () -> {
          try (session) {
            session.rows("INSERT INTO shop.orders VALUES (?)", id);
            return true;
          } catch (Session.Refusal refused) {
            return false;
          }
        },
        task -> new Thread(task).start());
  }
}
