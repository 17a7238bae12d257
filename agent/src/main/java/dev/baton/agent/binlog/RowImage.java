package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** A row before or after a change: those of its columns that were logged. */
public final class RowImage {
  /** What an insert has before it, and a delete after. */
  static final RowImage NONE = new RowImage(List.of(), new byte[0]);

  private final List<Cell> cells;
  private final byte[] bytes;

  private RowImage(List<Cell> cells, byte[] bytes) {
    this.cells = cells;
    this.bytes = bytes;
  }

  static RowImage read(ByteBuffer in, List<Column> columns, BitSet present, boolean mayHaveDiffs) {
    int start = in.position();
    BitSet diffs = new BitSet();
    if (mayHaveDiffs && (Wire.packed(in) & 1) != 0) {
      List<Column> json = columns.stream().filter(c -> c.type() == ColumnType.JSON).toList();
      Wire.bits(in, json.size()).stream().forEach(i -> diffs.set(json.get(i).index()));
    }
    BitSet nulls = Wire.bits(in, present.cardinality());
    List<Cell> cells = new ArrayList<>(columns.size());
    for (int i = present.nextSetBit(0); i >= 0; i = present.nextSetBit(i + 1)) {
      Column column = columns.get(i);
      cells.add(new Cell(column, nulls.get(cells.size()) ? null : column.read(in), diffs.get(i)));
    }
    return new RowImage(cells, Wire.since(in, start));
  }

  public List<Cell> cells() {
    return cells;
  }

  /** As logged. The unused bits of its null bitmap may differ between servers. */
  public byte[] bytes() {
    return bytes;
  }
}
