package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static dev.baton.it.Outcomes.text;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Setting;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** An old primary returns with writes that no replica got. */
class RewindIT extends ThreeHosts {
  private static final String STOCK = "SELECT CONCAT(id, '=', n) FROM shop.stock ORDER BY id";

  @BeforeEach
  void fillTheStock() {
    primary
        .mysqld()
        .execute(
            "CREATE TABLE IF NOT EXISTS shop.stock (id INT PRIMARY KEY, n INT)",
            "DELETE FROM shop.stock",
            "INSERT INTO shop.stock VALUES (1, 0), (2, 0), (3, 0)");
    cluster.awaitReplicated();
  }

  /** Each statement is logged, and its client never hears OK. Gives the successor. */
  private Host crashWithUnsent(String... statements) {
    cluster.pause();
    assertThat(cluster.stopLoad(primary)).isEmpty();
    // A heartbeat that waited first would keep later commits out of the log.
    primary.killDaemon();
    primary.mysqld().execute("INSERT INTO shop.notes (body) VALUES ('last')");
    Servers.awaitReplicated(primary, List.of(a, b));
    Faults.stopReceivers(List.of(a, b));
    try (Session gate = primary.mysqld().session()) {
      gate.execute(
          "SET GLOBAL binlog_group_commit_sync_no_delay_count = " + statements.length,
          "SET GLOBAL binlog_group_commit_sync_delay = 1000000");
    }
    List<CompletableFuture<Void>> clients =
        List.of(statements).stream()
            .map(sql -> Faults.inBackground(primary, sql.split("; ", -1)))
            .toList();
    Servers.awaitCommitsWaiting(primary);
    primary.mysqld().kill();
    clients.forEach(
        client -> assertThatThrownBy(client::join).hasCauseInstanceOf(Session.Refusal.class));
    Faults.startReceivers(List.of(a, b));
    cluster.resume();
    cluster.startLoad();
    return cluster.successorOf(primary);
  }

  private void bringBack() {
    primary.mysqld().start();
    primary.startDaemon();
  }

  private JsonNode lastSalvage() {
    JsonNode receipt = cluster.json("salvage", "list").get(0);
    assertThat(text(receipt, "node")).isEqualTo(primary.name());
    return receipt;
  }

  @Test
  void itIsRewoundAndItsWritesAreRedoneWhereNothingNewerIsThere() {
    Host next =
        crashWithUnsent(
            "UPDATE shop.stock SET n = 1 WHERE id = 1",
            "BEGIN; INSERT INTO shop.stock VALUES (4, 1); UPDATE shop.stock SET n = 1 WHERE id = 2; COMMIT",
            "DELETE FROM shop.stock WHERE id = 3");
    next.mysqld().execute("UPDATE shop.stock SET n = 9 WHERE id = 2");

    bringBack();

    Servers.awaitFollowing(primary, next);
    cluster.awaitReplicated();
    assertThat(primary.mysqld().column(STOCK)).containsExactly("1=0", "2=9", "3=0");
    JsonNode receipt = lastSalvage();
    String id = text(receipt, "id");
    assertThat(receipt.required("rewound").asBoolean()).isTrue();
    assertEnded(primary.baton("salvage", "show", id), 0, "no client can have seen", "@1=4, @2=1");
    assertOneLine(next.baton("salvage", "apply", id, "--yes"), REFUSED, "kept on " + primary);
    assertOneLine(primary.baton("salvage", "show", "../state"), WRONG_USAGE, "salvage list");

    assertEnded(
        primary.baton("salvage", "apply", id, "--yes"),
        FAILED,
        "shop.stock (id = 2) has changed",
        "applied: 2");
    assertThat(next.mysqld().column(STOCK)).containsExactly("1=1", "2=9");
    next.mysqld().execute("UPDATE shop.stock SET n = 0 WHERE id = 1");
    assertEnded(
        primary.baton("salvage", "apply", id, "--yes"),
        FAILED,
        "applied: 0, applied before: 2, conflict: 1");
    cluster.awaitReplicated();
    assertThat(primary.mysqld().column(STOCK)).containsExactly("1=0", "2=9");

    // It uses its GTID numbers again, and has no binary log from before.
    cluster.switchTo(primary);
  }

  @Test
  void theRewindOutlastsCrashesAndLetsNoClientIn() {
    Host next = crashWithUnsent("UPDATE shop.stock SET n = 1");
    primary.mysqld().start();
    cluster.awaitStatus(status -> assertThat(status.role(primary)).isEqualTo("rewinding"));
    // The rewind closes the sessions of every other account.
    Map<String, String> batons = Map.of("user", "baton", "password", cluster.sandbox().secret());
    try (Session holder = new Session(primary.site().endpoint(), batons)) {
      holder.execute("BEGIN", "SELECT * FROM shop.stock WHERE id = 1 LOCK IN SHARE MODE");
      primary.startDaemon();
      Servers.awaitStatement(primary, "BINLOG %");
      Map<String, String> login =
          Map.of("user", Sandbox.APPLICATION, "password", cluster.sandbox().secret());
      assertThatThrownBy(() -> new Session(primary.site().endpoint(), login))
          .hasMessageContaining("offline");
      assertThat(Servers.variable(primary, "read_only")).isEqualTo("ON");
      primary.kill();
    }

    bringBack();

    Servers.awaitFollowing(primary, next);
    assertThat(primary.mysqld().column(STOCK)).containsExactly("1=0", "2=0", "3=0");
  }

  @Test
  void withRewindingOffOrAPartialImageItIsOnlySaved() {
    cluster.set(Setting.REWIND, "off");
    crashWithUnsent("SET binlog_row_image = MINIMAL; UPDATE shop.stock SET n = 1");

    bringBack();

    cluster.awaitStatus(
        status ->
            assertThat(status.problems(primary)).contains("quarantined", "rejoin.rewind is off"));
    cluster.set(Setting.REWIND, "on");
    cluster.awaitStatus(
        status ->
            assertThat(status.problems(primary))
                .contains("partial row image of shop.stock", "node rebuild"));
    assertThat(Servers.isOffline(primary)).isTrue();
    assertThat(primary.mysqld().column(STOCK)).containsExactly("1=1", "2=1", "3=1");
    String id = text(lastSalvage(), "id");
    assertEnded(
        primary.baton("salvage", "sql", id, "--undo"),
        FAILED,
        "cannot be rebuilt",
        "partial row image");
    assertEnded(primary.baton("salvage", "apply", id, "--yes"), FAILED, "not possible: 1");
    cluster.rebuild(primary);
  }

  @Test
  void acknowledgedWritesThatOnlyARelayLogHadAreSavedAndCanBeApplied() {
    cluster.set(Setting.POLICY, "availability-first");
    cluster.pause();
    assertThat(cluster.stopLoad(primary)).isEmpty();
    a.mysqld().execute("STOP REPLICA SQL_THREAD");
    Faults.stopReceivers(List.of(b));
    primary.mysqld().execute("UPDATE shop.stock SET n = 7 WHERE id = 1");
    a.mysqld().freeze();
    // A daemon that outlived its mysqld would rescue the write.
    primary.kill();
    Faults.startReceivers(List.of(b));
    cluster.resume();
    cluster.startLoad();
    assertThat(cluster.successorOf(primary)).isEqualTo(b);

    a.mysqld().thaw();

    Servers.awaitFollowing(a, b);
    String id = text(cluster.json("salvage", "list").get(0), "id");
    assertEnded(a.baton("salvage", "show", id), 0, "a client may have seen them", "@1=1, @2=7");
    assertThat(a.mysqld().column(STOCK)).contains("1=0");
    assertEnded(a.baton("salvage", "apply", id, "--yes"), 0, "applied: 1");
    primary.mysqld().start();
    primary.startDaemon();
    cluster.awaitStatus(
        status -> assertThat(status.problems(primary)).contains("not proved lossless"));
    assertEnded(
        primary.baton("salvage", "apply", text(lastSalvage(), "id"), "--yes"),
        0,
        "applied: 0, applied before: 1");
    assertThat(b.mysqld().column(STOCK)).contains("1=7");
    cluster.rebuild(primary);
  }

  @Test
  void aFrozenPrimaryUnderLoadIsFencedRewoundAndAReplicaAgain() {
    cluster.set(Setting.COOLDOWN, "0s");
    primary.mysqld().freeze();
    Host next = cluster.successorOf(primary);

    primary.mysqld().thaw();

    eventually(() -> assertThat(Servers.isReplicating(primary)).isTrue());
    Servers.awaitFollowing(primary, next);
  }
}
