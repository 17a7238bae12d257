package dev.baton.agent.salvage;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.mysql.EventScheduler;
import dev.baton.agent.mysql.Rewinds;
import dev.baton.agent.mysql.RowApplier;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.mysql.Tables;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.GtidSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a rewind: save, undo, cut the history. The receipt marks the first step as done, a
 * row in the server the second, and the receipt again the third, so any attempt can follow any
 * crash. A refusal is given only while nothing has changed.
 */
public final class Undo {
  private final Session session;
  private final Salvages salvages;
  private final Rewind order;
  private final Tail tail;
  private final String id;

  public Undo(Session session, Salvages salvages, Rewind order) {
    this.session = session;
    this.salvages = salvages;
    this.order = order;
    this.tail = order.tail();
    this.id = order.salvage();
  }

  /** Null once the server is rewound, or else why it will not be. What it throws may pass. */
  public @Nullable String run() throws SQLException {
    Snapshot server = Rewinds.begin(session);
    restoreScheduler();
    Receipt receipt = salvages.receipt(id);
    if (receipt != null && receipt.rewound()) {
      salvages.keep(receipt);
      return null;
    }
    boolean undone = Rewinds.isUndone(session, id);
    if (!server.uuid().equals(order.uuid()) || (!undone && !isAsJudged(server, receipt))) {
      return "it has changed since it was judged";
    }
    if (!undone) {
      if (receipt == null) {
        OwnLogs logs = new OwnLogs(session);
        if (logs.areEncrypted()) {
          return "its binary logs are encrypted, so nothing could be saved";
        }
        receipt = logs.save(salvages, id, tail, order.seen());
      }
      String refusal = order.veto() != null ? order.veto() : undo(server, receipt);
      if (refusal != null) {
        salvages.keep(receipt.ended(refusal));
        return refusal + "; see 'baton salvage show " + id + "'";
      }
    }
    Rewinds.dropRelayLog(session);
    if (receipt == null || receipt.executed() > 0) {
      cutHistory(receipt);
    }
    if (receipt != null) {
      salvages.keep(receipt.ended(null));
    }
    return null;
  }

  private boolean isAsJudged(Snapshot server, @Nullable Receipt receipt) throws SQLException {
    if (tail.from() == null) {
      return server.executed().equals(tail.executed());
    }
    return receipt == null || new OwnLogs(session).count(tail) == receipt.executed();
  }

  /** Null if it has undone all that the server had executed of the tail. */
  private @Nullable String undo(Snapshot server, Receipt receipt) throws SQLException {
    if (receipt.gap() != null || receipt.executed() == 0) {
      return receipt.gap();
    }
    if (receipt.seen() != null) {
      return "a client may have seen them succeed: " + receipt.seen();
    }
    Path log = salvages.log(id);
    Digests.verify(log, receipt);
    Tables tables = new Tables(session);
    RowApplier applier = new RowApplier(session);
    try (BinlogReader reader = BinlogReader.of(log);
        Pile inverses = new Pile(log.resolveSibling("."))) {
      for (long i = 0; i < receipt.executed(); i++) {
        Transaction transaction = Objects.requireNonNull(reader.next());
        String obstacle = Obstacles.of(transaction, tables, applier.largest(), true);
        if (obstacle != null) {
          return transaction + " " + obstacle;
        }
        if (mayHaveLostWrites(server, transaction.timestamp())) {
          return "its rows and its log may disagree, as its settings do not survive such a restart";
        }
        if (i == 0) {
          applier.describe(transaction.format());
        }
        transaction.forEachRowEvent(rows -> inverses.push(applier.encode(rows.inverse())));
      }
      return apply(applier, inverses);
    }
  }

  private @Nullable String apply(RowApplier applier, Pile inverses) throws SQLException {
    try {
      if (EventScheduler.hasLiveEvents(session)) {
        Files.write(schedulerNote(), new byte[0]);
        EventScheduler.set(session, false);
      }
      Rewinds.undo(session, applier, id, same -> inverses.drain(applier::apply));
      return null;
    } catch (SQLException error) {
      if (!RowApplier.isConflict(error)) {
        throw error;
      }
      return "its rows are not as its log says (error " + error.getErrorCode() + ")";
    } catch (IOException error) {
      throw salvages.unusable(error);
    } finally {
      restoreScheduler();
    }
  }

  private Path schedulerNote() {
    return salvages.file(id, ".scheduler");
  }

  private void restoreScheduler() throws SQLException {
    if (Files.exists(schedulerNote())) {
      EventScheduler.set(session, true);
      try {
        Files.delete(schedulerNote());
      } catch (IOException error) {
        throw salvages.unusable(error);
      }
    }
  }

  /** Recovery then cannot bring the log and the tables back into step. */
  private static boolean mayHaveLostWrites(Snapshot server, Instant written) {
    if (server.durability() == Durability.NOTHING) {
      return server.incarnation().startedAt() >= written.getEpochSecond();
    }
    return server.durability() == Durability.MYSQLD_CRASH && !hostStart().isBefore(written);
  }

  private static Instant hostStart() {
    try {
      String uptime = Files.readString(Path.of("/proc/uptime"));
      return Instant.now().minusSeconds(Long.parseLong(uptime.substring(0, uptime.indexOf('.'))));
    } catch (IOException unknown) {
      return Instant.now();
    }
  }

  /** A privileged write that slipped in beside the undo would be in the tables and in no log. */
  private void cutHistory(@Nullable Receipt receipt) throws SQLException {
    boolean untouched;
    if (tail.from() == null) {
      GtidSet executed = Snapshots.read(session, false).executed();
      if (executed.equals(tail.kept())) {
        return;
      }
      untouched = tail.executed().contains(executed);
    } else {
      OwnLogs logs = new OwnLogs(session);
      untouched = logs.areBlank() || (receipt != null && logs.count(tail) == receipt.executed());
    }
    if (!untouched) {
      throw Failure.failed("somebody wrote to it halfway; restore it with 'baton node rebuild'");
    }
    Rewinds.cutHistory(session, tail.from() == null ? tail.kept() : null);
  }
}
