package dev.baton.agent.mysql;

import dev.baton.agent.Threads;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.value.BinlogPosition;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How far a replica has come in its source's log, where there are no GTIDs to tell. */
final class Progress {
  /**
   * The status shows a parallel applier only at checkpoints, 300 ms apart. Each worker's own
   * position commits with its rows, and in source order the furthest is the applier's.
   */
  static final String WORKERS =
      "SELECT Master_log_name AS file, Master_log_pos AS pos FROM mysql.slave_worker_info"
          + " WHERE Channel_name = '' AND (@@replica_preserve_commit_order OR @@replica_parallel_workers = 1)";

  private Progress() {}

  /** The channel, with an applied position before which no complete transaction is left. */
  static Channel of(Session session, Row status, List<Row> workers) throws SQLException {
    Channel channel = Channels.parse(status);
    BinlogPosition applied = channel.applied();
    // 5.7 keeps no order for DDL.
    if (!session.dialect().version().is57() || (!channel.applying() && !channel.applierFailed())) {
      for (BinlogPosition done : positions(workers)) {
        applied = done.reaches(applied) && channel.read().reaches(done) ? done : applied;
      }
    }
    // Nothing completes a transaction whose source is gone.
    boolean finished =
        channel.receiver() != Channel.Receiver.RUNNING
            && !channel.read().file().isEmpty()
            && !applied.reaches(channel.read())
            && !RelayTail.holdsTransaction(session, status);
    return channel.with(channel.received(), finished ? channel.read() : applied);
  }

  static List<BinlogPosition> positions(List<Row> workers) {
    return workers.stream()
        .map(row -> new BinlogPosition(row.text("file"), row.number("pos")))
        .toList();
  }

  static @Nullable Channel read(Session session) throws SQLException {
    List<List<Row>> results = session.batch(Channels.STATUS + "; " + WORKERS);
    return results.get(0).isEmpty() ? null : of(session, results.get(0).get(0), results.get(1));
  }

  /** The server's own wait ends only at a checkpoint, so it serves as the pause between looks. */
  static boolean await(Session session, BinlogPosition goal, long millis) throws SQLException {
    long began = Threads.uptime();
    for (Channel channel = read(session);
        channel != null && !channel.applied().reaches(goal);
        channel = read(session)) {
      long waited = Threads.uptime() - began;
      if (waited >= millis) {
        return false;
      }
      BigDecimal seconds = BigDecimal.valueOf(1 + waited / 8, 3);
      session.execute(
          "DO IFNULL(SOURCE_POS_WAIT(?, ?, ?, ''), SLEEP(?))",
          goal.file(),
          goal.offset(),
          seconds,
          seconds);
    }
    return true;
  }

  static BinlogPosition logEnd(Session session) throws SQLException {
    Row row = session.row(session.dialect().version().binlogStatus());
    return new BinlogPosition(row.text("File"), row.number("Position"));
  }

  /** A rotation holds the log's lock for as long as a commit waits for its acknowledgement. */
  static boolean mayBeLocked(Session session) throws SQLException {
    return !session
        .rows(
            "SELECT 1 FROM information_schema.PROCESSLIST WHERE TIME >= 2 AND STATE LIKE 'Waiting for semi-sync ACK%' LIMIT 1")
        .isEmpty();
  }
}
