package dev.baton.agent.mysql;

import dev.baton.policies.observed.Workload;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** Reads what the default channel's applier is doing. No statement's text leaves the server. */
public final class Workloads {
  /** An applier's PROCESSLIST_TIME is its lag, so ages come from elsewhere. */
  private static final String SQL =
      """
      SELECT t.PROCESSLIST_STATE AS state, x.trx_state = 'LOCK WAIT' AS blocked, x.trx_rows_modified AS changed,
        TIMESTAMPDIFF(SECOND, x.trx_started, CONVERT_TZ(NOW(), '+00:00', 'SYSTEM')) AS seconds,
        (SELECT 1 + FLOOR(MAX(s.TIMER_WAIT) / 1e12) FROM performance_schema.events_statements_current s
         WHERE s.THREAD_ID = t.THREAD_ID AND s.END_EVENT_ID IS NULL) AS statement_seconds,
        t.PROCESSLIST_INFO REGEXP '^([[:space:]]|/[*].*[*]/)*(ALTER|CREATE|DROP|OPTIMIZE|REPAIR|TRUNCATE)' AS ddl
      FROM performance_schema.replication_applier_status_by_worker w
      JOIN performance_schema.threads t USING (THREAD_ID)
      LEFT JOIN information_schema.INNODB_TRX x ON x.trx_mysql_thread_id = t.PROCESSLIST_ID
      WHERE w.CHANNEL_NAME = '' ORDER BY seconds DESC;
      SELECT COUNT(*) AS clients FROM information_schema.PROCESSLIST
      WHERE COMMAND IN ('Query', 'Execute') AND USER NOT IN ('system user', ?)
      """;

  private static final Pattern IDLE =
      Pattern.compile("(?i).*(waiting for an event from|has read all relay log|waiting until).*");
  private static final Pattern LOCKED = Pattern.compile("Waiting for (.* lock|table flush)");

  private Workloads() {}

  public static Workload read(Session session) throws SQLException {
    List<List<Row>> results = session.batch(SQL, session.endpoint().user());
    List<Row> workers = results.get(0);
    List<Row> busy =
        workers.stream().filter(worker -> !IDLE.matcher(worker.text("state")).matches()).toList();
    String lockWait =
        busy.stream()
            .filter(
                worker -> worker.flag("blocked") || LOCKED.matcher(worker.text("state")).matches())
            .map(worker -> worker.flag("blocked") ? "Waiting for a row lock" : worker.text("state"))
            .findFirst()
            .orElse(null);
    return new Workload(
        workers.size(),
        busy.size(),
        lockWait,
        busy.stream()
            .filter(worker -> worker.flag("ddl"))
            .mapToLong(worker -> Math.max(1, worker.number("statement_seconds")))
            .max()
            .orElse(0),
        busy.stream().mapToLong(worker -> worker.number("seconds")).max().orElse(0),
        busy.stream().mapToLong(worker -> worker.number("changed")).max().orElse(0),
        (int) results.get(1).get(0).number("clients"));
  }
}
