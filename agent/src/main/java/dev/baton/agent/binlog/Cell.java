package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One column's value in a row image. */
public final class Cell {
  private final Column column;
  private final byte @Nullable [] bytes;
  private final boolean diff;

  Cell(Column column, byte @Nullable [] bytes, boolean diff) {
    this.column = column;
    this.bytes = bytes;
    this.diff = diff;
  }

  public Column column() {
    return column;
  }

  /** As logged, without a length; null for NULL. */
  public byte @Nullable [] bytes() {
    return bytes;
  }

  /** It holds the changes to a JSON document, and not the document. */
  public boolean isDiff() {
    return diff;
  }

  /** An integer of unknown signedness is taken as signed. */
  public @Nullable Object value() {
    return value(Boolean.TRUE.equals(column.unsigned()));
  }

  /**
   * A Long or BigInteger for integers, YEAR, BIT, ENUM and SET; a BigDecimal, Float or Double; a
   * String for JSON and for dates and times, TIMESTAMP in UTC; else the bytes.
   */
  public @Nullable Object value(boolean unsigned) {
    byte[] raw = bytes;
    if (raw == null) {
      return null;
    }
    return switch (column.type()) {
      case TINY, SHORT, INT24, LONG, LONGLONG -> {
        long value = Wire.little(raw, 0, raw.length);
        int spare = 64 - 8 * raw.length;
        yield unsigned ? unsigned(value) : (Object) (value << spare >> spare);
      }
      case ENUM, SET -> unsigned(Wire.little(raw, 0, raw.length));
      case BIT -> unsigned(Wire.big(raw, 0, raw.length));
      case YEAR -> raw[0] == 0 ? 0L : 1900L + (raw[0] & 0xff);
      case FLOAT -> Float.intBitsToFloat((int) Wire.little(raw, 0, 4));
      case DOUBLE -> Double.longBitsToDouble(Wire.little(raw, 0, 8));
      case NEWDECIMAL ->
          AbstractRowsEventDataDeserializer.asBigDecimal(
              column.precision(), column.scale(), raw.clone());
      case DATE, TIME, DATETIME, TIMESTAMP, TIME_V2, DATETIME_V2, TIMESTAMP_V2 ->
          Temporal.text(column, raw);
      case JSON -> diff ? JsonValue.diff(column.label(), raw) : JsonValue.of(raw).text();
      default -> raw;
    };
  }

  /** As an SQL literal. A negative integer that may be unsigned is given both ways. */
  public String text() {
    Object value = value();
    if (value instanceof byte[] string) {
      return column.type() == ColumnType.VECTOR ? vector(string) : Literals.of(string);
    }
    if (value instanceof String text) {
      return diff ? text : Literals.of(text.getBytes(StandardCharsets.UTF_8));
    }
    if (value instanceof Long number && number < 0 && column.unsigned() == null) {
      return number + " (" + value(true) + ")";
    }
    return value instanceof BigDecimal decimal
        ? decimal.toPlainString()
        : Objects.toString(value, "NULL");
  }

  private static String vector(byte[] raw) {
    float[] elements = new float[raw.length / Float.BYTES];
    ByteBuffer.wrap(raw).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(elements);
    return "STRING_TO_VECTOR('" + Arrays.toString(elements) + "')";
  }

  private static Object unsigned(long value) {
    return value >= 0 ? (Object) value : new BigInteger(Long.toUnsignedString(value));
  }
}
