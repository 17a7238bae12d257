package dev.baton.agent.mysql;

import dev.baton.agent.Threads;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.List;

/** The relay log beyond the applier's place, read through the server. In doubt, it says yes. */
final class RelayTail {
  private static final int FIRST_PAGE = 8;
  private static final int PAGE = 500;
  private static final long LOOK_MILLIS = 250;

  private int complete;
  private boolean inside;
  private boolean begun;

  private RelayTail() {}

  static boolean holdsTransaction(Session session, Row status) throws SQLException {
    RelayTail tail = new RelayTail();
    return !tail.read(session, status, 1, Long.MAX_VALUE) || tail.complete > 0;
  }

  /** Whether it ends inside a transaction, and after fewer than this many complete ones. */
  static boolean breaksOffWithin(Session session, Row status, int transactions)
      throws SQLException {
    RelayTail tail = new RelayTail();
    return !tail.read(session, status, transactions, LOOK_MILLIS) || tail.inside;
  }

  /** Reads to the end, or through this many transactions. False if it gave up. */
  private boolean read(Session session, Row status, int transactions, long millis)
      throws SQLException {
    long began = Threads.uptime();
    BinlogPosition from = Channels.relayPlace(status);
    for (boolean first = true; Threads.uptime() - began < millis; first = false) {
      int page = first ? FIRST_PAGE : PAGE;
      List<Row> events;
      try {
        events =
            session.rows(
                "SHOW RELAYLOG EVENTS IN ? FROM ? LIMIT ? FOR CHANNEL ''",
                from.file(),
                from.offset(),
                page + 1);
      } catch (SQLException error) {
        if (session.isBroken()) {
          throw error;
        }
        // Past the last file. Or the applier has purged this one, and then its place has moved.
        return error.getErrorCode() == Errors.COMMAND_FAILED
            && !first
            && from.offset() <= BinlogPosition.FIRST_EVENT
            && !hasMoved(session, status);
      }
      int whole = Math.min(events.size(), page);
      for (Row event : events.subList(0, whole)) {
        note(event);
        if (complete == transactions) {
          return true;
        }
      }
      from =
          events.size() > whole
              ? new BinlogPosition(from.file(), events.get(whole).number("Pos"))
              : from.nextFile();
    }
    return false;
  }

  private void note(Row event) {
    String type = event.text("Event_type");
    String sql = type.equals("Query") ? event.text("Info") : "";
    if (type.endsWith("Gtid")) {
      inside = true;
      begun = false;
    } else if (sql.equals("BEGIN") || sql.startsWith("XA START ")) {
      begun = true;
    } else if (List.of("Xid", "XA_prepare", "Transaction_payload", "Incident").contains(type)
        || (type.equals("Query") && (!begun || sql.equals("COMMIT") || sql.equals("ROLLBACK")))) {
      inside = false;
      complete++;
    }
  }

  private static boolean hasMoved(Session session, Row before) throws SQLException {
    return !session
        .row(Channels.STATUS)
        .text("Relay_Log_File")
        .equals(before.text("Relay_Log_File"));
  }
}
