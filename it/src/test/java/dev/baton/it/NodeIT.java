package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Directories;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/**
 * The commands for one node, and what {@code status} and {@code doctor} say of it. {@code
 * -Dbaton.positions=true} runs them without GTIDs, and {@code -Dbaton.format=STATEMENT} with
 * another binlog format.
 */
class NodeIT extends Roles {
  @RegisterExtension
  static final Cluster cluster =
      Cluster.of(
          3,
          sandbox -> {
            if (Boolean.getBoolean("baton.positions")) {
              sandbox.withoutGtids();
            }
            sandbox
                .hosts()
                .forEach(
                    host ->
                        host.mysqld()
                            .addOptions(
                                "binlog-format=" + System.getProperty("baton.format", "ROW")));
          });

  private static final String AWKWARD = "shop.`it's ``odd``?`";

  NodeIT() {
    super(cluster);
  }

  private void createTables() {
    try (Session root = primary.mysqld().session()) {
      root.execute(
          "USE shop",
          "CREATE TABLE typed (name VARCHAR(20) CHARSET latin1, at DATETIME(3), f FLOAT, d"
              + " DECIMAL(30, 9), b BIT(9), e ENUM('x', 'y'), j JSON, g POINT, body BLOB, note"
              + " VARCHAR(9), PRIMARY KEY (name, at))",
          "CREATE TABLE keyless (n INT, s VARCHAR(9))",
          "CREATE TABLE plain (n INT) ENGINE = MyISAM",
          "CREATE TABLE " + AWKWARD + " (`a``b` BINARY(2) PRIMARY KEY)",
          "INSERT INTO " + AWKWARD + " VALUES (0x2700)",
          "INSERT INTO plain VALUES (0)",
          "INSERT INTO keyless VALUES (0, 'hot'), (1, 'twin'), (1, 'twin')");
      root.execute(
          "INSERT INTO typed VALUES "
              + IntStream.range(0, 5_000)
                  .mapToObj(
                      i ->
                          "(CONCAT(_latin1 0xE9, '%s'), '2020-01-01' + INTERVAL %d SECOND, 1.0000001, %d, 5, 'y', '[1]', POINT(1, 2), 0x00ff, NULL)"
                              .formatted(i % 2 == 0 ? "a" : "B", i, i))
                  .collect(Collectors.joining(", ")));
    }
    cluster.awaitReplicated();
  }

  /** Runs something while writers overlap on the same rows, so that no two plain reads agree. */
  private <T> T underWrites(Supplier<T> work) {
    AtomicBoolean going = new AtomicBoolean(true);
    List<CompletableFuture<Void>> writers =
        Stream.of(
                "keyless SET n = n + 1 WHERE s = 'hot'",
                "keyless SET n = n + 2 WHERE s = 'hot'",
                "plain SET n = n + 1",
                "typed SET d = d + 1 ORDER BY name, at LIMIT 1")
            .map(
                update ->
                    CompletableFuture.runAsync(
                        () -> {
                          try (Session root = primary.mysqld().session();
                              Session replica = a.mysqld().session()) {
                            root.execute(
                                update.startsWith("keyless")
                                    ? "SET binlog_format = STATEMENT"
                                    : "DO 0");
                            for (int i = 1; going.get(); i++) {
                              root.execute("UPDATE shop." + update, "DO SLEEP(0.005)");
                              if (i % 10 == 0) {
                                awaitPace(root, replica);
                              }
                            }
                          }
                        },
                        task -> new Thread(task).start()))
            .toList();
    try {
      return work.get();
    } finally {
      going.set(false);
      writers.forEach(CompletableFuture::join);
    }
  }

  /** On a slow machine the writers would leave it further and further behind. */
  private static void awaitPace(Session source, Session replica) {
    String beats = "SELECT SUM(beats) FROM baton.heartbeat";
    long now = Long.parseLong(source.column(beats).get(0));
    Waiting.until(
        "the replica keeps up", () -> Long.parseLong(replica.column(beats).get(0)) >= now - 1);
  }

  @Test
  void aNodeInMaintenanceIsLeftAloneAndWhatWasChangedThereIsFound() {
    createTables();
    assertEnded(underWrites(() -> cluster.baton("node", "verify", a.name())), 0, "matches");

    cluster.run("node", "maintenance", a.name(), "on", "--yes");
    assertThat(Servers.variable(a, "rpl_semi_sync_%_enabled")).isEqualTo("OFF");
    assertOneLine(cluster.baton("node", "maintenance", b.name(), "on", "--yes"), REFUSED, "ackers");
    assertOneLine(
        cluster.baton("switchover", "--to", a.name(), "--yes"), REFUSED, "out of service");
    a.mysqld()
        .execute(
            "SET GLOBAL super_read_only = OFF",
            "SET sql_log_bin = 0",
            "UPDATE shop.keyless SET n = 7 WHERE s = 'twin'",
            "UPDATE shop.typed SET f = 1.0000002 WHERE d = 3000",
            "UPDATE shop.typed SET note = 'NULL' WHERE d = 4999",
            "DELETE FROM " + AWKWARD);
    Status status = cluster.status();
    assertThat(status.role(a)).isEqualTo("maintenance");
    assertThat(status.acks(a)).isFalse();
    assertThat(Servers.variable(a, "super_read_only")).isEqualTo("OFF");
    cluster.run("node", "maintenance", a.name(), "off", "--yes");
    assertThat(Servers.variable(a, "super_read_only")).isEqualTo("ON");

    Processes.Result found = underWrites(() -> cluster.baton("node", "verify", a.name(), "--json"));
    assertThat(found.status()).as("%s", found).isEqualTo(FAILED);
    JsonNode differences = Status.JSON.readTree(found.out()).required("differences");
    assertThat(differences.findValuesAsString("table"))
        .containsExactly("shop.it's `odd`?", "shop.keyless", "shop.typed");
    String suspect =
        differences
            .get(2)
            .required("where")
            .valueStream()
            .map(JsonNode::asString)
            .collect(Collectors.joining(" OR "));
    assertThat(
            a.mysqld()
                .value(
                    "SELECT COUNT(*) FROM shop.typed WHERE d IN (3000, 4999) AND ("
                        + suspect
                        + ")"))
        .isEqualTo("2");
    assertOneLine(cluster.baton("switchover", "--to", a.name(), "--yes"), REFUSED, "unverified");

    cluster.run("node", "maintenance", a.name(), "on", "--yes");
    a.mysqld()
        .execute(
            "SET GLOBAL super_read_only = OFF",
            "SET sql_log_bin = 0",
            "UPDATE shop.keyless SET n = 1 WHERE s = 'twin'",
            "UPDATE shop.typed SET f = 1.0000001, note = NULL",
            "INSERT INTO " + AWKWARD + " VALUES (0x2700)");
    cluster.run("node", "maintenance", a.name(), "off", "--yes");
    assertThat(cluster.status().problems(a)).contains("is unverified");
    cluster.run("node", "verify", a.name());
    primary.mysqld().execute("DROP TABLE shop.typed, shop.keyless, shop.plain, " + AWKWARD);
  }

  @Test
  void aRebuildSavesWhatOnlyTheNodeHolds() {
    if (Releases.isOldest()) {
      assertOneLine(a.baton("node", "rebuild", a.name(), "--yes"), REFUSED, "5.7", "XtraBackup");
      return;
    }
    boolean gtids = Servers.variable(a, "gtid_mode").equals("ON");
    cluster.run("node", "maintenance", a.name(), "on", "--yes");
    a.mysqld()
        .execute(
            "SET GLOBAL super_read_only = OFF", "INSERT INTO shop.notes VALUES (-1, 'errant')");
    if (gtids) {
      eventually(
          () ->
              assertOneLine(
                  b.baton("node", "rebuild", a.name(), "--dry-run"), REFUSED, "not saved"));
    }

    assertEnded(Faults.rebuild(a), 0, "clone " + b, "3707", a + " is rebuilt");

    assertThat(Servers.notes(a, "errant")).isZero();
    if (gtids) {
      assertThat(a.configFile().resolveSibling("state/salvage"))
          .isDirectoryContaining(
              file ->
                  Unchecked.get(() -> Files.readString(file, StandardCharsets.ISO_8859_1))
                      .contains("errant"));
    }
    cluster.awaitHealthy();
    cluster.switchTo(a);
  }

  @Test
  void aRemovedNodeIsShutOutAndCanBeSeededAnew() {
    assertOneLine(cluster.baton("node", "remove", primary.name(), "--yes"), REFUSED, "switchover");
    assertOneLine(cluster.baton("node", "remove", "db9", "--yes"), WRONG_USAGE, "db9");
    cluster.run("node", "remove", b.name(), "--yes");
    b.stopDaemon();
    for (Host member : List.of(primary, a)) {
      assertThat(member.mysqld().column("SELECT login FROM baton.logins"))
          .doesNotContain("baton_" + b);
    }
    assertThat(Servers.channel(b)).containsEntry("Replica_IO_Running", "No");
    cluster.awaitStatus(
        status -> {
          assertThat(status.healthy()).as("%s", status).isTrue();
          assertThat(status.json().required("nodes")).hasSize(2);
        });
    if (Releases.isOldest()) {
      b.mysqld().execute("START REPLICA");
      b.init();
      return;
    }
    assertOneLine(
        b.baton("node", "rebuild", b.name(), "--admin-user", "root", "--yes"),
        REFUSED,
        "not empty");

    b.mysqld().kill();
    Directories.delete(b.mysqld().data());
    b.mysqld().start();
    assertEnded(Faults.rebuild(b, "--admin-user", "root"), 0, b + " is a member");
  }

  @Test
  void statusSaysWhyAReplicaLags() {
    try (Session reader = a.mysqld().session()) {
      reader.execute("LOCK TABLES shop.orders READ");
      cluster.awaitStatus(
          status -> assertThat(status.node(a).at("/lagging/cause").asString("")).isEqualTo("lock"));
      assertThat(cluster.baton("status").out()).contains("- " + a, "metadata lock");
    }
    primary
        .mysqld()
        .execute(
            "SET binlog_format = STATEMENT",
            "BEGIN",
            "INSERT INTO shop.notes VALUES (-3, 'first')",
            "INSERT INTO shop.notes VALUES (-2, 0 * SLEEP(IF(@@read_only, 5, 0)))",
            "COMMIT");
    // It shows for 3 s, which two starts of the command could straddle.
    eventually(
        () ->
            assertThat(
                    new Status(Web.api(a, "status").json())
                        .node(a)
                        .at("/lagging/cause")
                        .asString(""))
                .isEqualTo("large-transaction"));
  }

  @Test
  void doctorNamesEachFaultWithAFixThatWorks() {
    a.mysqld().execute("SET GLOBAL sync_binlog = 0");
    primary
        .mysqld()
        .execute(
            "CREATE TABLE shop.bare (n INT UNIQUE)",
            "XA START 'a''b'",
            "INSERT INTO shop.bare VALUES (1)",
            "XA END 'a''b'",
            "XA PREPARE 'a''b'");
    cluster.pause();
    b.mysqld()
        .execute(
            "SET GLOBAL super_read_only = OFF",
            "SET sql_log_bin = 0",
            "ALTER USER 'baton_" + a + "' IDENTIFIED BY 'another'");

    Processes.Result result = cluster.baton("doctor", "--json");
    assertThat(result.status()).as("%s", result).isEqualTo(FAILED);
    JsonNode findings = Status.JSON.readTree(result.out()).required("findings");
    BiFunction<Host, String, String> fix =
        (host, check) ->
            findings
                .valueStream()
                .filter(
                    finding ->
                        Outcomes.text(finding, "node").equals(host.name())
                            && Outcomes.text(finding, "check").equals(check))
                .map(finding -> Outcomes.text(finding, "fix"))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + check + " in " + findings));
    a.mysqld().execute(fix.apply(a, "durability").replaceFirst(" \\(.*", ""));
    primary
        .mysqld()
        .execute(
            fix.apply(primary, "xa").replaceFirst(".* or ", ""),
            fix.apply(primary, "keyless-tables").replaceFirst(".*: ", ""));
    b.mysqld()
        .execute(
            "SET sql_log_bin = 0",
            fix.apply(b, "replication-logins").replaceFirst(".*: (.*);.*", "$1"));
    cluster.resume();

    eventually(
        () -> {
          Processes.Result again = cluster.baton("doctor");
          assertEnded(again, 0, "nothing unsafe");
          assertThat(again.out()).doesNotContain("keyless", "XA");
        });
  }
}
