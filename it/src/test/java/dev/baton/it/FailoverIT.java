package dev.baton.it;

import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Outcomes.text;
import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Setting;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The ways in which a primary is lost, and what becomes of it. */
class FailoverIT extends ThreeHosts {

  /** The fence of an earlier test adds the commits that it released, with their clients gone. */
  private final Map<Host, Long> uncopiedBefore = new HashMap<>();

  @BeforeEach
  void countUncopiedCommits() {
    cluster.hosts().forEach(host -> uncopiedBefore.put(host, Servers.uncopiedCommits(host)));
  }

  /** Leaves commits that no replica has received waiting on the primary, and ends it. */
  private void endWithCommitsUnsent(Consumer<Mysqld> end) {
    cluster.pause();
    Faults.stopReceivers(List.of(a, b));
    Servers.awaitCommitsWaiting(primary);
    cluster.assertNoWritesFor(Duration.ofMillis(200));
    end.accept(primary.mysqld());
    Faults.startReceivers(List.of(a, b));
    cluster.resume();
  }

  private Host assertFailsOver(String cause) {
    Host next = cluster.successorOf(primary);
    Servers.awaitFollowing(cluster.except(primary, next).get(0), next);
    eventually(
        () -> {
          JsonNode failover = cluster.lastOperation();
          assertOperation(failover, "failover", "done", primary, next);
          assertThat(text(failover, "cause")).containsPattern(cause);
          assertThat(text(failover, "left_behind")).isEmpty();
        });
    assertThat(Servers.uncopiedCommits(next))
        .as("commits with no copy")
        .isEqualTo(uncopiedBefore.get(next));
    return next;
  }

  @Test
  void withOneMemberOutAFailoverNeedsTheOldPrimaryAsItsAcker() {
    primary.mysqld().kill();
    Host next = assertFailsOver("crashed");

    Status status = cluster.status();
    assertThat(status.ready()).isFalse();
    assertThat(status.blockers()).contains("0 of the 1 ackers");
    cluster.run("failover", "--yes");
    Host last = cluster.successorOf(next);
    Servers.awaitFollowing(next, last);

    last.mysqld().kill();

    cluster.assertNoWritesFor(A_WHILE);
  }

  @Test
  void aPrimaryThatReturnsWithoutItsDaemonTakesNoWrites() {
    primary.kill();
    Host next = assertFailsOver("port");

    primary.mysqld().start();

    assertThat(Servers.variable(primary, "super_read_only")).isEqualTo("ON");
    cluster.assertKeepsWriting(next, Duration.ofSeconds(1));
  }

  @Test
  void aFrozenPrimaryIsReplacedAndFencedWhenItThaws() {
    cluster.set(Setting.COOLDOWN, "0s");
    Ledger crowd = cluster.sandbox().startLedger(Ledger.Load.of(20, Duration.ofMillis(200)));
    crowd.awaitWrite();
    primary.mysqld().freeze();
    Host next = assertFailsOver("mysqld.(does not|silent)");

    primary.mysqld().thaw();

    eventually(() -> assertThat(Servers.variable(primary, "read_only")).isEqualTo("ON"));
    crowd.close();
    assertThat(crowd.acknowledgements().overlapping()).isEmpty();
    assertThat(crowd.lostOn(next)).isEmpty();
  }

  @Test
  void theCooldownHoldsBackAFailoverUntilThePrimaryIsProvablyDead() {
    cluster.set(Setting.COOLDOWN, "1h");
    primary.mysqld().kill();
    Host second = cluster.successorOf(primary);
    primary.mysqld().start();
    assertThat(cluster.awaitHealthy().notes()).contains("failover.cooldown");

    second.mysqld().freeze();
    cluster.assertNoWritesFor(Duration.ofSeconds(3));
    second.mysqld().kill();

    assertThat(cluster.primary()).isNotEqualTo(second);
  }

  @Test
  void anIdlePrimaryThatIsShutDownIsReplacedAndRejoins() {
    assertThat(cluster.stopLoad(primary)).isEmpty();
    primary.mysqld().shutDown();
    cluster.startLoad();
    Host next = assertFailsOver("shut.down");

    primary.mysqld().start();

    Servers.awaitFollowing(primary, next);
  }

  @Test
  void commitsThatAShutdownAcknowledgedAreRescued() {
    endWithCommitsUnsent(Mysqld::shutDown);

    assertThat(cluster.ledger().lostOn(cluster.successorOf(primary))).isEmpty();
    eventually(() -> assertThat(cluster.lastOperation().toString()).contains("completes its log"));
  }

  @Test
  void commitsThatAShutdownAcknowledgedAreWaitedForOnceItsDaemonIsGone() {
    endWithCommitsUnsent(
        mysqld -> {
          String noted = primary + " is being shut down";
          int before = cluster.daemonLogs().split(noted, -1).length;
          mysqld.shutDown();
          eventually(
              () -> assertThat(cluster.daemonLogs().split(noted, -1)).hasSizeGreaterThan(before));
          primary.stopDaemon();
        });

    cluster.assertNoWritesFor(A_WHILE);
    assertThat(cluster.status().blockers()).contains("was shut down");
    primary.mysqld().start();

    assertThat(cluster.ledger().lostOn(cluster.primary())).isEmpty();
  }

  @Test
  void anOperatorCanReplaceAWorkingPrimary() {
    JsonNode failover = cluster.json("failover", "--to", b.name(), "--yes");

    assertOperation(failover, "failover", "done", primary, b);
    assertThat(cluster.primary()).isEqualTo(b);
    Servers.awaitFollowing(primary, b);
  }

  @Test
  void anOldPrimaryWithAnExtraTransactionIsRewound() {
    endWithCommitsUnsent(Mysqld::kill);
    Host next = cluster.successorOf(primary);

    primary.mysqld().start();

    Servers.awaitFollowing(primary, next);
    JsonNode salvage = cluster.json("salvage", "list").get(0);
    assertThat(text(salvage, "node")).isEqualTo(primary.name());
    assertThat(salvage.required("rewound").asBoolean()).isTrue();
  }

  @Test
  void anOldPrimaryWhoseOnlyExtrasAreHeartbeatsRejoins() {
    assertThat(cluster.stopLoad(primary)).isEmpty();
    endWithCommitsUnsent(Mysqld::kill);
    cluster.startLoad();
    Host next = cluster.successorOf(primary);

    primary.mysqld().start();

    Servers.awaitFollowing(primary, next);
  }

  @Test
  void aRestartedPrimaryReopensOnlyThroughAFailover() {
    long term = cluster.status().term();
    cluster.pause();
    primary.mysqld().kill();
    primary.mysqld().start();
    cluster.assertNoWritesFor(Duration.ofSeconds(1));

    cluster.resume();

    assertThat(cluster.awaitHealthy().term()).isEqualTo(term + 1);
  }

  @Test
  void aPrimaryThatRestartsWithLessThanItsReplicasIsReplaced() {
    Path backup = primary.mysqld().backUp();
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    cluster.pause();
    primary.mysqld().restore(backup, "*.cnf", "*.pem");
    cluster.resume();

    assertThat(cluster.primary()).isIn(a, b);
    cluster.awaitStatus(status -> assertThat(status.problems(primary)).contains("has lost"));
  }

  @Test
  void theWholeClusterStartsCold() {
    cluster.hosts().forEach(Host::killDaemon);
    cluster.sandbox().zooKeeper().stop();
    cluster.hosts().forEach(Host::kill);

    cluster.sandbox().zooKeeper().start();
    Waiting.inParallel(
        List.of(a, b),
        replica -> {
          replica.startDaemon();
          replica.mysqld().start();
        });
    cluster.awaitStatus(status -> assertThat(status.blockers()).contains("has restarted"));
    cluster.assertNoWritesFor(A_WHILE);
    cluster.heal();

    assertThat(cluster.ledger().lostOn(cluster.primary())).isEmpty();
  }

  @Test
  void aHalfReceivedTransactionDoesNotStallParallelWorkers() {
    assumeFalse(Releases.isOldest(), "5.7 applies with one thread, except in HalfReceivedIT");
    assertThat(Integer.parseInt(Servers.variable(a, "replica_parallel_workers"))).isGreaterThan(1);
    List<Path> relayLogs =
        Stream.of(a, b)
            .map(
                replica ->
                    replica.mysqld().data().resolve(Servers.channel(replica).get("Relay_Log_File")))
            .toList();
    CompletableFuture<Void> large =
        Faults.inBackground(
            primary,
            "INSERT INTO shop.notes (body) SELECT REPEAT('x', 100000) FROM " + Filler.THOUSAND);
    Awaitility.await()
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofMinutes(1))
        .until(() -> relayLogs.stream().allMatch(log -> log.toFile().length() > 10_000_000));
    primary.mysqld().kill();

    // The stall lasts 60 s, which is longer than the wait for a successor.
    Host next = assertFailsOver("crashed");

    assertThat(large).isCompletedExceptionally();
    assertThat(next.mysqld().column("SELECT id FROM shop.notes WHERE body LIKE 'xxx%'")).isEmpty();

    // Undoing 100 MB takes about half of the usual limit, which would make that a speed target.
    primary.mysqld().start();
    Awaitility.await().atMost(Duration.ofMinutes(2)).until(() -> Servers.isReplicating(primary));
  }
}
