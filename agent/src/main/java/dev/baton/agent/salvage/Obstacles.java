package dev.baton.agent.salvage;

import dev.baton.agent.binlog.Cell;
import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.TableName;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Tables;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Why a transaction's row images do not tell all that it did. Each reason reads after its name. */
public final class Obstacles {
  private Obstacles() {}

  /** Neither a heartbeat nor empty. */
  public static boolean isClients(Transaction transaction) {
    return transaction.kind() != Transaction.Kind.EMPTY && !Heartbeats.isHeartbeat(transaction);
  }

  /** From the log alone. */
  public static @Nullable String ofKind(Transaction transaction) {
    return switch (transaction.kind()) {
      case COMMIT, EMPTY -> transaction.hasStatements() ? "is in statement format" : null;
      case NON_TRANSACTIONAL -> "changed a table that is not transactional";
      case DDL -> "is DDL, or another statement that logs no rows";
      case XA_PREPARE, XA_COMMIT, XA_ROLLBACK -> "is part of an XA transaction";
      case INCIDENT -> "marks changes that were not logged";
    };
  }

  /**
   * On a server with these tables, which takes events up to that size.
   *
   * @param undoing an insert can be redone from some of its columns, but not undone
   */
  static @Nullable String of(Transaction transaction, Tables tables, long largest, boolean undoing)
      throws SQLException {
    AtomicReference<String> first = new AtomicReference<>(ofKind(transaction));
    if (first.get() == null) {
      transaction.forEachRowEvent(
          rows -> {
            if (first.get() == null) {
              first.set(of(rows, tables.of(rows.table().name()), largest, undoing));
            }
          });
    }
    return first.get();
  }

  private static @Nullable String of(
      RowEvent rows, Tables.Definition table, long largest, boolean undoing) {
    TableName name = rows.table().name();
    if (!rows.isFull() && (undoing || rows.kind() != RowEvent.Kind.INSERT)) {
      return partial(rows);
    }
    if (rows.event().size() > largest) {
      return "has a row of " + name + " past the limit of " + (largest >> 10) + " KiB";
    }
    String mismatch = mismatch(rows, table);
    if (mismatch != null) {
      return mismatch;
    }
    if (!table.engine().equals("InnoDB")) {
      return "changed " + name + ", which is not an InnoDB table";
    }
    return cascade(rows, table);
  }

  static String partial(RowEvent rows) {
    return "has a partial row image of " + rows.table().name();
  }

  static @Nullable String mismatch(RowEvent rows, Tables.Definition table) {
    if (table.engine().isEmpty()) {
      return "changed " + rows.table().name() + ", which does not exist";
    }
    return table.fields().size() == rows.table().columns().size()
        ? null
        : "changed " + rows.table().name() + ", which has other columns now";
  }

  /** Before 9.6, what a foreign key does to its child table leaves no trace in the log. */
  static @Nullable String cascade(RowEvent rows, Tables.Definition table) {
    for (Tables.Cascade cascade : table.cascades()) {
      if (rows.mayCascadeUnlogged()
          && (rows.kind() == RowEvent.Kind.DELETE
              ? cascade.onDelete()
              : cascade.onUpdate() && changes(rows, table, cascade.column()))) {
        return "may have cascaded from " + rows.table().name() + " to " + cascade.child();
      }
    }
    return null;
  }

  private static boolean changes(RowEvent rows, Tables.Definition table, String column) {
    if (!rows.isFull()) {
      return true;
    }
    for (RowEvent.Change change : rows.rows()) {
      List<Cell> before = change.before().cells();
      for (int i = 0; i < before.size(); i++) {
        if (table.fields().get(i).name().equalsIgnoreCase(column)
            && !Arrays.equals(before.get(i).bytes(), change.after().cells().get(i).bytes())) {
          return true;
        }
      }
    }
    return false;
  }
}
