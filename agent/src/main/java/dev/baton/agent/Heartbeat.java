package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.store.Mirror;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the heartbeat while this server is the primary. Its connection is the first to die. */
final class Heartbeat implements AutoCloseable {
  static final long INTERVAL_MILLIS = 100;

  /** A commit that waits for an acker cannot be killed, so a second attempt would only pile up. */
  private static final long PATIENCE_MILLIS = 3_600_000;

  private static final long IDLE_MILLIS = 10_000;
  private static final long BACK_OFF_MILLIS = 500;

  private static final int MOST_NUDGES = 16;
  private static final int BEATS_PER_CALL = 50;

  private final Set<Integer> nudges = ConcurrentHashMap.newKeySet();
  private final NodeName self;
  private final Mirror mirror;
  private final LocalServer server;
  private final Line line;
  private final Signal recordChanged = new Signal();
  private volatile long session;
  private volatile boolean closed;
  private volatile @Nullable Long writingSince;

  Heartbeat(Endpoint endpoint, Mirror mirror, LocalServer server) {
    this.self = endpoint.member().name();
    this.mirror = mirror;
    this.server = server;
    this.line = new Line("heartbeat", endpoint);
  }

  void wake() {
    recordChanged.raise();
  }

  /** How long the heartbeat under way has been waiting to commit. */
  long overdue() {
    Long since = writingSince;
    return since == null ? 0 : Threads.uptime() - since;
  }

  long session() {
    return session;
  }

  /**
   * An acknowledgement that was lost is never repeated, not even by a replica that reconnects. Only
   * that of a later write releases the commit, and every writer may be among those that wait.
   */
  void nudge() {
    Reign reign = reign();
    int slot =
        IntStream.rangeClosed(1, MOST_NUDGES)
            .filter(free -> !nudges.contains(free))
            .findFirst()
            .orElse(0);
    if (reign == null || slot == 0) {
      return;
    }
    nudges.add(slot);
    Line extra = new Line("nudge", line.endpoint());
    Future<?> unused =
        extra
            .submit(
                PATIENCE_MILLIS,
                open -> {
                  if (reign.incarnation().equals(open.incarnation())
                      && Heartbeats.isOpen(open, 0)) {
                    Heartbeats.beat(open, reign.term(), slot);
                  }
                  return slot;
                })
            .whenComplete(
                (done, error) -> {
                  nudges.remove(slot);
                  extra.close();
                });
  }

  void round() throws InterruptedException {
    if (reign() == null) {
      standBy();
      return;
    }
    try {
      line.run(PATIENCE_MILLIS, this::beatForAWhile);
    } catch (SQLException error) {
      if (Errors.isFromServer(error)) {
        Thread.sleep(INTERVAL_MILLIS);
        return;
      }
      server.failed(error);
      Thread.sleep(server.ending() == null ? INTERVAL_MILLIS / 10 : BACK_OFF_MILLIS);
    }
  }

  /** Keeps the connection open, so that a promotion pays for no login. */
  private void standBy() throws InterruptedException {
    boolean connected = ping();
    while (reign() == null) {
      boolean woken = recordChanged.await(connected ? IDLE_MILLIS : BACK_OFF_MILLIS);
      if (!woken || reign() != null) {
        connected = ping();
      }
    }
  }

  /** The connection may have died with an earlier run, which says nothing of the present one. */
  private boolean ping() throws InterruptedException {
    try {
      line.run(IDLE_MILLIS, Session::ping);
      return true;
    } catch (SQLException noNews) {
      return false;
    }
  }

  /** Several in one call, since handing each to the worker costs as much as writing it. */
  private void beatForAWhile(Session open) throws SQLException {
    session = open.id();
    for (int i = 0; i < BEATS_PER_CALL && !closed && reign() != null; i++) {
      beat(open);
    }
  }

  private void beat(Session open) throws SQLException {
    boolean writable = Heartbeats.isOpen(open, INTERVAL_MILLIS);
    Reign reign = reign();
    if (writable && reign != null && reign.incarnation().equals(open.incarnation())) {
      writingSince = Threads.uptime();
      try {
        Heartbeats.beat(open, reign.term());
      } finally {
        writingSince = null;
      }
    }
  }

  private @Nullable Reign reign() {
    ClusterRecord record = mirror.view().record();
    return record != null && record.primary().equals(self) ? record.reign() : null;
  }

  @Override
  public void close() {
    closed = true;
    line.close();
  }
}
