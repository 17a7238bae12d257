package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ScheduledEvent;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The leader's second connection to a server, for the writes that are logged. */
public final class WriteLine implements AutoCloseable {
  /** Long, since a commit that is given up on keeps its session until an acker comes. */
  private static final long MILLIS = 15_000;

  private final Line line;

  public WriteLine(Endpoint endpoint) {
    line = new Line("write-" + endpoint.member().name(), endpoint);
  }

  /** Completes with a reading of the server afterwards, or with a {@link Failure}. */
  public CompletableFuture<Snapshot> send(Write write) {
    return line.submit(MILLIS, session -> run(session, write))
        .exceptionally(
            error -> {
              throw Failure.failed(Errors.explain(line.endpoint(), error));
            });
  }

  private Snapshot run(Session session, Write write) throws SQLException {
    if (!Heartbeats.isOpen(session, 0)) {
      throw new SQLException("the server is not open for writes");
    }
    if (write instanceof Write.Mark mark) {
      Heartbeats.beat(session, mark.term());
    } else {
      try {
        if (write instanceof Write.Absorb absorb) {
          absorb(session, absorb);
        } else if (write instanceof Write.EnableEvents events) {
          enable(session, events.events());
        }
        return executed(session);
      } finally {
        // Both change the session's variables.
        line.hangUp();
      }
    }
    return executed(session);
  }

  private static Snapshot executed(Session session) throws SQLException {
    Snapshot snapshot = Snapshots.read(session, false);
    LogState log = snapshot.log();
    if (log != null && log.end() == null) {
      throw new SQLException("the end of its log cannot be read while commits wait");
    }
    return snapshot;
  }

  private static void absorb(Session session, Write.Absorb absorb) throws SQLException {
    for (String gtid : absorb.gtids().gtids().toList()) {
      session.execute("SET gtid_next = ?", gtid);
      Heartbeats.beat(session, absorb.term());
    }
  }

  /** Replicated, this statement disables the event on every other server, the old primary too. */
  private static void enable(Session session, List<ScheduledEvent> events) throws SQLException {
    for (ScheduledEvent event : events) {
      for (Row row :
          session.rows(
              "SELECT DEFINER AS definer FROM information_schema.EVENTS"
                  + " WHERE EVENT_SCHEMA = ? AND EVENT_NAME = ? AND STATUS <> 'ENABLED'",
              event.schema(),
              event.name())) {
        // Without the definer named, the event would become Baton's and run with its rights.
        String definer = row.text("definer");
        int at = definer.lastIndexOf('@');
        session.execute(
            "ALTER DEFINER = "
                + Session.identifier(definer.substring(0, at))
                + "@"
                + Session.identifier(definer.substring(at + 1))
                + " EVENT "
                + Session.identifier(event.schema())
                + "."
                + Session.identifier(event.name())
                + " ENABLE");
      }
    }
  }

  @Override
  public void close() {
    line.close();
  }
}
