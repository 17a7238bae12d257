package dev.baton.agent.mysql;

import java.sql.SQLException;

/** When a server's logs reach its disk. None of this is logged or outlasts a restart. */
final class Syncing {
  private Syncing() {}

  static void rotate(Session session, long beyondBytes) throws SQLException {
    if (Progress.logEnd(session).offset() > beyondBytes) {
      session.execute("FLUSH LOCAL BINARY LOGS");
    }
  }

  /** With InnoDB at 2, each commit would still wait for its log writer, at half the pace. */
  static void relax(Session session) throws SQLException {
    session.execute("SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 0");
  }

  /** A binary log is synced when it is closed, or by the next commit of a server that is open. */
  static void restore(Session session, boolean open) throws SQLException {
    session.execute(
        "SET GLOBAL sync_binlog = 1, GLOBAL innodb_flush_log_at_trx_commit = 1;"
            + " FLUSH LOCAL ENGINE LOGS"
            + (open ? "" : "; FLUSH LOCAL BINARY LOGS"));
  }
}
