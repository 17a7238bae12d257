package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Waiting;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Prints the figures of {@code rolling-ddl} and {@code binlog purge}. Run by name only. */
class RoutineBenchmark {
  private static final int ROWS = Integer.getInteger("baton.rows", 1_000_000);
  private static final Ledger.Load LOAD = Ledger.Load.of(2, Duration.ofMillis(5));

  @Test
  void measure() {
    try (Sandbox sandbox = new Sandbox()) {
      Site.loopback(3).forEach(site -> sandbox.add(site, Releases.underTest()));
      if (Boolean.getBoolean("baton.positions")) {
        sandbox.withoutGtids();
      }
      sandbox.startServers();
      List<Host> hosts = sandbox.hosts();
      Waiting.inParallel(hosts, RoutineBenchmark::fill);
      sandbox.replicate();
      sandbox.startBaton();
      Ledger ledger = sandbox.startLedger(LOAD);
      ledger.awaitWrite();

      timed(ledger, "a switchover", hosts.get(0), "switchover", "--yes");
      sandbox.awaitHealthy();
      timed(
          ledger,
          ROWS + " rows",
          hosts.get(0),
          "rolling-ddl",
          "CREATE INDEX by_k ON shop.items (k)",
          "--yes");
      int files = ROWS / 10_000;
      Waiting.inParallel(hosts, host -> rotate(host, files));
      sandbox.awaitHealthy();
      timed(ledger, files + " logs each", hosts.get(0), "binlog", "purge", "--yes");

      Host primary = sandbox.host(ledger.awaitWrite());
      ledger.close();
      assertThat(ledger.lostOn(primary)).isEmpty();
      assertThat(ledger.acknowledgements().overlapping()).isEmpty();
      assertThat(
              hosts.stream()
                  .map(host -> host.mysqld().rows("SHOW CREATE TABLE shop.items").toString())
                  .distinct())
          .singleElement()
          .asString()
          .contains("by_k");
      sandbox.awaitHealthy();
      System.out.println(
          ledger.acknowledgements().all().size() + " writes, none lost, equal schemas");
    }
  }

  /** The trigger makes each of the ledger's writes change the large table too. */
  private static void fill(Host host) {
    try (Session root = host.mysqld().session()) {
      root.execute(
          "SET sql_log_bin = 0",
          "SET GLOBAL innodb_buffer_pool_size = 1 << 30",
          "CREATE TABLE shop.items (id BIGINT PRIMARY KEY, k INT NOT NULL)",
          "INSERT INTO shop.items VALUES (0, 0)");
      for (long have = 1; have < ROWS; have += Math.min(have, 1 << 20)) {
        root.rows(
            "INSERT INTO shop.items SELECT id + ?, CRC32(id + ?) >> 1 FROM shop.items WHERE id < ?",
            have,
            have,
            Math.min(Math.min(have, 1 << 20), ROWS - have));
      }
      root.execute(
          "CREATE TRIGGER shop.also AFTER INSERT ON shop.orders FOR EACH ROW INSERT INTO shop.items VALUES (-NEW.id, NEW.id)");
    }
  }

  private static void rotate(Host host, int times) {
    try (Session root = host.mysqld().session()) {
      for (int i = 0; i < times; i++) {
        root.execute("FLUSH LOCAL BINARY LOGS");
      }
    }
  }

  private static void timed(Ledger ledger, String title, Host host, String... command) {
    long began = System.nanoTime();
    Processes.Result result = host.baton(command);
    long ended = System.nanoTime();
    Outcomes.assertEnded(result, 0);
    System.out.printf(
        "%s%s== %s: %.1f s, writes paused for at most %d ms%n",
        result.err(),
        result.out(),
        title,
        (ended - began) / 1e9,
        ledger.acknowledgements().longestGap(began, ended).toMillis());
  }
}
