package dev.baton.orchestrator.cli;

import dev.baton.agent.binlog.Cell;
import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.RowImage;
import dev.baton.agent.binlog.Statement;
import dev.baton.agent.binlog.TableName;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.value.Spelling;
import java.time.Instant;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Prints transactions one at a time, as text or as the elements of a JSON array. */
final class TransactionPrinter {
  private final Output out;
  private final @Nullable JsonGenerator json;
  private final @Nullable Predicate<TableName> rowsOf;
  private Instant second = Instant.MIN;
  private String time = "";

  /** With no {@code rowsOf}, no row is decoded. */
  TransactionPrinter(
      Output out, @Nullable JsonGenerator json, @Nullable Predicate<TableName> rowsOf) {
    this.out = out;
    this.json = json;
    this.rowsOf = rowsOf;
  }

  void print(Transaction transaction, @Nullable String note) {
    if (!transaction.timestamp().equals(second)) {
      second = transaction.timestamp();
      time = second.toString();
    }
    if (json == null) {
      text(transaction, note);
    } else {
      json(json, transaction, note);
    }
  }

  private void text(Transaction transaction, @Nullable String note) {
    StringBuilder line =
        new StringBuilder(160).append(transaction.start()).append("  ").append(time);
    if (transaction.gtid() != null) {
      line.append("  ").append(transaction.gtid());
    }
    line.append("  server ").append(transaction.serverId());
    line.append("  ").append(transaction.size()).append(" bytes");
    if (transaction.kind() != Transaction.Kind.COMMIT) {
      line.append("  ").append(Spelling.of(transaction.kind()));
    }
    line.append(transaction.isCompressed() ? "  compressed" : "");
    transaction.tables().forEach(table -> line.append("  ").append(table));
    out.line(line);
    if (note != null) {
      out.line("  ! " + note);
    }
    if (transaction.hasStatements() || rowsOf != null) {
      transaction.forEachChange(this::text, this::text);
    }
  }

  private void text(Statement statement) {
    String schema = statement.schema().isEmpty() ? "" : "[" + statement.schema() + "] ";
    String context = statement.context().isEmpty() ? "" : "  -- after " + statement.context();
    out.line("  " + schema + statement.sql() + context);
  }

  private void text(RowEvent rows) {
    if (shows(rows)) {
      for (RowEvent.Change change : rows.rows()) {
        out.line(
            "  "
                + rows.kind()
                + " "
                + rows.table().name()
                + (rows.isFull() ? "" : " (partial image)"));
        text("    before ", change.before());
        text("    after  ", change.after());
      }
    }
  }

  private void text(String title, RowImage image) {
    StringBuilder line = new StringBuilder();
    for (Cell cell : image.cells()) {
      line.append(line.isEmpty() ? title : ", ");
      line.append(cell.column().label()).append('=').append(cell.text());
    }
    if (!line.isEmpty()) {
      out.line(line);
    }
  }

  private boolean shows(RowEvent rows) {
    return rowsOf != null && rowsOf.test(rows.table().name());
  }

  private void json(JsonGenerator to, Transaction transaction, @Nullable String note) {
    to.writeStartObject()
        .writeStringProperty("file", transaction.start().file())
        .writeNumberProperty("start", transaction.start().offset())
        .writeNumberProperty("end", transaction.end().offset())
        .writeStringProperty("time", time)
        .writeStringProperty("gtid", transaction.gtid())
        .writeNumberProperty("server_id", transaction.serverId())
        .writeNumberProperty("thread_id", transaction.threadId())
        .writeNumberProperty("bytes", transaction.size())
        .writeStringProperty("kind", Spelling.of(transaction.kind()))
        .writeBooleanProperty("compressed", transaction.isCompressed());
    if (note != null) {
      to.writeStringProperty("note", note);
    }
    to.writeArrayPropertyStart("tables");
    transaction.tables().forEach(table -> to.writeString(table.toString()));
    to.writeEndArray().writeArrayPropertyStart("changes");
    if (transaction.hasStatements() || rowsOf != null) {
      transaction.forEachChange(statement -> json(to, statement), rows -> json(to, rows));
    }
    to.writeEndArray().writeEndObject();
  }

  private static void json(JsonGenerator to, Statement statement) {
    to.writeStartObject()
        .writeStringProperty("kind", "statement")
        .writeStringProperty("schema", statement.schema())
        .writeStringProperty("sql", statement.sql())
        .writeArrayPropertyStart("context");
    statement.context().forEach(type -> to.writeString(Spelling.of(type)));
    to.writeEndArray().writeEndObject();
  }

  private void json(JsonGenerator to, RowEvent rows) {
    if (shows(rows)) {
      for (RowEvent.Change change : rows.rows()) {
        to.writeStartObject()
            .writeStringProperty("kind", Spelling.of(rows.kind()))
            .writeStringProperty("table", rows.table().name().toString())
            .writeBooleanProperty("full", rows.isFull());
        json(to, "before", change.before());
        json(to, "after", change.after());
        to.writeEndObject();
      }
    }
  }

  private static void json(JsonGenerator to, String title, RowImage image) {
    if (!image.cells().isEmpty()) {
      to.writeObjectPropertyStart(title);
      image.cells().forEach(cell -> to.writeStringProperty(cell.column().label(), cell.text()));
      to.writeEndObject();
    }
  }
}
