package dev.baton.agent.mysql;

import java.sql.SQLException;

/** A former primary's events stay enabled, and only {@code super_read_only} keeps them quiet. */
public final class EventScheduler {
  private EventScheduler() {}

  /** Whether lifting {@code super_read_only} would let an event write. */
  public static boolean hasLiveEvents(Session session) throws SQLException {
    return session
        .row(
            "SELECT @@event_scheduler = 'ON' AND EXISTS"
                + " (SELECT 1 FROM information_schema.EVENTS WHERE STATUS = 'ENABLED') AS live")
        .flag("live");
  }

  public static void set(Session session, boolean on) throws SQLException {
    session.execute("SET GLOBAL event_scheduler = " + (on ? "ON" : "OFF"));
  }
}
