package dev.baton.agent.mysql;

import dev.baton.policies.value.GtidSet;
import java.sql.SQLException;
import java.util.List;

/** A server's binary logs, as files. */
public final class LogFiles {
  private LogFiles() {}

  /** One binary log. */
  public record Log(String name, long bytes) {}

  /** Oldest first; the last is being written. */
  public static List<Log> list(Session session) throws SQLException {
    return session.rows("SHOW BINARY LOGS").stream()
        .map(row -> new Log(row.text("Log_name"), row.number("File_size")))
        .toList();
  }

  /** Every transaction that the server had logged when it began this file. */
  public static GtidSet before(Session session, Log log) throws SQLException {
    for (Row event : session.rows("SHOW BINLOG EVENTS IN ? LIMIT 2", log.name())) {
      if (event.text("Event_type").equals("Previous_gtids")) {
        return event.gtids("Info");
      }
    }
    throw new SQLException(log.name() + " does not say which transactions came before it");
  }

  /** Removes the files before this one, short of any that is being read. */
  public static void purgeTo(Session session, Log log) throws SQLException {
    session.execute("PURGE BINARY LOGS TO ?", log.name());
  }
}
