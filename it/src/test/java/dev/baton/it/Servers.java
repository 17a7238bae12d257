package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.mysql.OldSpelling;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What the servers themselves say, read past Baton. */
public final class Servers {
  /** A second table, for writes that are not the ledger's. */
  static final String NOTES =
      "CREATE TABLE IF NOT EXISTS shop.notes (id BIGINT AUTO_INCREMENT PRIMARY KEY, body LONGTEXT)";

  private Servers() {}

  static String variable(Host host, String name) {
    String spelt = host.mysqld().release().is("5.7") ? OldSpelling.statement(name) : name;
    return host.mysqld().rows("SHOW GLOBAL VARIABLES LIKE ?", spelt).get(0).get("Value");
  }

  static long counter(Host host, String name) {
    return Long.parseLong(
        host.mysqld().rows("SHOW GLOBAL STATUS LIKE ?", name).get(0).get("Value"));
  }

  /** How many commits this run of the server has completed with no acknowledgement. */
  static long uncopiedCommits(Host host) {
    return counter(host, "Rpl_semi_sync_%_no_tx");
  }

  /** On 5.7 the unqualified name is the session's set, which is empty. */
  static GtidSet executed(Mysqld mysqld) {
    return GtidSet.parse(mysqld.value("SELECT @@global.gtid_executed"));
  }

  static BinlogPosition endOfLog(Host host) {
    Map<String, String> status = host.mysqld().rows("SHOW BINARY LOG STATUS").get(0);
    return new BinlogPosition(status.get("File"), Long.parseLong(status.get("Position")));
  }

  /** The default channel; empty if there is none. */
  static Map<String, String> channel(Host host) {
    return host.mysqld().rows("SHOW REPLICA STATUS").stream()
        .filter(row -> row.get("Channel_Name").isEmpty())
        .findAny()
        .orElse(Map.of());
  }

  static boolean isReplicating(Host host) {
    Map<String, String> channel = channel(host);
    return "Yes".equals(channel.get("Replica_IO_Running"))
        && "Yes".equals(channel.get("Replica_SQL_Running"));
  }

  static boolean isOffline(Host host) {
    return variable(host, "offline_mode").equals("ON");
  }

  static void awaitFollowing(Host replica, Host source) {
    eventually(
        () ->
            assertThat(channel(replica))
                .as("%s follows %s", replica, source)
                .containsEntry("Source_Port", "" + source.site().port())
                .containsEntry("Replica_IO_Running", "Yes")
                .containsEntry("Replica_SQL_Running", "Yes"));
  }

  /** Waits until the replicas have applied all that the source has now. */
  public static void awaitReplicated(Host source, List<Host> replicas) {
    if (!variable(source, "gtid_mode").equals("ON")) {
      // The next heartbeat comes after all of it.
      String latest =
          "SELECT term * 1000000000 + beats FROM baton.heartbeat WHERE slot = 0 ORDER BY term DESC"
              + " LIMIT 1";
      long now = Long.parseLong(source.mysqld().value(latest));
      replicas.forEach(
          replica ->
              Waiting.until(
                  replica + " catches up with " + source,
                  () -> Long.parseLong(replica.mysqld().value(latest)) > now));
      return;
    }
    GtidSet executed = executed(source.mysqld());
    for (Host replica : replicas) {
      Waiting.until(
          replica + " catches up with " + source,
          () -> executed(replica.mysqld()).contains(executed));
    }
  }

  static void awaitCommitsWaiting(Host primary) {
    eventually(() -> assertThat(counter(primary, "Rpl_semi_sync_%_wait_sessions")).isPositive());
  }

  static List<Map<String, String>> checksums(Host host) {
    return host.mysqld().rows("CHECKSUM TABLE shop.orders, shop.notes");
  }

  static int notes(Host host, String body) {
    return host.mysqld().column("SELECT id FROM shop.notes WHERE body = ?", body).size();
  }

  /** Waits until a statement like this one runs, and gives its session's id. */
  static String awaitStatement(Host host, String pattern) {
    String query =
        "SELECT id FROM information_schema.processlist WHERE info LIKE ? AND id != CONNECTION_ID()";
    eventually(() -> assertThat(host.mysqld().column(query, pattern)).as(pattern).isNotEmpty());
    return host.mysqld().value(query, pattern);
  }

  /** All that Baton could change. A thread or a server that restarts changes it too. */
  static List<Object> fingerprint(List<Host> hosts) {
    return hosts.stream()
        .<Object>flatMap(
            host ->
                Stream.of(
                        "SHOW GLOBAL VARIABLES WHERE variable_name"
                            + " REGEXP 'read_only|offline_mode|semi_sync|event_scheduler'",
                        "SELECT * FROM performance_schema.persisted_variables ORDER BY 1",
                        "SELECT * FROM performance_schema.replication_connection_configuration",
                        "SELECT thread_id FROM performance_schema.replication_connection_status",
                        "SELECT thread_id FROM"
                            + " performance_schema.replication_applier_status_by_coordinator",
                        "SELECT user, host, account_locked FROM mysql.user ORDER BY 1, 2",
                        "SELECT name FROM mysql.plugin ORDER BY 1",
                        "SHOW DATABASES")
                    .filter(
                        query ->
                            !(host.mysqld().release().is("5.7") && query.contains("persisted")))
                    .map(query -> host + ": " + host.mysqld().rows(query)))
        .toList();
  }
}
