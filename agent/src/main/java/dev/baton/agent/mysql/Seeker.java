package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds heartbeats in a server's binary log, reading no more of it than it must. */
final class Seeker {
  /** Heartbeats are in order of time, but for the clocks of two primaries. */
  private static final long SKEW_SECONDS = 5;

  /** A reader just past a heartbeat, with the commit times of what has overtaken that. */
  record Found(BinlogReader reader, Transaction heartbeat, List<Long> overtakers) {
    Positions.Cut cut(Heartbeats.Marker marker) {
      return new Positions.Cut(marker.mark(), 0, overtakers.stream().mapToLong(at -> at).sum());
    }
  }

  private final Endpoint endpoint;
  private final List<BinlogPosition> starts;
  private final Session session;
  private final Deque<Long> overtakers = new ArrayDeque<>();
  private boolean filesListed;
  private long firstLoggedAt;
  private long transactionsRead;

  /** {@code beatAt} is the time of what will be looked for. */
  Seeker(Session session, Trail trail, long beatAt) {
    this.session = session;
    this.endpoint = session.endpoint();
    this.starts = new ArrayList<>(trail.before(beatAt));
  }

  /** The waypoints first, then each file from the newest back; null after the last. */
  private @Nullable BinlogPosition nextStart() throws SQLException {
    return hasNextStart() ? starts.remove(0) : null;
  }

  private boolean hasNextStart() throws SQLException {
    if (starts.isEmpty() && !filesListed) {
      filesListed = true;
      session
          .rows("SHOW BINARY LOGS")
          .forEach(
              log ->
                  starts.add(
                      0, new BinlogPosition(log.text("Log_name"), BinlogPosition.FIRST_EVENT)));
    }
    return !starts.isEmpty();
  }

  /** Null if the log does not hold it. */
  @Nullable Found find(Heartbeats.Marker marker) throws SQLException {
    long second = marker.writtenAt() / 1_000_000;
    boolean passedEarlier = false;
    for (BinlogPosition start = nextStart(); start != null && !passedEarlier; start = nextStart()) {
      BinlogReader reader = Dump.of(endpoint, start);
      overtakers.clear();
      transactionsRead = 0;
      try {
        for (Transaction beat = nextBeat(reader);
            beat != null && secondOf(beat) <= second + SKEW_SECONDS;
            beat = nextBeat(reader)) {
          if (secondOf(beat) == second && Heartbeats.carries(beat, marker)) {
            long committed = beat.originalCommitMicros();
            if (mayHaveMissedOvertakers(committed) && hasNextStart()) {
              passedEarlier = false;
              break;
            }
            return new Found(
                reader, beat, overtakers.stream().filter(at -> at > committed).toList());
          }
          passedEarlier |= secondOf(beat) < second - SKEW_SECONDS;
        }
      } catch (Failure unreadable) {
        forgive(reader, unreadable);
      } catch (SQLException unlisted) {
        reader.close();
        throw unlisted;
      }
      reader.close();
    }
    return null;
  }

  /**
   * What overtakes a heartbeat is logged shortly before it, and after the heartbeat's first commit.
   * Unseen, a MyISAM write that a rotation has parted from the heartbeat would be made twice.
   */
  private boolean mayHaveMissedOvertakers(long committed) {
    return committed != 0 && firstLoggedAt > committed && transactionsRead <= Stretch.WINDOW;
  }

  /** The start of the last heartbeat written before that second; null if the log has none. */
  @Nullable BinlogPosition lastBefore(long second) throws SQLException {
    BinlogPosition last = null;
    for (BinlogPosition start = nextStart();
        start != null && last == null;
        start = last == null ? nextStart() : null) {
      try (BinlogReader reader = Dump.of(endpoint, start)) {
        try {
          for (Transaction beat = nextBeat(reader);
              beat != null && secondOf(beat) < second;
              beat = nextBeat(reader)) {
            last = beat.start();
          }
        } catch (Failure unreadable) {
          forgive(reader, unreadable);
        }
      }
    }
    return last;
  }

  /** A waypoint may be in a log that has since been purged or reset. */
  private void forgive(BinlogReader reader, Failure unreadable) {
    if (filesListed) {
      reader.close();
      throw unreadable;
    }
  }

  private @Nullable Transaction nextBeat(BinlogReader reader) {
    for (Transaction next = reader.next(); next != null; next = reader.next()) {
      if (transactionsRead++ == 0) {
        firstLoggedAt = next.immediateCommitMicros();
      }
      if (Heartbeats.isHeartbeat(next)) {
        return next;
      }
      if (Stretch.canOvertake(next)
          && overtakers.add(next.originalCommitMicros())
          && overtakers.size() > Stretch.WINDOW) {
        overtakers.remove();
      }
    }
    return null;
  }

  private static long secondOf(Transaction transaction) {
    return transaction.timestamp().getEpochSecond();
  }
}
