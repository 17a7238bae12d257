package dev.baton.agent;

import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Line;
import java.sql.SQLException;
import java.util.Set;

/** Tells why the primary's heartbeat does not commit: too few ackers, a lock, or a fault. */
final class CommitWatch {
  private static final long NOTICE_MILLIS = 500;
  private static final long READ_MILLIS = 2_000;

  private final Heartbeat heartbeat;
  private final LocalServer server;
  private final Line line;
  private String committed = "";
  private long logBytes;
  private Set<Long> nudged = Set.of();
  private volatile long acksFlowedAt = Threads.uptime();
  private volatile long explainedAt = acksFlowedAt;
  private volatile long lookedAt = acksFlowedAt;

  CommitWatch(Heartbeat heartbeat, LocalServer server, Line line) {
    this.heartbeat = heartbeat;
    this.server = server;
    this.line = line;
  }

  void look() throws InterruptedException {
    long now = Threads.uptime();
    boolean progress = heartbeat.overdue() < NOTICE_MILLIS;
    boolean awaitsAcks = false;
    boolean explained = progress;
    if (!progress) {
      try {
        Heartbeats.Holdup holdup =
            line.call(READ_MILLIS, session -> Heartbeats.holdup(session, heartbeat.session()));
        Mysqld process = server.mysqld();
        long bytes = process == null ? -1 : process.logBytes();
        progress = !holdup.progress().equals(committed);
        awaitsAcks = holdup.awaitsAcks();
        explained = progress || awaitsAcks || holdup.locked() || bytes != logBytes;
        if (awaitsAcks
            && !progress
            && !holdup.feeds().isEmpty()
            && !holdup.feeds().equals(nudged)) {
          nudged = holdup.feeds();
          heartbeat.nudge();
        }
        committed = holdup.progress();
        logBytes = bytes;
      } catch (SQLException silent) {
        // A server that does not answer is for the other hosts to judge.
        explained = true;
      }
    }
    nudged = progress ? Set.of() : nudged;
    acksFlowedAt = awaitsAcks && !progress ? acksFlowedAt : now;
    explainedAt = explained ? now : explainedAt;
    lookedAt = now;
  }

  /** How long commits have waited for acknowledgements with none completing. */
  long ackless() {
    return lookedAt - acksFlowedAt;
  }

  /** How long no commit has completed for no reason that time will mend. */
  long stuck() {
    return lookedAt - explainedAt;
  }
}
