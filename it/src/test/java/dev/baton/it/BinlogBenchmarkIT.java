package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.GtidSet;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Times {@code binlog show} against mysqlbinlog on a log of -Dbinlog.megabytes, and rewinds. */
@EnabledIfSystemProperty(named = "binlog.megabytes", matches = "\\d+")
class BinlogBenchmarkIT {
  private static final int RUNS = 3;
  private static final String A_PART = "--stop-position=100000000";

  /**
   * Like sysbench's write-only transaction: two updates, a delete and an insert, of about 1.7 kB.
   */
  private static final String WRITES =
      """
      CREATE PROCEDURE shop.writes(n INT)
      WHILE n > 0 DO
        START TRANSACTION;
        UPDATE shop.items SET k = k + 1 WHERE id = n % 100;
        UPDATE shop.items SET c = LPAD(n, 119, 'c') WHERE id = (n + 50) % 100;
        DELETE FROM shop.items WHERE id = n % 100;
        INSERT INTO shop.items VALUES (n % 100, n, REPEAT('x', 119), REPEAT('p', 59));
        COMMIT;
        SET n = n - 1;
      END WHILE""";

  @Test
  void listsALargeLog() throws Exception {
    try (Sandbox sandbox = new Sandbox()) {
      Host host = sandbox.add(Site.loopback("db1"), Releases.underTest());
      host.mysqld().addOptions("sync-binlog=0", "innodb-flush-log-at-trx-commit=0");
      sandbox.startServers();
      host.init();
      Path log = host.mysqld().data().resolve("binlog.000001");
      try (Session session = host.mysqld().session()) {
        session.execute(
            "CREATE TABLE shop.items (id INT PRIMARY KEY, k INT, c CHAR(120), pad CHAR(60))",
            WRITES);
        while (Files.size(log) < Long.getLong("binlog.megabytes") * 1_000_000) {
          session.execute("CALL shop.writes(5000)");
        }
      }

      String theirs = Mysqlbinlog.program(host.mysqld().release()).toString();
      System.out.printf("%,d bytes%n", Files.size(log));
      time("baton binlog show", host.command("binlog", "show", log.toString()));
      time(
          "baton, rows of 100 MB",
          host.command("binlog", "show", "--rows", A_PART, log.toString()));
      time(
          "mysqlbinlog, listing",
          new ProcessBuilder(theirs, "--base64-output=decode-rows", log.toString()));
      time(
          "mysqlbinlog, rows of 100 MB",
          new ProcessBuilder(theirs, "--base64-output=decode-rows", "-v", A_PART, log.toString()));

      host.mysqld()
          .execute("SET GLOBAL sync_binlog = 1, GLOBAL innodb_flush_log_at_trx_commit = 1");
      for (int transactions : List.of(3, 3, 500, 5_000)) {
        rewindAndApply(host, transactions);
      }
    }
  }

  /** The first has the large log to search; it then erases it. */
  private static void rewindAndApply(Host host, int transactions) throws Exception {
    Mysqld mysqld = host.mysqld();
    mysqld.execute("CALL shop.writes(1)");
    GtidSet kept = Servers.executed(mysqld);
    mysqld.execute("CALL shop.writes(" + transactions + ")");
    GtidSet executed = Servers.executed(mysqld);
    String id = "after-" + kept.count();
    long began = System.nanoTime();
    assertThat(Rewinding.attempt(host, id, Tail.of(executed, executed.minus(kept)))).isNull();
    long rewound = System.nanoTime();
    host.run("salvage", "apply", id, "--yes");
    System.out.printf(
        "%,d transactions: rewound in %.2f s, applied in %.2f s%n",
        transactions, (rewound - began) / 1e9, (System.nanoTime() - rewound) / 1e9);
  }

  private static void time(String title, ProcessBuilder command) throws Exception {
    double[] seconds = new double[RUNS];
    for (int i = 0; i < RUNS; i++) {
      long began = System.nanoTime();
      assertThat(command.redirectOutput(ProcessBuilder.Redirect.DISCARD).start().waitFor())
          .as(title)
          .isZero();
      seconds[i] = (System.nanoTime() - began) / 1e9;
    }
    Arrays.sort(seconds);
    System.out.printf(
        "%-32s median %.2f s of %s%n", title, seconds[RUNS / 2], Arrays.toString(seconds));
  }
}
