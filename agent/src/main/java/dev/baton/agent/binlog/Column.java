package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.baton.agent.Failure;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A column as the log describes it.
 *
 * @param index from 0
 * @param name logged only with binlog_row_metadata=FULL
 * @param meta a length, a precision or a count of fractional digits, by type
 * @param unsigned not logged by 5.7
 */
public record Column(
    int index, @Nullable String name, ColumnType type, int meta, @Nullable Boolean unsigned) {
  /** Reads one value's bytes, without any length before them. */
  byte[] read(ByteBuffer in) {
    long length =
        switch (type) {
          case TINY, YEAR -> 1;
          case SHORT -> 2;
          case INT24, DATE, TIME -> 3;
          case LONG, FLOAT, TIMESTAMP -> 4;
          case LONGLONG, DOUBLE, DATETIME -> 8;
          case TIME_V2 -> 3 + (meta + 1) / 2;
          case TIMESTAMP_V2 -> 4 + (meta + 1) / 2;
          case DATETIME_V2 -> 5 + (meta + 1) / 2;
          case NEWDECIMAL -> decimalBytes(precision() - scale()) + decimalBytes(scale());
          case BIT -> (bits() + 7) / 8;
          case ENUM, SET -> meta;
          case STRING, VARCHAR, VAR_STRING -> Wire.little(in, meta < 256 ? 1 : 2);
          case BLOB, JSON, GEOMETRY, VECTOR -> Wire.little(in, meta);
          default -> throw Failure.failed("columns of type " + type + " cannot be decoded");
        };
    return Wire.take(in, length);
  }

  /** Nine digits take four bytes, and fewer take a byte for every two. */
  private static int decimalBytes(int digits) {
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
  }

  int precision() {
    return meta & 0xff;
  }

  int scale() {
    return meta >> 8;
  }

  int bits() {
    return (meta >> 8) * 8 + (meta & 0xff);
  }

  /** Its name, or its number as mysqlbinlog gives it. */
  public String label() {
    return name != null ? name : "@" + (index + 1);
  }
}
