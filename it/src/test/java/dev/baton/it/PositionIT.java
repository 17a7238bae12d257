package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.Status.Node;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Setting;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cluster without GTIDs. */
class PositionIT extends Roles {
  @RegisterExtension static final Cluster cluster = Cluster.of(3, Sandbox::withoutGtids);

  PositionIT() {
    super(cluster);
  }

  @BeforeEach
  void createTheTable() {
    primary.mysqld().execute(Churn.TABLE);
  }

  @Test
  void aReplicaThatWasAwayForTwoTermsFindsItsPlace() {
    try (Churn unused = new Churn(cluster.sandbox(), 1)) {
      cluster.switchTo(a);
      cluster.awaitHealthy();
      b.kill();
      cluster.awaitStatus(status -> assertThat(status.acks(b)).isFalse());
      cluster.switchTo(primary);
      cluster.hosts().stream()
          .filter(host -> host != b)
          .forEach(host -> host.mysqld().execute("FLUSH BINARY LOGS"));
      cluster.run("failover", "--to", a.name(), "--yes");
      cluster.switchTo(primary);
      cluster.heal();
      Servers.awaitFollowing(b, primary);
    }
    Churn.assertSameEverywhere(cluster);
  }

  @Test
  void aHalfReceivedTransactionIsNotWaitedFor() {
    assertThat(rowsAfterCrashWhileSending()).isIn("0", "900");

    primary.mysqld().start();
    assertThat(rolesUntilItFollows(primary)).contains("replica").doesNotContain("quarantined");
  }

  @Test
  void aHalfReceivedTransactionIsRescuedWhole() {
    cluster.set(Setting.WAIT_COUNT, "0");
    eventually(() -> assertThat(Servers.counter(primary, "Rpl_semi_sync_%_clients")).isZero());
    cluster.awaitHealthy();
    assertThat(rowsAfterCrashWhileSending()).isEqualTo("900");
  }

  /** Read in this process, since a rewound node is judged again faster than a command starts. */
  private static Set<String> rolesUntilItFollows(Host host) {
    HostConfig config = HostConfig.read(host.configFile());
    Set<String> roles = new HashSet<>();
    try (Zoo zoo = new Zoo(config)) {
      ClusterStore store = new ClusterStore(zoo);
      Waiting.until(
          host + " follows",
          () -> {
            Node node =
                dev.baton.orchestrator.Status.of("", Overview.read(config, store)).nodes().stream()
                    .filter(each -> each.name().equals(config.member().name()))
                    .findFirst()
                    .orElseThrow();
            roles.add(node.role());
            return node.problems().isEmpty();
          });
    }
    return roles;
  }

  private String rowsAfterCrashWhileSending() {
    primary.mysqld().execute("TRUNCATE shop.notes");
    Faults.inBackground(
            primary,
            "INSERT INTO shop.notes (body) SELECT REPEAT('x', 60000) FROM "
                + Filler.THOUSAND
                + " WHERE i < 900")
        .exceptionally(killed -> null)
        .isDone();
    long before = Long.parseLong(Servers.channel(a).get("Relay_Log_Space"));
    try (Session session = a.mysqld().session()) {
      long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
      while (Long.parseLong(session.rows("SHOW REPLICA STATUS").get(0).get("Relay_Log_Space"))
          < before + 1_000_000) {
        assertThat(System.nanoTime()).isLessThan(deadline);
      }
    }
    primary.mysqld().kill();
    return cluster.successorOf(primary).mysqld().value("SELECT COUNT(*) FROM shop.notes");
  }

  @Test
  void aFormerPrimaryThatNobodyCanPlaceLeadsOnlyWithTheLossAccepted() {
    primary.kill();
    Host second = cluster.successorOf(primary);
    Host third = cluster.except(primary, second).get(0);
    assertThat(cluster.stopLoad(second)).isEmpty();
    second.kill();
    primary.mysqld().start();
    primary.startDaemon();
    cluster.startLoad();
    cluster.awaitStatus(
        status -> assertThat(status.problems(primary)).doesNotContain("not reporting"));

    assertEnded(
        cluster.baton("failover", "--to", primary.name(), "--yes"), REFUSED, "has yet to be found");
    cluster.run("failover", "--to", primary.name(), "--accept-loss", "--yes");

    assertThat(cluster.primary()).isEqualTo(primary);
    assertThat(Outcomes.text(cluster.lastOperation(), "left_behind"))
        .contains("the log of " + second);
    assertThat(Servers.isReplicating(third))
        .as("%s, which holds what was given up, replicates", third)
        .isFalse();
    second.mysqld().start();
    second.startDaemon();
    for (Host ahead : List.of(third, second)) {
      cluster.awaitStatus(status -> assertThat(status.problems(ahead)).contains("not rewound"));
      cluster.replaceData(ahead);
    }
  }

  @Test
  void aCascadeIsBuiltAndTakenApartExactly() {
    try (Churn unused = new Churn(cluster.sandbox(), 2)) {
      cluster.run("repoint", b.name(), "--source", a.name(), "--yes");
      Servers.awaitFollowing(b, a);
      assertEnded(cluster.baton("switchover", "--to", b.name(), "--yes"), REFUSED, "is cascaded");
      assertEnded(
          cluster.baton("repoint", a.name(), "--source", b.name(), "--yes"),
          REFUSED,
          "not fit to pass on");
      cluster.run("repoint", b.name(), "--yes");
      Servers.awaitFollowing(b, primary);
    }
    Churn.assertSameEverywhere(cluster);
  }

  @Test
  void aReplicaThatCannotBePlacedIsLeftAloneUntilItIsRebuilt() {
    Faults.stopReceivers(List.of(b));
    cluster.awaitStatus(status -> assertThat(status.problems(b)).contains("operator"));
    Map<String, String> before = Servers.channel(b);
    cluster.switchTo(a);
    a.mysqld().execute("FLUSH BINARY LOGS");
    cluster.awaitStatus(status -> assertThat(status.acks(primary)).isTrue());
    String current =
        a.mysqld().rows("SHOW BINARY LOGS").stream()
            .reduce((x, y) -> y)
            .orElseThrow()
            .get("Log_name");
    eventually(
        () -> {
          a.mysqld().rows("PURGE BINARY LOGS TO ?", current);
          assertThat(a.mysqld().rows("SHOW BINARY LOGS")).hasSize(1);
        });

    assertEnded(
        cluster.baton("repoint", b.name(), "--yes"), FAILED, "cannot be placed", "no longer holds");
    assertThat(Servers.channel(b))
        .containsEntry("Source_Port", before.get("Source_Port"))
        .containsEntry("Replica_IO_Running", "No");
    assertThat(cluster.status().problems(b)).contains("cannot be placed");
    if (!Releases.isOldest()) {
      assertEnded(b.baton("node", "rebuild", b.name(), "--yes"), REFUSED, "may hold", "--discard");
    }
    cluster.replaceData(b, "--discard");
    Servers.awaitFollowing(b, a);
  }

  @ParameterizedTest
  @ValueSource(strings = {"skip-transaction", "skip-errors"})
  void aSkipPolicyConvergesOnAnOverlapWithBothErrors(String policy) {
    String table = "shop." + policy.replace('-', '_');
    primary
        .mysqld()
        .execute(
            "CREATE TABLE " + table + " (id INT PRIMARY KEY, n INT)",
            "INSERT INTO " + table + " VALUES (1, 0)");
    Map<String, String> start = logEnd();
    primary
        .mysqld()
        .execute(
            "INSERT INTO " + table + " VALUES (2, 0)",
            "UPDATE " + table + " SET n = 1",
            "DELETE FROM " + table + " WHERE id = 1");
    cluster.awaitReplicated();

    assertEnded(replay(start, "--skip", policy), 0, "node verify");
    String history = cluster.run("history", Outcomes.text(cluster.lastOperation(), "id"));
    assertThat(history)
        .contains(
            "skipped error 1062 in " + table + " at " + start.get("File"),
            "skipped error 1032 in " + table);
    assertThat(Servers.variable(b, "replica_exec_mode")).isEqualTo("STRICT");
    assertThat(b.mysqld().rows("SELECT * FROM " + table))
        .isEqualTo(primary.mysqld().rows("SELECT * FROM " + table));
    assertEnded(cluster.baton("switchover", "--to", b.name(), "--yes"), REFUSED, "unverified");
    b.run("node", "verify", b.name());
  }

  @Test
  void anOverlapThatCouldGoWrongInSilenceIsRefused() {
    primary
        .mysqld()
        .execute(
            "CREATE TABLE shop.mails (id INT PRIMARY KEY, mail INT UNIQUE)",
            "CREATE TABLE shop.parents (id INT PRIMARY KEY)",
            "CREATE TABLE shop.children (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES shop.parents (id) ON DELETE CASCADE)");
    Map<String, String> start = logEnd();
    primary
        .mysqld()
        .execute(
            "INSERT INTO shop.keyless VALUES (1, 1, '')",
            "INSERT INTO shop.mails VALUES (1, 1)",
            "INSERT INTO shop.parents VALUES (1)",
            "ALTER TABLE shop.mails COMMENT 'x'",
            "SET binlog_format = STATEMENT",
            "UPDATE shop.parents SET id = id + 1");
    cluster.awaitReplicated();
    List<Object> before = Servers.fingerprint(List.of(b));

    for (String policy : List.of("skip-transaction", "skip-errors")) {
      assertEnded(
          replay(start, "--skip", policy),
          REFUSED,
          "no primary key",
          "second unique key",
          "cascading foreign key",
          "DDL at",
          "a statement at");
    }
    assertEnded(
        replay(Map.of("File", start.get("File"), "Position", "5")), REFUSED, "cannot be read");
    assertEnded(
        replay(Map.of("File", "binlog.999999", "Position", "4")), REFUSED, "beyond the end");
    assertOneLine(replay(Map.of("File", "../x", "Position", "4")), WRONG_USAGE, "--file");
    assertOneLine(replay(start, "--skip", "all"), WRONG_USAGE, "--skip");
    assertThat(Servers.fingerprint(List.of(b))).isEqualTo(before);
  }

  @Test
  void skippingEndsAtItsCountAndOutlivesItsLeader() {
    Map<String, String> start = logEnd();
    primary
        .mysqld()
        .execute(
            Stream.generate(() -> "INSERT INTO shop.notes (body) VALUES ('again')")
                .limit(20)
                .toArray(String[]::new));
    cluster.awaitReplicated();
    cluster.set(Setting.MAX_SKIPS, "2");
    assertEnded(replay(start, "--skip", "skip-errors"), FAILED, "repoint.max_skips");
    assertThat(Servers.variable(b, "replica_exec_mode")).isEqualTo("STRICT");
    assertThat(Servers.channel(b)).containsEntry("Replica_SQL_Running", "No");

    cluster.set(Setting.MAX_SKIPS, "1000");
    Host leader = cluster.host(cluster.status().text("leader"));
    CompletableFuture<Processes.Result> again =
        CompletableFuture.supplyAsync(
            () -> replay(start, "--skip", "skip-errors"), task -> new Thread(task).start());
    try (Session session = b.mysqld().session()) {
      long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
      while (!session.column("SELECT @@replica_exec_mode").contains("IDEMPOTENT")) {
        assertThat(System.nanoTime()).isLessThan(deadline);
      }
      leader.killDaemon();
    }
    assertEnded(again.join(), 0, "node verify");
    assertThat(Servers.variable(b, "replica_exec_mode")).isEqualTo("STRICT");
    leader.startDaemon();
    b.run("node", "verify", b.name());
  }

  @Test
  void withNoPositionTheOverlapBeginsBeforeTheLastHeartbeat() {
    // Any DDL of the set-up must lie before the overlap.
    cluster.assertKeepsWriting(primary, Duration.ofMillis(2_200));
    assertEnded(
        cluster.baton("repoint", b.name(), "--skip", "skip-transaction", "--yes"),
        0,
        "skipped error 1062 in shop.orders");
    b.run("node", "verify", b.name());
  }

  private Map<String, String> logEnd() {
    return primary
        .mysqld()
        .rows(
            primary.mysqld().release().is("8.0") || primary.mysqld().release().is("5.7")
                ? "SHOW MASTER STATUS"
                : "SHOW BINARY LOG STATUS")
        .get(0);
  }

  private Processes.Result replay(Map<String, String> start, String... more) {
    return cluster.baton(
        Stream.concat(
                Stream.of(
                    "repoint",
                    b.name(),
                    "--file",
                    start.get("File"),
                    "--position",
                    start.get("Position"),
                    "--yes"),
                Stream.of(more))
            .toArray(String[]::new));
  }
}
