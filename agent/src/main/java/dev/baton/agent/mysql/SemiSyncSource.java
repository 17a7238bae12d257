package dev.baton.agent.mysql;

import java.sql.SQLException;

/** The source side of semi-sync. */
final class SemiSyncSource {
  private SemiSyncSource() {}

  static void set(Session session, int waitCount) throws SQLException {
    Dialect dialect = session.dialect();
    if (waitCount == 0) {
      session.execute("SET GLOBAL " + dialect.sourceVariable("enabled") + " = OFF");
      return;
    }
    session.execute(
        ("SET GLOBAL " + dialect.sourceVariable("timeout") + " = " + Snapshots.ENDLESS_MILLIS)
            + (", GLOBAL " + dialect.sourceVariable("wait_point") + " = 'AFTER_SYNC'")
            + (", GLOBAL " + dialect.sourceVariable("wait_no_replica") + " = ON")
            + (", GLOBAL " + dialect.sourceVariable("wait_for_replica_count") + " = " + waitCount)
            + (", GLOBAL " + dialect.sourceVariable("enabled") + " = ON"));
  }
}
