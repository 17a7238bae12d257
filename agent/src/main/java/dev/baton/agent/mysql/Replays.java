package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Spelling;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Runs a replica's applier toward an end position, stepping over one transaction when told to. */
final class Replays {
  private static final long SLICE_MILLIS = 250;
  private static final long STEP_MILLIS = 5_000;

  private Replays() {}

  static void stopSkipping(Session session) throws SQLException {
    session.execute(
        "STOP REPLICA SQL_THREAD FOR CHANNEL ''; SET GLOBAL replica_exec_mode = STRICT, GLOBAL sql_replica_skip_counter = 0");
  }

  /** Null unless the applier has stopped on an error. */
  static @Nullable Finding run(Session session, Command.Replay order, boolean lenient)
      throws SQLException {
    if (lenient) {
      stopSkipping(session);
    }
    Finding.Conflict skip = order.skip();
    if (skip != null && status(session).applied().equals(skip.at())) {
      Channel after;
      try {
        session.execute(
            order.how() == Repoint.Skip.SKIP_ERRORS
                ? "SET GLOBAL replica_exec_mode = IDEMPOTENT"
                : "SET GLOBAL sql_replica_skip_counter = 1");
        after = applyUntil(session, skip.end(), STEP_MILLIS);
      } finally {
        stopSkipping(session);
      }
      if (after.applierFault() != null) {
        return new Finding.Conflict(
            skip.at(), skip.end(), after.applierFault().number(), skip.tables(), true);
      }
    }
    Channel channel = applyUntil(session, order.until(), SLICE_MILLIS);
    return channel.applierFailed() ? conflict(session, order, channel.applied()) : null;
  }

  /** A worker's error also stops earlier transactions, so the next one is tried by itself. */
  private static @Nullable Finding conflict(
      Session session, Command.Replay order, BinlogPosition at) throws SQLException {
    Transaction next;
    try (BinlogReader reader = Dump.of(session.endpoint().at(order.source()), at)) {
      next = reader.next();
    } catch (Failure unreadable) {
      throw new SQLException(unreadable.getMessage());
    }
    if (next == null) {
      throw new SQLException("its source's log has no transaction at " + at);
    }
    Channel channel = applyUntil(session, next.end(), STEP_MILLIS);
    Channel.Fault fault = channel.applierFault();
    return fault == null || channel.applying()
        ? null
        : new Finding.Conflict(
            channel.applied(),
            next.end(),
            fault.number(),
            next.tables().isEmpty() ? "a statement" : Spelling.list(next.tables()),
            false);
  }

  /** Gives the channel once the applier has stopped, or the time is up. */
  private static Channel applyUntil(Session session, BinlogPosition end, long millis)
      throws SQLException {
    if (!status(session).applying()) {
      session.execute(
          "START REPLICA SQL_THREAD UNTIL SOURCE_LOG_FILE = ?, SOURCE_LOG_POS = ? FOR CHANNEL ''",
          end.file(),
          end.offset());
    }
    long began = Threads.uptime();
    Channel channel = status(session);
    for (; channel.applying() && Threads.uptime() - began < millis; channel = status(session)) {
      session.execute("DO SLEEP(0.002)");
    }
    return channel;
  }

  private static Channel status(Session session) throws SQLException {
    return Channels.parse(session.row(Channels.STATUS));
  }
}
