package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.mysql.Checksums;
import dev.baton.agent.mysql.Checksums.Chunk;
import dev.baton.agent.mysql.Checksums.Sum;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Table;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the primary and one replica side by side.
 *
 * <p>Two plain reads see different moments, so they can show that a chunk is equal but not that it
 * differs. For that, writers are kept off the table until the replica has applied a heartbeat, and
 * both servers take a snapshot. The two then hold the same history of that table.
 */
final class TablePair implements AutoCloseable {
  private static final long READ_MILLIS = 10_000;

  /** A table with no index is a single chunk. */
  private static final long SCAN_MILLIS = 86_400_000;

  private static final long CATCH_UP_MILLIS = 60_000;
  private static final long LONGEST_LOCK_MILLIS = 1_000;

  /** A snapshot holds back purging and DDL. */
  private static final long LONGEST_SNAPSHOT_MILLIS = 5_000;

  private static final int SHARED_LOCKS = 2;
  private static final int MOST_LOCKS = 8;

  /** What each server holds of a chunk. */
  record Sums(Sum primary, Sum replica) {
    boolean agree() {
      return primary.equals(replica);
    }
  }

  final Remote primary;
  final Remote replica;
  private final Remote locks;
  private final long term;
  private final boolean mayReorder;
  private @Nullable Long alignedAt;
  private boolean starved;

  TablePair(Endpoint primary, Endpoint replica, long term) {
    this.primary = new Remote(primary);
    this.replica = new Remote(replica);
    this.locks = new Remote(primary);
    this.term = term;
    this.mayReorder = this.replica.call(READ_MILLIS, Checksums::mayReorder);
  }

  Chunk next(Table table, List<String> after, long rows) {
    return primary.call(SCAN_MILLIS, session -> Checksums.next(session, table, after, rows));
  }

  /** If these do not agree, the chunk really differs. */
  Sums compare(Chunk chunk) {
    Sums sums = read(primary, chunk);
    if (!sums.agree() && alignedAt == null) {
      sums = align(chunk);
    }
    if (alignedAt != null
        && (chunk.isLast() || Threads.uptime() - alignedAt > LONGEST_SNAPSHOT_MILLIS)) {
      alignedAt = null;
      primary.run(READ_MILLIS, Checksums::endSnapshot);
      replica.run(READ_MILLIS, Checksums::endSnapshot);
    }
    starved &= !chunk.isLast();
    return sums;
  }

  private Sums read(Remote source, Chunk chunk) {
    Supplier<Sum> theirs = replica.start(SCAN_MILLIS, session -> Checksums.of(session, chunk));
    return new Sums(
        source.call(SCAN_MILLIS, session -> Checksums.of(session, chunk)), theirs.get());
  }

  private Sums align(Chunk chunk) {
    Table table = chunk.table();
    for (int attempt = 0; attempt < MOST_LOCKS; attempt++) {
      catchUp();
      starved |= attempt >= SHARED_LOCKS;
      if (!locks.call(READ_MILLIS, session -> Checksums.lock(session, table, starved))) {
        continue;
      }
      boolean inStep = appliesHeartbeat(LONGEST_LOCK_MILLIS);
      // With no snapshot to take, the lock has to last for the reading.
      Sums underLock = inStep && !table.transactional() ? read(locks, chunk) : null;
      if (inStep && table.transactional()) {
        primary.run(READ_MILLIS, Checksums::beginSnapshot);
        replica.run(READ_MILLIS, Checksums::beginSnapshot);
        alignedAt = Threads.uptime();
      }
      locks.run(READ_MILLIS, Checksums::unlock);
      if (inStep) {
        return underLock != null ? underLock : read(primary, chunk);
      }
    }
    throw Failure.failed(
        "cannot compare "
            + table
            + ": a long transaction holds it, or "
            + replica.name()
            + " lags by over a second; try again later");
  }

  /** Returns once the replica is close behind, so that no writer waits out its lag. */
  void catchUp() {
    if (!Polling.until(
        CATCH_UP_MILLIS, 0, () -> appliesHeartbeat(LONGEST_LOCK_MILLIS / 2), done -> done)) {
      throw Failure.failed(
          replica.name() + " lags too much to be compared; 'baton status' says why");
    }
  }

  /** Whether the replica applies, within this time, all that the primary has committed so far. */
  private boolean appliesHeartbeat(long millis) {
    long deadline = Threads.uptime() + millis;
    long written =
        primary.call(
            READ_MILLIS,
            session -> {
              if (!Heartbeats.isOpen(session, 0)) {
                throw new SQLException("it no longer takes writes; try again");
              }
              Heartbeats.beat(session, term);
              return Heartbeats.latest(session).writtenAt();
            });
    if (!holdsBy(
        deadline, () -> replica.call(READ_MILLIS, Heartbeats::latest).writtenAt() >= written)) {
      return false;
    }
    if (!mayReorder) {
      return true;
    }
    BinlogPosition received = replica.call(READ_MILLIS, Checksums::channel).read();
    return holdsBy(
        deadline + millis,
        () -> replica.call(READ_MILLIS, Checksums::channel).applied().reaches(received));
  }

  private static boolean holdsBy(long deadline, Supplier<Boolean> condition) {
    return Polling.until(deadline - Threads.uptime(), 2, condition, holds -> holds);
  }

  @Override
  public void close() {
    locks.close();
    primary.close();
    replica.close();
  }
}
