package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Waiting;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Trouble that a test can cause through SQL alone. */
final class Faults {
  private Faults() {}

  /** Both replication threads say Yes and nothing is applied, until the session is closed. */
  static Session stallApplier(Host replica, String table) {
    return replica.mysqld().session().execute("LOCK TABLES shop." + table + " READ");
  }

  /** Gets a statement in before Baton makes the replica read-only again. */
  static void writeOnReplica(Host replica, boolean logged, String statement) {
    eventually(
        () ->
            replica
                .mysqld()
                .execute(
                    "SET sql_log_bin = " + logged, "SET GLOBAL super_read_only = OFF", statement));
  }

  static void stopReceivers(List<Host> replicas) {
    replicas.forEach(replica -> replica.mysqld().execute("STOP REPLICA IO_THREAD"));
  }

  static void startReceivers(List<Host> replicas) {
    replicas.forEach(replica -> replica.mysqld().execute("START REPLICA IO_THREAD"));
  }

  /** Runs statements on a session of their own, which a test may see refused or killed. */
  static CompletableFuture<Void> inBackground(Host host, String... statements) {
    return CompletableFuture.runAsync(
        () -> host.mysqld().execute(statements), task -> new Thread(task).start());
  }

  /**
   * Springs a write on the next switchover after it has passed its checks. Short statements overlap
   * on the primary, so one is always running when the pause begins; that one lingers for the given
   * time and then writes to shop.notes. {@code super_read_only} reads 1 while its SET still waits.
   */
  static CompletableFuture<Void> writeAsThePauseBegins(Cluster cluster, int lingerSeconds) {
    Host primary = cluster.primary();
    primary
        .mysqld()
        .execute(
            "DROP FUNCTION IF EXISTS shop.pausing",
            """
            CREATE FUNCTION shop.pausing(linger INT) RETURNS INT READS SQL DATA
            BEGIN
              DO SLEEP(0.05 + RAND() / 10);
              IF NOT @@super_read_only THEN RETURN 0; END IF;
              DO SLEEP(linger);
              RETURN 1;
            END\
            """);
    cluster.awaitReplicated();
    Runnable ambush =
        () -> {
          try (Session session = primary.mysqld().session()) {
            do {
              session.rows(
                  "INSERT INTO shop.notes (body) SELECT 'late' FROM DUAL WHERE shop.pausing(?)",
                  lingerSeconds);
            } while (session.column("SELECT ROW_COUNT()").contains("0"));
          }
        };
    return CompletableFuture.allOf(
            Stream.generate(() -> CompletableFuture.runAsync(ambush, t -> new Thread(t).start()))
                .limit(3)
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(refusedInThePause -> null);
  }

  /** Runs {@code node rebuild}, and plays the service manager that restarts mysqld. */
  static Processes.Result rebuild(Host host, String... options) {
    CompletableFuture<Processes.Result> rebuild =
        CompletableFuture.supplyAsync(
            () ->
                host.baton(
                    Stream.concat(
                            Stream.of("node", "rebuild", host.name(), "--yes"), Stream.of(options))
                        .toArray(String[]::new)),
            task -> new Thread(task).start());
    Waiting.until("the clone has ended", () -> rebuild.isDone() || !host.mysqld().isRunning());
    if (!host.mysqld().isRunning()) {
      host.mysqld().start();
      assertThat(Servers.variable(host, "read_only")).isEqualTo("ON");
    }
    Outcomes.assertEnded(rebuild.join(), 0);
    return rebuild.join();
  }
}
