package dev.baton.agent.mysql;

import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.ScheduledEvent;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/** The slower readings of a server. They hold no statement text, since they go to ZooKeeper. */
final class Surveys {
  static final String LOGINS = "SELECT login FROM baton.logins";

  private static final int MOST_LISTED = 20;

  /** Read-only mode waits for whoever holds the global write intention, or a table's write lock. */
  private static final String OBSTACLES =
      """
      SELECT DISTINCT t.PROCESSLIST_ID AS id, t.PROCESSLIST_USER AS user,
        t.PROCESSLIST_TIME AS seconds,
        IF(m.OBJECT_TYPE = 'TABLE', 'lock_tables', SUBSTRING_INDEX(s.EVENT_NAME, '/', -1)) AS kind
      FROM performance_schema.metadata_locks m
      JOIN performance_schema.threads t ON t.THREAD_ID = m.OWNER_THREAD_ID
      LEFT JOIN performance_schema.events_statements_current s
        ON s.THREAD_ID = t.THREAD_ID AND s.END_EVENT_ID IS NULL AND s.NESTING_EVENT_LEVEL = 0
      WHERE m.LOCK_STATUS = 'GRANTED' AND t.PROCESSLIST_USER IS NOT NULL
        AND (m.OBJECT_TYPE = 'TABLE' AND m.LOCK_TYPE = 'SHARED_NO_READ_WRITE'
          OR m.OBJECT_TYPE = 'GLOBAL' AND m.LOCK_TYPE = 'INTENTION_EXCLUSIVE'
            AND (s.TIMER_WAIT >= 1e12 OR t.PROCESSLIST_TIME >= 2))
      ORDER BY seconds DESC
      """;

  private Surveys() {}

  /** {@code status} has the semi-sync counters of a moment ago. */
  static Survey read(Session session, boolean writable, Row status) throws SQLException {
    // Counted on both sides of the list, so that an acker that comes or goes is no stranger.
    String clients = session.dialect().sourceStatus("clients");
    long acking = status.number(clients);
    boolean recount = acking > 0;
    Iterator<List<Row>> results =
        session
            .batch(
                LOGINS
                    + "; SELECT USER AS user FROM information_schema.PROCESSLIST"
                    + " WHERE COMMAND LIKE 'Binlog Dump%' OR USER LIKE 'baton\\_%'; "
                    + (recount ? Snapshots.counters(clients) + "; " : "")
                    + "SELECT EVENT_SCHEMA AS db, EVENT_NAME AS name FROM information_schema.EVENTS"
                    + " WHERE STATUS = 'ENABLED' ORDER BY 1, 2; XA RECOVER; "
                    + "SELECT term, SUM(beats) AS beats FROM baton.heartbeat GROUP BY term ORDER BY term DESC LIMIT "
                    + Survey.TERMS
                    + (writable ? "; " + OBSTACLES : ""))
            .iterator();
    List<String> logins = column(results.next(), "login");
    List<String> readers = column(results.next(), "user");
    if (recount) {
      acking = Math.min(acking, Row.ofStatus(results.next()).number(clients));
    }
    List<Row> events = results.next();
    List<Row> xa = results.next();
    Map<Long, Long> beats = new TreeMap<>();
    results.next().forEach(row -> beats.put(row.number("term"), row.number("beats")));
    List<Row> obstacles = writable ? results.next() : List.of();
    return new Survey(
        new TreeSet<>(logins),
        readers,
        (int) acking,
        events.stream().map(row -> new ScheduledEvent(row.text("db"), row.text("name"))).toList(),
        obstacles.stream().limit(MOST_LISTED).map(Surveys::obstacle).toList(),
        xa.stream()
            .limit(MOST_LISTED)
            .map(row -> row.text("data").replaceAll("[^ -~]", "?"))
            .toList(),
        beats);
  }

  private static List<String> column(List<Row> rows, String name) {
    return rows.stream().map(row -> row.text(name)).toList();
  }

  private static String obstacle(Row row) {
    String kind =
        row.text("kind").isEmpty()
            ? "a lock"
            : row.text("kind").replace('_', ' ').toUpperCase(Locale.ROOT);
    return "session "
        + row.text("id")
        + " of "
        + row.text("user")
        + " ("
        + kind
        + ", "
        + row.text("seconds")
        + " s)";
  }
}
