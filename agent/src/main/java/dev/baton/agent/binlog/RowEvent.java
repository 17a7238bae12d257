package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.Failure;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Changes of one kind to rows of one table. Nothing is decoded until it is asked for. */
public record RowEvent(TableMap table, Event event) {
  private static final int END_OF_STATEMENT = 0x1;
  private static final int NO_FOREIGN_KEY_CHECKS = 0x2;
  private static final int NO_UNIQUE_CHECKS = 0x4;
  private static final int CASCADES_ARE_LOGGED = 0x10;
  private static final int FIRST_OF_VERSION_2 = 30;

  public enum Kind {
    INSERT,
    UPDATE,
    DELETE;

    static @Nullable Kind of(EventType type) {
      return switch (type) {
        case WRITE_ROWS, EXT_WRITE_ROWS -> INSERT;
        case UPDATE_ROWS, EXT_UPDATE_ROWS, PARTIAL_UPDATE_ROWS_EVENT -> UPDATE;
        case DELETE_ROWS, EXT_DELETE_ROWS -> DELETE;
        default -> null;
      };
    }
  }

  /** One row's change. An image that the kind of change lacks has no cells. */
  public record Change(RowImage before, RowImage after) {
    public Change inverse() {
      return new Change(/* before= */ after, /* after= */ before);
    }
  }

  /** The columns in each image, and a buffer that stands at the first row. */
  private record Layout(int width, BitSet before, BitSet after, ByteBuffer rows) {}

  public Kind kind() {
    return Objects.requireNonNull(Kind.of(event.type()));
  }

  private ByteBuffer skipPostHeader(ByteBuffer in) {
    Wire.skip(in, TableName.ID_LENGTH + 2);
    // Version 1, from log_bin_use_v1_row_events, has no extra data.
    if (event.code() >= FIRST_OF_VERSION_2) {
      Wire.skip(in, Wire.little(in, 2) - 2);
    }
    return in;
  }

  private Layout layout(ByteBuffer in) {
    int width = (int) Wire.packed(skipPostHeader(in));
    BitSet first = Wire.bits(in, width);
    return new Layout(width, first, kind() == Kind.UPDATE ? Wire.bits(in, width) : first, in);
  }

  private int flags() {
    ByteBuffer in = event.opening();
    Wire.skip(in, TableName.ID_LENGTH);
    return in.getShort();
  }

  public boolean checkedForeignKeys() {
    return (flags() & NO_FOREIGN_KEY_CHECKS) == 0;
  }

  /** Without their checks, foreign keys do not cascade; from 9.6 on, what they do is logged. */
  public boolean mayCascadeUnlogged() {
    return kind() != Kind.INSERT && (flags() & (NO_FOREIGN_KEY_CHECKS | CASCADES_ARE_LOGGED)) == 0;
  }

  /** The same changes, as a statement by themselves. */
  public RowEvent alone() {
    byte[] body = event.bodyBytes();
    body[TableName.ID_LENGTH] |= END_OF_STATEMENT;
    return new RowEvent(table, event.with(event.code(), body, event.isChecksummed()));
  }

  /** One of its changes, as a statement by itself, with unique keys checked. */
  public RowEvent only(Change change) {
    return holding(kind(), flags() & ~NO_UNIQUE_CHECKS, List.of(change));
  }

  /**
   * What undoes full images, last row first. It cascades nothing, as it restores every row itself.
   */
  public RowEvent inverse() {
    List<Change> changes = new ArrayList<>();
    rows().forEach(change -> changes.add(change.inverse()));
    Collections.reverse(changes);
    Kind opposite =
        kind() == Kind.UPDATE ? kind() : kind() == Kind.INSERT ? Kind.DELETE : Kind.INSERT;
    return holding(opposite, NO_FOREIGN_KEY_CHECKS, changes);
  }

  private RowEvent holding(Kind kind, int flags, List<Change> changes) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(Wire.take(event.body(), TableName.ID_LENGTH));
    out.writeBytes(new byte[] {(byte) (flags | END_OF_STATEMENT), 0, 2, 0});
    // The extra data, which names partitions, would be wrong for other rows.
    int from = skipPostHeader(event.body()).position();
    out.writeBytes(Wire.since(layout(event.body()).rows(), from));
    for (Change change : changes) {
      out.writeBytes(change.before().bytes());
      out.writeBytes(change.after().bytes());
    }
    int code =
        switch (kind) {
          case INSERT -> FIRST_OF_VERSION_2;
          case UPDATE -> Math.max(event.code(), FIRST_OF_VERSION_2 + 1);
          case DELETE -> FIRST_OF_VERSION_2 + 2;
        };
    return new RowEvent(table, event.with(code, out.toByteArray(), event.isChecksummed()));
  }

  /** Its images hold every column, whole. */
  public boolean isFull() {
    Layout layout = layout(event.opening());
    return event.type() != EventType.PARTIAL_UPDATE_ROWS_EVENT
        && layout.before().cardinality() == layout.width()
        && layout.after().cardinality() == layout.width();
  }

  /** All its images, undecoded. */
  public byte[] rowBytes() {
    ByteBuffer rows = layout(event.body()).rows();
    return Wire.take(rows, rows.remaining());
  }

  public List<Change> rows() {
    try {
      Layout layout = layout(event.body());
      List<Column> columns = table.columns();
      ByteBuffer in = layout.rows();
      boolean diffs = event.type() == EventType.PARTIAL_UPDATE_ROWS_EVENT;
      List<Change> changes = new ArrayList<>();
      for (int before = -1; in.hasRemaining(); ) {
        if (in.position() == before) {
          throw new BufferUnderflowException();
        }
        before = in.position();
        changes.add(
            new Change(
                kind() == Kind.INSERT
                    ? RowImage.NONE
                    : RowImage.read(in, columns, layout.before(), false),
                kind() == Kind.DELETE
                    ? RowImage.NONE
                    : RowImage.read(in, columns, layout.after(), diffs)));
      }
      return changes;
    } catch (BufferUnderflowException | IndexOutOfBoundsException malformed) {
      throw Failure.failed("a row of " + table.name() + " does not fit its table map");
    }
  }
}
