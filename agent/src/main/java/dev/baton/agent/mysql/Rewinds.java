package dev.baton.agent.mysql;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps of a rewind on the agent's own server. None is logged, and each can be repeated. */
public final class Rewinds {
  private Rewinds() {}

  /** Ends whatever an earlier attempt has left running, and gives the server as it then is. */
  public static Snapshot begin(Session session) throws SQLException {
    Fencing.kill(session, "ID = IS_USED_LOCK(?)", "baton.rewind");
    if (!session
        .row(
            "SET sql_log_bin = 0, lock_wait_timeout = 5; SELECT GET_LOCK('baton.rewind', 5) AS got")
        .flag("got")) {
      throw new SQLException("an earlier attempt is still being rolled back");
    }
    Snapshot snapshot = Snapshots.read(session, false);
    if (snapshot.writable()
        || !snapshot.offline()
        || snapshot.applying()
        || snapshot.receiver() != Channel.Receiver.STOPPED) {
      throw new SQLException("the leader has yet to close it");
    }
    session.execute("SET GLOBAL super_read_only = ON");
    if (session.row("SELECT @@global.transaction_read_only AS guarded").flag("guarded")) {
      unguard(session);
    }
    return snapshot;
  }

  /** The index of the default channel's relay logs; null if it has no channel. */
  public static @Nullable Path relayIndex(Session session) throws SQLException {
    return session.rows(Channels.STATUS).isEmpty()
        ? null
        : Path.of(session.row("SELECT @@relay_log_index AS path").text("path"));
  }

  /**
   * A stopped applier's last checkpoint, in its relay log and in its source's log.
   *
   * @param workers where each has committed last: further on, if the coordinator was killed
   */
  public record ApplierPlace(
      BinlogPosition relay, BinlogPosition source, List<BinlogPosition> workers) {}

  /** Null with no channel. */
  public static @Nullable ApplierPlace applierPlace(Session session) throws SQLException {
    List<Row> rows = session.rows(Channels.STATUS);
    if (rows.isEmpty()) {
      return null;
    }
    Row status = rows.get(0);
    return new ApplierPlace(
        Channels.relayPlace(status),
        Channels.parse(status).applied(),
        Progress.positions(session.rows(Progress.WORKERS)));
  }

  public static boolean isUndone(Session session, String salvage) throws SQLException {
    return !session.rows("SELECT 1 FROM baton.rewound WHERE salvage = ?", salvage).isEmpty();
  }

  /**
   * One transaction holds the undo and the note that it is done, so no crash can part them. {@code
   * read_only} and {@code offline_mode} stay on.
   */
  public static void undo(Session session, RowApplier applier, String salvage, Line.Task rows)
      throws SQLException {
    // A privileged client passes both, and would be told OK. Closed, it comes back read-only.
    session.execute("SET GLOBAL transaction_read_only = ON");
    try {
      Fencing.closeAndAwaitSessions(session);
      Logins.unlogged(
          session,
          lifted ->
              applier.atomically(
                  same -> {
                    rows.on(same);
                    same.execute("REPLACE INTO baton.rewound (id, salvage) VALUES (1, ?)", salvage);
                  }));
    } finally {
      unguard(session);
    }
  }

  private static void unguard(Session session) throws SQLException {
    session.execute("SET GLOBAL transaction_read_only = OFF");
    // Else they would stay read-only, even on a later primary.
    Fencing.closeSessions(session);
  }

  /** Any change to a stopped channel drops its relay log. */
  public static void dropRelayLog(Session session) throws SQLException {
    if (!session.rows(Channels.STATUS).isEmpty()) {
      try {
        session.execute("CHANGE REPLICATION SOURCE TO SOURCE_CONNECT_RETRY = 1 FOR CHANNEL ''");
      } catch (SQLException error) {
        if (error.getErrorCode() != Errors.APPLIER_HAS_GAPS) {
          throw error;
        }
        Channels.reset(session);
      }
    }
  }

  /** Erases the binary logs, the only way to take GTIDs back. The undo is on disk before that. */
  public static void cutHistory(Session session, @Nullable GtidSet kept) throws SQLException {
    session.execute("FLUSH LOCAL ENGINE LOGS; " + session.dialect().version().resetBinlogs());
    if (kept != null) {
      session.execute("SET GLOBAL gtid_purged = ?; FLUSH LOCAL ENGINE LOGS", kept.toString());
    }
  }
}
