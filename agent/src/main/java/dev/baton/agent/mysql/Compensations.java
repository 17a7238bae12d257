package dev.baton.agent.mysql;

import dev.baton.agent.binlog.RowImage;
import java.sql.SQLException;

/** What {@code salvage apply} asks of the primary, besides its BINLOG statements. */
public final class Compensations {
  private static final int DUPLICATE = 1062;

  private Compensations() {}

  /** Repeatable reads keep a row that was looked for from appearing meanwhile. */
  public static void prepare(Session session) throws SQLException {
    session.execute(RowSql.SETTINGS + "; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }

  /** False if it was applied before. The note commits with the rows, and replicates with them. */
  public static boolean claim(Session session, String digest, String salvage) throws SQLException {
    try {
      session.execute(
          "INSERT INTO baton.salvaged (digest, salvage) VALUES (?, ?)", digest, salvage);
      return true;
    } catch (SQLException error) {
      if (error.getErrorCode() != DUPLICATE) {
        throw error;
      }
      return false;
    }
  }

  public static boolean holds(Session session, RowSql table, RowImage image) throws SQLException {
    return !session.rows(table.lock(image)).isEmpty();
  }
}
