package dev.baton.agent.mysql;

import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.value.BinlogPosition;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A replica's log from a heartbeat on, which is ticked off against a source's.
 *
 * <p>Parallel appliers keep the order of commits, except for statements that change nothing, such
 * as CREATE TABLE IF NOT EXISTS, and for tables that cannot roll back. Those can overtake.
 */
final class Stretch {
  /** How far a transaction is looked for; more than a server has workers. */
  static final int WINDOW = 64;

  private static final long WINDOW_BYTES = 8 << 20;

  private final BinlogReader reader;
  private final List<Long> ownEarlier;
  private final List<Long> theirEarlier;
  private final List<Transaction> ahead = new ArrayList<>();
  private boolean ended;
  private @Nullable BinlogPosition furthestTicked;

  /** The lists hold the commit times of what has overtaken the heartbeat in each log. */
  Stretch(BinlogReader reader, List<Long> ownEarlier, List<Long> theirEarlier) {
    this.reader = reader;
    this.ownEarlier = new ArrayList<>(ownEarlier);
    this.ownEarlier.removeAll(theirEarlier);
    this.theirEarlier = new ArrayList<>(theirEarlier);
    this.theirEarlier.removeAll(ownEarlier);
  }

  /** Only the microsecond of its first commit can identify a transaction that is out of place. */
  static boolean canOvertake(Transaction transaction) {
    return transaction.originalCommitMicros() != 0
        && (transaction.kind() == Transaction.Kind.DDL
            || transaction.kind() == Transaction.Kind.NON_TRANSACTIONAL);
  }

  /** False unless the replica has the source's next transaction. */
  boolean tick(Transaction theirs) {
    if (strike(ownEarlier, theirs)) {
      return true;
    }
    long passed = 0;
    for (int i = 0; i < WINDOW && passed < WINDOW_BYTES; i++) {
      Transaction mine = peek(i);
      if (mine == null) {
        return false;
      }
      if ((i == 0 || theirs.originalCommitMicros() != 0) && isSame(mine, theirs)) {
        if (furthestTicked == null || mine.start().reaches(furthestTicked)) {
          furthestTicked = mine.start();
        }
        ahead.remove(i);
        return true;
      }
      if (!canOvertake(mine) && !canOvertake(theirs)) {
        return false;
      }
      passed += mine.size();
    }
    return false;
  }

  /** Takes the first transaction that is not ticked off; null if there is none. */
  @Nullable Transaction nextLeft() {
    return peek(0) == null ? null : ahead.remove(0);
  }

  /** Reads the rest. True if all from this one on is left, and comes from the same server. */
  boolean endsWithOnly(Transaction first) {
    for (Transaction next = nextLeft(); next != null; next = nextLeft()) {
      if (next.serverId() != first.serverId()) {
        return false;
      }
    }
    return furthestTicked == null || first.start().reaches(furthestTicked);
  }

  /** Whatever overtook the heartbeat in one log has been found in the other. */
  boolean isEvenBeforeHeartbeat() {
    return ownEarlier.isEmpty() && theirEarlier.isEmpty();
  }

  private @Nullable Transaction peek(int index) {
    while (ahead.size() <= index && !ended) {
      Transaction next = reader.next();
      if (next == null) {
        ended = true;
      } else if (strike(theirEarlier, next)) {
        furthestTicked = next.start();
      } else {
        ahead.add(next);
      }
    }
    return index < ahead.size() ? ahead.get(index) : null;
  }

  private static boolean strike(List<Long> earlier, Transaction transaction) {
    return canOvertake(transaction)
        && earlier.remove(Long.valueOf(transaction.originalCommitMicros()));
  }

  /**
   * From 8.0 on, the microsecond of the first commit travels with a transaction. Without it both
   * must be logged in one format, since a statement that changes no row is missing from a row log.
   * A rescued transaction bears its carrier's server id, and is known by its rows.
   */
  private static boolean isSame(Transaction a, Transaction b) {
    if (a.originalCommitMicros() != 0 && b.originalCommitMicros() != 0) {
      return a.originalCommitMicros() == b.originalCommitMicros();
    }
    boolean rescued = a.serverId() != b.serverId();
    return a.timestamp().equals(b.timestamp())
        && a.kind() == b.kind()
        && a.hasStatements() == b.hasStatements()
        && a.tables().equals(b.tables())
        && (!rescued || (a.hasRows() && !a.hasStatements()))
        && digest(a, rescued) == digest(b, rescued);
  }

  /** DDL is left out: a replica logs it in its own words. */
  private static long digest(Transaction transaction, boolean withRows) {
    CRC32 crc = new CRC32();
    if (transaction.kind() != Transaction.Kind.DDL && (withRows || transaction.hasStatements())) {
      transaction.forEachChange(
          statement -> crc.update(statement.sql().getBytes(StandardCharsets.UTF_8)),
          rows -> {
            if (withRows) {
              crc.update(rows.rowBytes());
            }
          });
    }
    return crc.getValue();
  }
}
