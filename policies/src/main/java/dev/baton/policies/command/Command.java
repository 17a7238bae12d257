package dev.baton.policies.command;

import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One repeatable change to one server, made on the leader's locked connection and never logged. */
public sealed interface Command {

  /** Stops the receiver and switches acknowledging off. The relay log stays. */
  record StopReceiver() implements Command {}

  record StartApplier() implements Command {}

  /** {@code interrupt} rolls back what it is in the middle of, and leaves it with an error. */
  record StopApplier(boolean interrupt) implements Command {
    public StopApplier() {
      this(false);
    }
  }

  /**
   * Restarts the receiver toward a source, under the node's own login.
   *
   * @param dropRelayLog stops the applier and starts the channel afresh, and is refused if the
   *     relay log has grown since the last snapshot. Otherwise the relay log is kept, and the
   *     command is refused if it would have to change a channel whose applier is down.
   * @param tls the options for a channel that does not exist yet
   * @param at where to start afresh in the source's log; null by GTID
   */
  record Follow(
      Member source,
      boolean acks,
      boolean dropRelayLog,
      Map<String, String> tls,
      @Nullable BinlogPosition at)
      implements Command {
    public Follow(Member source, boolean acks, boolean dropRelayLog, Map<String, String> tls) {
      this(source, acks, dropRelayLog, tls, null);
    }
  }

  /** Stops the applier, and finds where the server's own log ends in the log of a source. */
  record Locate(Member source, long term, Trail own, Trail theirs, Positions.@Nullable Cut cut)
      implements Command {}

  /**
   * Reads what a replay would cover, and changes nothing. {@code beatAt} is the replica's, and with
   * no {@code end} it reads to that of the log.
   */
  record Inspect(
      long id,
      Member source,
      Repoint repoint,
      @Nullable BinlogPosition end,
      long beatAt,
      Trail trail)
      implements Command {}

  /** Runs the applier toward a position, first stepping over {@code skip} if it stands there. */
  record Replay(
      Member source, BinlogPosition until, Finding.@Nullable Conflict skip, Repoint.Skip how)
      implements Command {}

  /** Stops the applier, and makes it strict again. */
  record StopSkipping() implements Command {}

  /** Ends a rescue's session, and restores {@code super_read_only}. */
  record Reclaim() implements Command {}

  /**
   * Drops a primary's relay log and position, which would mislead once that source's log is reset.
   */
  record ForgetPosition() implements Command {}

  /**
   * Waits until these are executed. When time runs out the rest of the order is left undone.
   *
   * @param position the same in the source's log; null by GTID
   */
  record Drain(GtidSet gtids, long millis, @Nullable BinlogPosition position) implements Command {
    public Drain(GtidSet gtids, long millis) {
      this(gtids, millis, null);
    }
  }

  /** Starts a new binary log, if the current one is longer than this. */
  record RotateLog(long beyondBytes) implements Command {}

  /** Stops syncing each commit to disk. */
  record Relax() implements Command {}

  /** Syncs each commit again, and all the earlier ones now. */
  record Sync() implements Command {}

  /** Sets lossless semi-sync with this wait count; 0 switches the source side off. */
  record SetSemiSync(int waitCount) implements Command {}

  /**
   * Sets {@code super_read_only}, letting running writes finish. {@code XA COMMIT} passes read-only
   * mode, so where XA is in use it also takes the server offline and closes the sessions.
   */
  record MakeReadOnly(long millis) implements Command {}

  /**
   * Takes the server offline, closes every session behind a pending {@code super_read_only}, and
   * only then switches semi-sync off. In any other order a waiting commit would be told OK.
   */
  record Fence() implements Command {}

  /** Lifts {@code offline_mode} only. */
  record GoOnline() implements Command {}

  /** Lifts {@code offline_mode} and read-only mode. */
  record Open() implements Command {}

  /** Creates or unlocks replicas' logins on this server alone. */
  record LetIn(Set<NodeName> nodes) implements Command {}

  /** Locks a replica's login on this server alone, and ends its sessions. */
  record ShutOut(NodeName node) implements Command {}
}
