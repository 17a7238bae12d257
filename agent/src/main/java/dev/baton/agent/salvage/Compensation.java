package dev.baton.agent.salvage;

import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.mysql.Compensations;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.RowApplier;
import dev.baton.agent.mysql.RowSql;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Tables;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Redoes salvaged transactions on the primary: each whole, once, and only on unchanged rows. */
public final class Compensation {
  public enum Outcome {
    APPLIED,
    APPLIED_BEFORE,
    CONFLICT,
    /** Its log does not allow the check, or the table is not as it was. */
    NOT_POSSIBLE
  }

  public record Result(String transaction, Outcome outcome, @Nullable String reason) {}

  /** Ends a transaction, and rolls it back. */
  private static final class Conflict extends RuntimeException {
    private static final long serialVersionUID = 1;

    Conflict(String why) {
      super(why);
    }
  }

  private final Session session;
  private final String salvage;
  private final Tables tables;
  private final RowApplier applier;

  public Compensation(Session session, String salvage) throws SQLException {
    this.session = session;
    this.salvage = salvage;
    this.tables = new Tables(session);
    this.applier = new RowApplier(session);
    Compensations.prepare(session);
  }

  public Result apply(Transaction transaction) throws SQLException {
    String name = transaction.toString();
    String obstacle = Obstacles.of(transaction, tables, applier.largest(), false);
    if (obstacle != null) {
      return new Result(name, Outcome.NOT_POSSIBLE, "it " + obstacle);
    }
    if (!Heartbeats.isOpen(session, 0)) {
      throw new SQLException("it no longer takes writes");
    }
    applier.describe(transaction.format());
    AtomicBoolean claimed = new AtomicBoolean();
    try {
      applier.atomically(
          same -> {
            claimed.set(Compensations.claim(same, digest(transaction), salvage));
            if (claimed.get()) {
              transaction.forEachRowEvent(this::apply);
            }
          });
    } catch (Conflict conflict) {
      return new Result(name, Outcome.CONFLICT, conflict.getMessage());
    }
    return new Result(name, claimed.get() ? Outcome.APPLIED : Outcome.APPLIED_BEFORE, null);
  }

  /** Row by row, as a later change may be to a row that an earlier one made. */
  private void apply(RowEvent rows) throws SQLException {
    RowSql table = new RowSql(rows.table().name(), tables.of(rows.table().name()));
    boolean inserts = rows.kind() == RowEvent.Kind.INSERT;
    for (RowEvent.Change change : rows.rows()) {
      if (!inserts && !Compensations.holds(session, table, change.before())) {
        throw new Conflict(table.key(change.before()) + " has changed, or is gone");
      }
      try {
        applier.apply(rows.only(change));
      } catch (SQLException error) {
        if (!RowApplier.isConflict(error)) {
          throw error;
        }
        throw new Conflict(
            table.key(inserts ? change.after() : change.before()) + ": " + error.getMessage());
      }
    }
  }

  /**
   * The same in every salvage that holds it. A GTID alone will not do, as a rewound server uses it
   * again. With neither that nor a commit time, twins can be told apart only by their place.
   */
  private String digest(Transaction transaction) {
    boolean nameless = transaction.gtid() == null && transaction.originalCommitMicros() == 0;
    String identity =
        String.join(
            " ",
            nameless ? salvage + ":" + transaction.start().offset() : "" + transaction.gtid(),
            Long.toString(transaction.serverId()),
            Long.toString(transaction.threadId()),
            transaction.timestamp().toString(),
            Long.toString(transaction.originalCommitMicros()));
    return HexFormat.of()
        .formatHex(Digests.sha256().digest(identity.getBytes(StandardCharsets.UTF_8)));
  }
}
