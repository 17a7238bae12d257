package dev.baton.agent.mysql;

import java.sql.SQLException;

/** Stops the default channel's applier without the waits that STOP alone would make. */
final class Appliers {
  private static final String COORDINATOR =
      """
      SELECT t.PROCESSLIST_ID
        FROM performance_schema.replication_applier_status_by_coordinator c
        JOIN performance_schema.threads t USING (THREAD_ID)
       WHERE c.CHANNEL_NAME = ''
      """;

  /** Transactions. By default a coordinator is at most 512 past its checkpoint, and it moves on. */
  private static final int REACH = 4_096;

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

  /** 5.7 does not show what its coordinator holds, and no worker knows of a lone BEGIN. */
  private static boolean mayStopInsideTransaction(Session session) throws SQLException {
    return !session.rows(COORDINATOR).isEmpty()
        && RelayTail.breaksOffWithin(session, session.row(Channels.STATUS), REACH);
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
