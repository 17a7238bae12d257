package dev.baton.agent.mysql;

import dev.baton.agent.binlog.Event;
import dev.baton.agent.binlog.Formats;
import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.Transaction;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumSet;
import java.util.Set;

/**
 * Applies logged rows with BINLOG statements: byte for byte, and firing no trigger. If the session
 * logs, they are logged under this server's id. A missing or duplicate row is an error.
 */
public final class RowApplier {
  /** A statement is a third larger than its event, and is copied several times on its way. */
  private static final long HEAP_SHARE = Runtime.getRuntime().maxMemory() / 24;

  /** A missing row, a duplicate, a foreign key, a CHECK, and a column of another type. */
  private static final Set<Integer> CONFLICTS = Set.of(1032, 1062, 1451, 1452, 3819, 1677, 13146);

  private final Session session;
  private final long largest;
  private byte[] format = new byte[0];
  private boolean checksummed;

  public RowApplier(Session session) throws SQLException {
    this.session = session;
    long packet =
        session
            .row(
                "SET rbr_exec_mode = STRICT, binlog_format = ROW; SELECT @@max_allowed_packet AS n")
            .number("n");
    this.largest = Math.min(HEAP_SHARE, packet * 7 / 10);
  }

  /** The size of the largest event that can be applied. */
  public long largest() {
    return largest;
  }

  /** The rows or their table are not as the event expects, so trying again would change nothing. */
  public static boolean isConflict(SQLException error) {
    return CONFLICTS.contains(error.getErrorCode());
  }

  /** No BINLOG statement can carry SQL. */
  public static boolean canReplay(Transaction transaction) {
    return !transaction.hasStatements()
        && EnumSet.of(
                Transaction.Kind.COMMIT, Transaction.Kind.NON_TRANSACTIONAL, Transaction.Kind.EMPTY)
            .contains(transaction.kind());
  }

  /** Commits the transaction, under its own GTID if it has one; one that is there is skipped. */
  public void replay(Transaction transaction) throws SQLException {
    if (!canReplay(transaction)) {
      throw new SQLException(transaction + " holds more than rows");
    }
    describe(transaction.format());
    if (transaction.gtid() != null) {
      session.execute("SET gtid_next = ?", transaction.gtid());
    }
    if (transaction.originalCommitMicros() != 0 && !session.dialect().version().is57()) {
      // By this, logs without GTIDs still show it as the same transaction.
      session.execute("SET original_commit_timestamp = ?", transaction.originalCommitMicros());
    }
    try {
      atomically(same -> transaction.forEachRowEvent(rows -> apply(rows.alone())));
    } finally {
      session.execute("SET gtid_next = 'AUTOMATIC'");
    }
  }

  /** Must come before the transaction whose events it describes. */
  public void describe(Event description) throws SQLException {
    byte[] next = Formats.inert(description).bytes();
    if (!Arrays.equals(format, next)) {
      apply(next);
      // A format description leaves the session waiting to be told a GTID.
      session.execute("SET gtid_next = 'AUTOMATIC'");
      format = next;
      checksummed = description.isChecksummed();
    }
  }

  /** All of the work or none of it. */
  public void atomically(Line.Task work) throws SQLException {
    session.execute("BEGIN");
    try {
      work.on(session);
      session.execute("COMMIT");
    } catch (SQLException | RuntimeException error) {
      if (!session.isBroken()) {
        session.execute("ROLLBACK");
      }
      throw error;
    }
  }

  /** The event must end its statement. */
  public void apply(RowEvent rows) throws SQLException {
    apply(encode(rows));
  }

  /** For {@link #apply(byte[])}, later. */
  public byte[] encode(RowEvent rows) throws SQLException {
    if (rows.event().size() > largest) {
      throw new SQLException(
          "a row of " + rows.table().name() + " is past the limit of " + (largest >> 10) + " KiB");
    }
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.writeBytes(rows.table().event().checksummed(checksummed).bytes());
    both.writeBytes(rows.event().checksummed(checksummed).bytes());
    return both.toByteArray();
  }

  public void apply(byte[] events) throws SQLException {
    // The driver scans the token after the first word, which would be all of the rows.
    session.execute("DO 0; BINLOG '" + Base64.getEncoder().encodeToString(events) + "'");
  }
}
