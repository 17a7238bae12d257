package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.text;
import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Planned handovers: those that must succeed, and those that must go back. */
class SwitchoverIT extends ThreeHosts {
  private Processes.Result switchToA(String... options) {
    return cluster.baton(
        Stream.concat(Stream.of("switchover", "--yes", "--to", a.name()), Stream.of(options))
            .toArray(String[]::new));
  }

  private void assertWritesNeverPaused() {
    assertThat(cluster.primary()).isEqualTo(primary);
    assertThat(cluster.ledger().acknowledgements().all().stream().map(Ack::streak).distinct())
        .as("the writer was never refused")
        .hasSize(1);
  }

  /** -Dbaton.switchovers=100 makes it a soak. */
  @Test
  void repairNeverRacesManyInARow() {
    List<Long> uncopied = uncopiedCommits();
    for (int i = 0; i < Integer.getInteger("baton.switchovers", 9); i++) {
      List<Host> hosts = cluster.hosts();
      cluster.switchTo(hosts.get((hosts.indexOf(cluster.primary()) + 1) % hosts.size()));
    }
    assertThat(uncopiedCommits()).isEqualTo(uncopied);
  }

  private List<Long> uncopiedCommits() {
    return cluster.hosts().stream().map(Servers::uncopiedCommits).toList();
  }

  @Test
  void aWriterWithSuperIsStoppedToo() {
    Ledger.Load privileged = Ledger.Load.of(1, Duration.ofMillis(5)).as(Sandbox.ADMINISTRATOR);
    Ledger ledger = cluster.sandbox().startLedger(privileged);
    ledger.awaitWrite();
    cluster.run("switchover", "--policy", "availability-first", "--yes");
    Host next = cluster.host(ledger.awaitWrite());
    ledger.close();

    assertThat(next).isIn(a, b);
    assertThat(ledger.acknowledgements().overlapping()).isEmpty();
    assertThat(ledger.lostOn(next)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE shop.notes SET body = SLEEP(120)",
        "LOCK TABLES shop.notes WRITE; DO SLEEP(120)",
        "SELECT SLEEP(120) FROM shop.notes FOR UPDATE"
      })
  void whatWouldHoldUpThePauseIsNamedBeforeIt(String script) {
    primary.mysqld().execute("INSERT INTO shop.notes (body) VALUES ('slow')");
    CompletableFuture<Void> obstacle = Faults.inBackground(primary, script.split("; ", -1));
    String session = Servers.awaitStatement(primary, "%SLEEP(120)%");
    eventually(
        () ->
            assertThat(
                    primary
                        .mysqld()
                        .value(
                            "SELECT time > 1 FROM information_schema.processlist WHERE id = ?",
                            session))
                .isEqualTo("1"));

    assertEnded(switchToA(), REFUSED, "would hold up the pause", session);

    assertWritesNeverPaused();
    assertThat(obstacle).isNotDone();
    primary.mysqld().execute("KILL " + session);
  }

  @Test
  void ddlIsNamedBeforeThePause() {
    try (Session reader = primary.mysqld().session()) {
      reader.execute("BEGIN", "SELECT * FROM shop.notes LIMIT 1");
      CompletableFuture<Void> ddl =
          Faults.inBackground(primary, "ALTER TABLE shop.notes COMMENT 'altered'");
      String session = Servers.awaitStatement(primary, "ALTER TABLE%");
      cluster.assertKeepsWriting(primary, A_WHILE);

      assertEnded(switchToA(), REFUSED, "would hold up the pause", session);

      assertWritesNeverPaused();
      reader.execute("COMMIT");
      ddl.join();
    }
  }

  @Test
  void aLaggingCandidateIsWaitedForWhileWritesGoOn() {
    Session stall = Faults.stallApplier(a, "orders");
    CompletableFuture<Processes.Result> switchover =
        cluster.inBackground("switchover", "--to", a.name(), "--max-lag", "500ms", "--yes");
    cluster.awaitStatus(
        status -> assertThat(status.problems()).contains("switchover is under way"));
    assertEnded(cluster.baton("switchover", "--to", b.name(), "--yes"), REFUSED, "under way");
    assertWritesNeverPaused();

    stall.close();

    assertThat(switchover.join().status()).isZero();
    assertThat(cluster.primary()).isEqualTo(a);
  }

  @Test
  void aCandidateThatStallsInThePauseIsGivenUp() {
    CompletableFuture<Void> lateWrite = Faults.writeAsThePauseBegins(cluster, 0);
    Session stall = Faults.stallApplier(a, "notes");

    assertEnded(switchToA("--max-pause", "1s"), FAILED, a + " did not drain", "takes writes again");

    assertThat(primary.mysqld().isWritable()).isTrue();
    assertThat(text(cluster.lastOperation(), "outcome")).isEqualTo("aborted");
    stall.close();
    lateWrite.join();
  }

  @Test
  void aReadOnlySwitchThatCannotFinishIsKilled() {
    CompletableFuture<Void> longWrite = Faults.writeAsThePauseBegins(cluster, 120);

    assertEnded(switchToA("--max-pause", "1s"), FAILED, "did not become read-only");

    assertThat(cluster.primary()).isEqualTo(primary);
    assertThat(longWrite).isNotDone();
    String sessions = "SELECT id FROM information_schema.processlist WHERE info LIKE ?";
    assertThat(primary.mysqld().column(sessions, "SET GLOBAL%")).isEmpty();
    // A writer that is between two statements escapes one look.
    eventually(
        () -> {
          primary
              .mysqld()
              .column(sessions, "DO SLEEP(%")
              .forEach(id -> primary.mysqld().execute("KILL " + id));
          assertThat(longWrite).isDone();
        });
    // Had the SET been left waiting, it would take effect now.
    cluster.assertKeepsWriting(primary, Duration.ofMillis(500));
  }

  @Test
  void aPreparedXaTransactionIsListedAndLeftUndecided() {
    primary
        .mysqld()
        .execute(
            "XA START 'payment'",
            "INSERT INTO shop.notes (body) VALUES ('xa')",
            "XA END 'payment'",
            "XA PREPARE 'payment'");
    cluster.awaitStatus(status -> assertThat(status.notes()).contains("prepared XA", "payment"));

    cluster.switchTo(a);

    cluster.awaitStatus(status -> assertThat(status.notes()).contains("prepared XA", "payment"));
    assertThat(Servers.notes(a, "xa")).isZero();
    a.mysqld().execute("XA COMMIT 'payment'");
    assertThat(Servers.notes(a, "xa")).isOne();
  }

  @Test
  void anOpenXaTransactionCannotCommitOnTheOldPrimary() {
    try (Session client = primary.mysqld().session()) {
      client.execute("XA START 'late'", "INSERT INTO shop.notes (body) VALUES ('late xa')");

      cluster.switchTo(a);

      assertThatThrownBy(
              () -> client.execute("XA END 'late'", "XA PREPARE 'late'", "XA COMMIT 'late'"))
          .isInstanceOf(Session.Refusal.class);
    }
    assertThat(Servers.notes(primary, "late xa")).isZero();
  }

  @Test
  void aReplicaThatNeedsPurgedLogsUsesAnotherSource() {
    b.mysqld().kill();
    cluster.assertKeepsWriting(primary, Duration.ofMillis(300));
    Servers.awaitReplicated(primary, List.of(a));
    a.mysqld().execute("FLUSH BINARY LOGS");
    List<String> logs = a.mysqld().column("SHOW BINARY LOGS");
    a.mysqld().rows("PURGE BINARY LOGS TO ?", logs.get(logs.size() - 1));

    cluster.switchTo(a);
    b.mysqld().start();

    Servers.awaitReplicated(a, List.of(b));
    Servers.awaitFollowing(b, a);
  }

  @Test
  void channelOptionsSurviveThereAndBackWithAColdLoginCache() {
    assumeFalse(Releases.isOldest(), "5.7.20 has neither TLS 1.2, zstd nor a login cache");
    String options =
        "SOURCE_SSL = 1, SOURCE_TLS_VERSION = 'TLSv1.2', SOURCE_SSL_CIPHER ="
            + " 'ECDHE-RSA-AES256-GCM-SHA384', SOURCE_COMPRESSION_ALGORITHMS = 'zstd'";
    cluster.pause();
    for (Host replica : List.of(a, b)) {
      replica
          .mysqld()
          .execute(
              "STOP REPLICA IO_THREAD", "CHANGE REPLICATION SOURCE TO " + options, "START REPLICA");
    }
    cluster.resume();
    cluster.hosts().forEach(host -> host.mysqld().execute("FLUSH LOCAL PRIVILEGES"));

    cluster.switchTo(a);
    Servers.awaitFollowing(primary, a);
    cluster.switchTo(primary);

    for (Host replica : List.of(a, b)) {
      Servers.awaitFollowing(replica, primary);
      assertThat(
              replica
                  .mysqld()
                  .rows(
                      "SELECT ssl_allowed, tls_version, ssl_cipher, compression_algorithm"
                          + " FROM performance_schema.replication_connection_configuration")
                  .get(0)
                  .values())
          .containsExactly("YES", "TLSv1.2", "ECDHE-RSA-AES256-GCM-SHA384", "zstd");
    }
  }

  @Test
  void enabledEventsMoveWithThePrimaryAndKeepTheirDefiner() {
    String event =
        "CREATE DEFINER = app EVENT shop.%s ON SCHEDULE EVERY 1 SECOND %s"
            + " DO INSERT INTO shop.notes (body) VALUES (CONCAT('tick on ', @@port))";
    primary
        .mysqld()
        .execute(
            "GRANT EVENT ON shop.* TO app",
            event.formatted("`it's ``on```", "ENABLE"),
            event.formatted("off", "DISABLE"));
    assertEventsRunOn(primary);

    cluster.switchTo(a);
    assertEventsRunOn(a);
    cluster.awaitHealthy();
    a.mysqld().kill();
    Host last = cluster.successorOf(a);
    cluster.heal();
    assertEventsRunOn(last);

    last.mysqld().execute("DROP EVENT shop.`it's ``on```", "DROP EVENT shop.off");
  }

  private static void assertEventsRunOn(Host host) {
    String tick = "tick on " + host.site().port();
    int ticks = Servers.notes(host, tick);
    eventually(() -> assertThat(Servers.notes(host, tick)).as(tick).isGreaterThan(ticks));
    String enabled =
        "SELECT CONCAT(event_name, ' by ', definer) FROM information_schema.events WHERE status ="
            + " 'ENABLED'";
    assertThat(host.mysqld().column(enabled)).containsExactly("it's `on` by app@%");
    for (Host replica : cluster.except(host)) {
      eventually(() -> assertThat(replica.mysqld().column(enabled)).as(replica.name()).isEmpty());
    }
  }
}
