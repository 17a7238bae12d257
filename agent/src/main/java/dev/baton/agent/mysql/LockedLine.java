package dev.baton.agent.mysql;

import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Snapshot;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The leader's hold on one server: the one connection that owns the named lock there.
 *
 * <p>Taking the lock ends the session that held it, so no command of an earlier leader or an
 * earlier connection can land after this one's first snapshot.
 */
public final class LockedLine implements AutoCloseable {
  private static final long READ_MILLIS = 2_000;
  private static final long CONNECT_MILLIS = 4_000;
  private static final long CHANGE_MILLIS = 8_000;
  private static final long SEARCH_MILLIS = 120_000;

  private final Line line;
  private volatile @Nullable Session known;
  private @Nullable Snapshot last;
  private @Nullable Finding finding;

  /** {@code proveEpoch} throws unless this leadership is still the latest. */
  public LockedLine(Endpoint endpoint, Runnable proveEpoch) {
    this.line =
        new Line(
            "command-" + endpoint.member().name(), endpoint, session -> lock(session, proveEpoch));
  }

  private static void lock(Session session, Runnable proveEpoch) throws SQLException {
    // The first proof spares a later leader's session; the second is the one that fences.
    proveEpoch.run();
    Fencing.kill(session, "ID = IS_USED_LOCK(?)", "baton.leader");
    if (!session
        .row("SET sql_log_bin = 0; SELECT GET_LOCK('baton.leader', 3) AS got")
        .flag("got")) {
      throw new SQLException("an earlier command is still running there");
    }
    proveEpoch.run();
    Carrier.evict(session);
  }

  /** Never completes exceptionally. */
  public CompletableFuture<Answer> send(Order order) {
    Session expected = known;
    return line.submit(deadline(order, expected != null), session -> run(order, session, expected))
        .exceptionally(
            error -> {
              known = null;
              return Answer.unknown(Errors.explain(line.endpoint(), error));
            });
  }

  private static long deadline(Order order, boolean connected) {
    long millis = order.changes() ? CHANGE_MILLIS : connected ? READ_MILLIS : CONNECT_MILLIS;
    for (Command command : order.commands()) {
      if (command instanceof Command.MakeReadOnly readOnly) {
        return readOnly.millis();
      }
      if (command instanceof Command.Locate
          || command instanceof Command.Inspect
          || command instanceof Command.Replay) {
        return SEARCH_MILLIS;
      }
      if (command instanceof Command.Drain drain) {
        millis = drain.millis() + READ_MILLIS;
      }
    }
    return millis;
  }

  private Answer run(Order order, Session session, @Nullable Session expected) throws SQLException {
    // An order was decided on what the last connection saw; a new one may have met a restart.
    boolean sameConnection = session.equals(expected);
    finding = null;
    String refusal = order.changes() && !sameConnection ? "the connection was lost" : null;
    try {
      for (Command command : sameConnection ? order.commands() : List.<Command>of()) {
        if (!apply(session, command, Objects.requireNonNull(last))) {
          break;
        }
      }
    } catch (SQLException error) {
      if (session.isBroken()) {
        throw error;
      }
      refusal =
          error.getMessage()
              + (Errors.isFromServer(error) ? " (error " + error.getErrorCode() + ")" : "");
    }
    Snapshot snapshot = Snapshots.read(session, order.survey());

    last = snapshot;
    known = session;
    return new Answer(snapshot, refusal, finding);
  }

  /** False if the rest of the order must be left undone. */
  private boolean apply(Session session, Command command, Snapshot judged) throws SQLException {
    if (command instanceof Command.Drain drain) {
      return drain(session, drain);
    } else if (command instanceof Command.StopReceiver) {
      // If an operator has started it since it was read, the next decision must see that.
      Channels.silence(session, judged.receiver() != Channel.Receiver.STOPPED);
    } else if (command instanceof Command.StartApplier) {
      session.execute("START REPLICA SQL_THREAD FOR CHANNEL ''");
    } else if (command instanceof Command.StopApplier stop) {
      if (stop.interrupt()) {
        Appliers.interrupt(session);
      }
      Appliers.stop(session);
    } else if (command instanceof Command.Follow follow) {
      Channels.follow(
          session, follow, Credentials.replicaPassword(line.endpoint(), follow.source()), judged);
    } else if (command instanceof Command.Locate locate) {
      Appliers.stop(session);
      finding = Locator.locate(session, locate);
    } else if (command instanceof Command.Inspect inspect) {
      finding = Overlaps.inspect(session, inspect);
    } else if (command instanceof Command.Replay replay) {
      finding = Replays.run(session, replay, Objects.requireNonNull(judged.log()).lenient());
    } else if (command instanceof Command.StopSkipping) {
      Replays.stopSkipping(session);
    } else if (command instanceof Command.Reclaim) {
      Carrier.evict(session);
      session.execute("SET GLOBAL super_read_only = ON");
    } else if (command instanceof Command.ForgetPosition) {
      Channels.reset(session);
    } else if (command instanceof Command.RotateLog rotate) {
      Syncing.rotate(session, rotate.beyondBytes());
    } else if (command instanceof Command.Relax) {
      Syncing.relax(session);
    } else if (command instanceof Command.Sync) {
      Syncing.restore(session, judged.writable());
      finding = new Finding.Synced();
    } else if (command instanceof Command.SetSemiSync semiSync) {
      SemiSyncSource.set(session, semiSync.waitCount());
    } else if (command instanceof Command.MakeReadOnly readOnly) {
      Fencing.makeReadOnly(session, readOnly.millis());
    } else if (command instanceof Command.Fence) {
      Fencing.fence(session);
    } else if (command instanceof Command.GoOnline) {
      session.execute("SET GLOBAL offline_mode = OFF");
    } else if (command instanceof Command.Open) {
      if (judged.offline()) {
        Fencing.withdrawAll(session);
      }
      // Offline goes last: read-only alone would pass for an operator's doing.
      session.execute("SET GLOBAL read_only = OFF, GLOBAL offline_mode = OFF");
    } else if (command instanceof Command.LetIn letIn) {
      Logins.letIn(session, letIn.nodes());
    } else if (command instanceof Command.ShutOut shutOut) {
      Logins.shutOut(session, shutOut.node());
    } else {
      throw new IllegalArgumentException("no SQL for " + command);
    }
    return true;
  }

  static boolean drain(Session session, Command.Drain drain) throws SQLException {
    if (drain.position() != null) {
      return Progress.await(session, drain.position(), drain.millis());
    }
    // A time-out of zero would mean for ever.
    BigDecimal seconds = BigDecimal.valueOf(Math.max(1, drain.millis()), 3);
    return !session
        .row("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?) AS late", drain.gtids().toString(), seconds)
        .flag("late");
  }

  @Override
  public void close() {
    line.close();
  }
}
