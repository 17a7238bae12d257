package dev.baton.agent.salvage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Cell;
import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.mysql.RowSql;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Tables;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A salvage as SQL for a person to review: what redoes it, or what undoes it. */
public final class Script {
  private final Tables tables;
  private final boolean undo;
  private long omitted;

  /** The session gives the names of the columns, which a log seldom has. */
  public Script(Session session, boolean undo) {
    this.tables = new Tables(session);
    this.undo = undo;
  }

  /** Gives the number of transactions that could not be rebuilt. */
  public long write(Path log, Consumer<String> lines) throws SQLException {
    lines.accept("-- Each statement matches a whole row, and changes nothing if that has changed.");
    lines.accept("-- Triggers will fire, though what they did before is among these rows.");
    lines.accept("SET NAMES utf8mb4;");
    lines.accept(RowSql.SETTINGS + ";");
    try (BinlogReader reader = BinlogReader.of(log);
        Pile backward = new Pile(Path.of(System.getProperty("java.io.tmpdir")))) {
      Consumer<String> out = undo ? line -> backward.push(line.getBytes(UTF_8)) : lines;
      reader.forEach(transaction -> write(transaction, out));
      backward.drain(line -> lines.accept(new String(line, UTF_8)));
    }
    return omitted;
  }

  /** To undo, the lines go out in the order of the log and are then read from the last. */
  private void write(Transaction transaction, Consumer<String> out) throws SQLException {
    if (!Obstacles.isClients(transaction)) {
      return;
    }
    String title = comment(transaction + ", " + transaction.timestamp());
    String obstacle = obstacle(transaction);
    if (obstacle != null) {
      omitted++;
      transaction.forEachChange(
          statement -> out.accept(comment("logged in " + transaction + ": " + statement.sql())),
          rows -> {});
      out.accept(title + " cannot be rebuilt: it " + flat(obstacle));
      return;
    }
    String begin = title + "\nBEGIN;";
    out.accept(undo ? "COMMIT;" : begin);
    transaction.forEachRowEvent(rows -> write(rows, out));
    out.accept(undo ? begin : "COMMIT;");
  }

  private void write(RowEvent rows, Consumer<String> out) throws SQLException {
    RowSql table = new RowSql(rows.table().name(), tables.of(rows.table().name()));
    for (RowEvent.Change change : rows.rows()) {
      String sql = table.statement(undo ? change.inverse() : change);
      out.accept(
          rows.checkedForeignKeys()
              ? sql + ";"
              : "SET foreign_key_checks = 0; " + sql + "; SET foreign_key_checks = 1;");
    }
  }

  private @Nullable String obstacle(Transaction transaction) throws SQLException {
    boolean rowsOnly = !transaction.hasStatements() && transaction.hasRows();
    boolean committed = transaction.kind() != Transaction.Kind.XA_PREPARE;
    if (!rowsOnly || !committed) {
      return Obstacles.ofKind(transaction);
    }
    AtomicReference<String> first = new AtomicReference<>();
    transaction.forEachRowEvent(
        rows -> {
          if (first.get() == null) {
            first.set(obstacle(rows, tables.of(rows.table().name())));
          }
        });
    return first.get();
  }

  private @Nullable String obstacle(RowEvent rows, Tables.Definition table) {
    String mismatch = Obstacles.mismatch(rows, table);
    if (mismatch != null) {
      return mismatch;
    }
    if (!rows.isFull() && (undo || hasDiffs(rows))) {
      return Obstacles.partial(rows);
    }
    return undo ? Obstacles.cascade(rows, table) : null;
  }

  private static boolean hasDiffs(RowEvent rows) {
    return rows.rows().stream().flatMap(row -> row.after().cells().stream()).anyMatch(Cell::isDiff);
  }

  private static String comment(String text) {
    return "-- " + flat(text);
  }

  /** A line break would end the comment, and make SQL of the rest. */
  private static String flat(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }
}
