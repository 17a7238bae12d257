package dev.baton.agent.mysql;

import java.sql.SQLException;
import java.util.List;

/** Stops the default channel's applier without the waits that STOP alone would make. */
final class Appliers {
  private static final String COORDINATOR =
      """
      SELECT t.PROCESSLIST_ID
        FROM performance_schema.replication_applier_status_by_coordinator c
        JOIN performance_schema.threads t USING (THREAD_ID)
       WHERE c.CHANNEL_NAME = ''
      """;

  private Appliers() {}

  /**
   * With the receiver stopped, the rest of a half-received transaction never comes. STOP would wait
   * 60 s for it, its row locks held; a killed coordinator rolls it back at once.
   */
  static void stop(Session session) throws SQLException {
    // A STOP that came before the coordinator had noticed would make it wait after all.
    if (!session.dialect().version().is57()) {
      Fencing.killAndAwait(
          session, "ID IN (" + COORDINATOR + " AND c.PROCESSING_TRANSACTION <> '')");
    } else if (mayStopInsideTransaction(session)) {
      Fencing.killAndAwait(session, "ID IN (" + COORDINATOR + ")");
    }
    session.execute("STOP REPLICA SQL_THREAD FOR CHANNEL ''");
  }

  /**
   * 5.7 does not show what its coordinator holds, and no worker knows of a transaction that ends at
   * its BEGIN. An idle coordinator is at most one checkpoint from the end of the relay log.
   */
  private static boolean mayStopInsideTransaction(Session session) throws SQLException {
    List<Row> coordinator =
        session.rows(
            "SELECT STATE AS state FROM information_schema.PROCESSLIST WHERE ID IN ("
                + COORDINATOR
                + ")");
    return !coordinator.isEmpty()
        && (!coordinator.get(0).text("state").contains("has read all relay log")
            || RelayTail.endsInsideTransaction(session, session.row(Channels.STATUS)));
  }

  /** STOP would wait for a worker that waits for a lock, or is deep in a long transaction. */
  static void interrupt(Session session) throws SQLException {
    Fencing.kill(
        session,
        """
        ID IN (SELECT t.PROCESSLIST_ID
                 FROM performance_schema.replication_applier_status_by_worker w
                 JOIN performance_schema.threads t USING (THREAD_ID)
                WHERE w.CHANNEL_NAME = '')
        """);
  }
}
