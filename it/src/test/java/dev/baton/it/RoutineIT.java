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
import dev.baton.agent.store.RoutineStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** {@code rolling-ddl} and {@code binlog purge}. Of the replicas, {@code a} has its turn first. */
class RoutineIT extends ThreeHosts {
  private static final String ADD = "ALTER TABLE shop.notes ADD INDEX `by``body` (body(20))";

  @Test
  void anIndexIsRolledThroughInterruptionsAndLeavesNoErrantTransaction() {
    primary
        .mysqld()
        .execute(
            "CREATE TABLE shop.keyless (n INT, m INT, KEY plain (n), UNIQUE KEY once (m))",
            "CREATE EVENT shop.tick ON SCHEDULE EVERY 1 SECOND DO INSERT INTO shop.notes (body) VALUES ('tick')");
    cluster.awaitReplicated();
    assertOneLine(roll("CREATE INDEX i ON notes (id)"), WRONG_USAGE, "schema");
    assertOneLine(roll("ALTER TABLE shop.notes ADD UNIQUE i (id)"), REFUSED, "constraint");
    assertOneLine(roll("CREATE INDEX i ON shop.notes (title)"), REFUSED, "no column title");
    assertOneLine(roll("DROP INDEX once ON shop.keyless"), REFUSED, "non-unique");
    assertOneLine(roll("DROP INDEX plain ON shop.keyless"), REFUSED, "no primary key");
    assertOneLine(roll("CREATE INDEX plain ON shop.keyless (m)"), REFUSED, "other columns");

    try (Session unused = holdTable(a)) {
      Process killed = start(ADD);
      Servers.awaitStatement(a, "CREATE INDEX%");
      assertThat(Web.checks(a)).containsOnly(503);
      Processes.kill(killed);
      assertOneLine(roll("CREATE INDEX i ON shop.orders (id)"), REFUSED, "unfinished");

      Process stopped = start(ADD);
      Servers.awaitStatement(a, "SELECT GET_LOCK%");
      Processes.signal(stopped, "TERM");
      stopped.onExit().join();
      assertThat(a.mysqld().rows("SHOW PROCESSLIST").toString()).doesNotContain("CREATE INDEX");
      cluster.awaitHealthy();
    }
    assertThat(cluster.hosts()).noneMatch(host -> schema(host).contains("by``body"));

    String scheduler = Servers.variable(primary, "event_scheduler");
    CompletableFuture<Processes.Result> run =
        cluster.inBackground("rolling-ddl", ADD, "--drain", "1s", "--yes");
    try (Zoo zoo = zoo()) {
      while (!run.isDone()) {
        cluster.primary();
        assertThat(new ClusterStore(zoo).read().record().quorum().waitCount()).isOne();
      }
    }
    assertEnded(run.join(), 0, "every member has");
    Host successor = cluster.successorOf(primary);
    assertThat(schema(successor)).contains("KEY `by``body` (`body`(20))");
    for (Host replica : cluster.except(successor)) {
      assertThat(schema(replica)).isEqualTo(schema(successor));
      assertThat(Servers.executed(replica.mysqld()).minus(Servers.executed(successor.mysqld())))
          .isEqualTo(GtidSet.EMPTY);
    }
    assertThat(Servers.variable(primary, "event_scheduler")).isEqualTo(scheduler);
    assertEnded(roll(ADD), 0, "nothing: every member has");
    successor.mysqld().execute("DROP EVENT shop.tick", "DROP TABLE shop.keyless");
  }

  @Test
  void aBuildGivesWayToAFailoverAndIsFinishedLater() {
    String drop = "DROP INDEX spare ON shop.notes";
    primary.mysqld().execute("CREATE INDEX spare ON shop.notes (id)");
    cluster.awaitReplicated();
    try (Session unused = holdTable(a)) {
      CompletableFuture<Processes.Result> run = CompletableFuture.supplyAsync(() -> roll(drop));
      Servers.awaitStatement(a, "DROP INDEX%");
      primary.mysqld().kill();
      assertEnded(run.join(), FAILED, "is lost", "the same command resumes");
      cluster.successorOf(primary);
    }
    cluster.heal();
    assertEnded(roll(drop), 0, "no member has");
    assertThat(cluster.hosts()).noneMatch(host -> schema(host).contains("spare"));
  }

  @Test
  void aPurgeKeepsWhatAnAbsentMemberNeeds() {
    rotate(cluster.hosts());
    GtidSet rotated = Servers.executed(primary.mysqld());
    try (Zoo zoo = zoo()) {
      RoutineStore store = new RoutineStore(new ClusterStore(zoo));
      eventually(
          () ->
              assertThat(
                      store.bookmark(new NodeName(b.name())).filter(mark -> mark.contains(rotated)))
                  .isPresent());
    }
    b.kill();
    List<String> needed = logs(primary).subList(logs(primary).size() - 1, logs(primary).size());
    cluster.ledger().awaitWrite();
    rotate(List.of(primary, a));
    cluster.ledger().awaitWrite();
    rotate(List.of(primary, a));

    List<String> before = logs(primary);
    assertEnded(
        cluster.baton("binlog", "purge", "--dry-run"), 0, b + " may need them", "out of reach");
    assertOneLine(
        cluster.baton("binlog", "purge", "--keep", "0", "--yes"), WRONG_USAGE, "at least 1");
    assertThat(logs(primary)).isEqualTo(before);
    cluster.run("binlog", "purge", "--yes");
    assertThat(logs(primary)).hasSize(3).startsWith(needed.get(0));
    assertThat(logs(a)).hasSize(3);

    cluster.heal();
    cluster.awaitReplicated();
    eventually(
        () -> {
          cluster.run("binlog", "purge", "--keep", "2", "--yes");
          assertThat(logs(primary)).hasSize(2);
        });
  }

  private static Processes.Result roll(String sql) {
    return cluster.baton("rolling-ddl", sql, "--drain", "0s", "--yes");
  }

  private Process start(String sql) {
    return Processes.start(
        b.command("rolling-ddl", sql, "--drain", "0s", "--yes"),
        cluster.sandbox().directory().resolve("rolling.log"));
  }

  /** A reader's open transaction, which a change of the table has to wait for. */
  private static Session holdTable(Host host) {
    return host.mysqld().session().execute("BEGIN", "SELECT COUNT(*) FROM shop.notes");
  }

  private Zoo zoo() {
    return new Zoo(HostConfig.read(primary.configFile()));
  }

  private static String schema(Host host) {
    return host.mysqld()
        .rows("SHOW CREATE TABLE shop.notes")
        .get(0)
        .get("Create Table")
        .replaceFirst(" AUTO_INCREMENT=\\d+", "");
  }

  private static void rotate(List<Host> hosts) {
    hosts.forEach(host -> host.mysqld().execute("FLUSH LOCAL BINARY LOGS"));
  }

  private static List<String> logs(Host host) {
    return host.mysqld().column("SHOW BINARY LOGS");
  }
}
