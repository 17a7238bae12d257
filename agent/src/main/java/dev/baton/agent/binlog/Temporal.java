package dev.baton.agent.binlog;

import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Dates and times as MySQL prints them. The library has no way to give zero or negative ones. */
final class Temporal {
  private Temporal() {}

  static String text(Column column, byte[] raw) {
    int digits = column.meta();
    int fractionBytes = (digits + 1) / 2;
    long whole = Wire.big(raw, 0, raw.length - fractionBytes);
    long micros = micros(Wire.big(raw, raw.length - fractionBytes, fractionBytes), fractionBytes);
    long old = Wire.little(raw, 0, raw.length);
    return switch (column.type()) {
      case DATE -> date(old >> 9, old >> 5 & 15, old & 31);
      case TIME -> {
        long signed = old << 40 >> 40;
        yield (signed < 0 ? "-" : "") + decimalClock(Math.abs(signed));
      }
      case DATETIME ->
          date(old / 10_000_000_000L, old / 100_000_000 % 100, old / 1_000_000 % 100)
              + " "
              + decimalClock(old % 1_000_000);
      case TIMESTAMP -> timestamp(old, 0, 0);
      case TIMESTAMP_V2 -> timestamp(whole, micros, digits);
      case DATETIME_V2 -> dateTime((whole - (1L << 39)) << 24 | micros, digits);
      default -> {
        // Seconds and fraction are one number, offset so that it sorts as bytes.
        long signed = Wire.big(raw, 0, raw.length) - (1L << (8 * raw.length - 1));
        long size = Math.abs(signed);
        long part = size & ((1L << (8 * fractionBytes)) - 1);
        long packed = (size >> (8 * fractionBytes)) << 24 | micros(part, fractionBytes);
        yield time(signed < 0 ? -packed : packed, digits);
      }
    };
  }

  private static long micros(long fraction, int bytes) {
    return fraction * (bytes == 1 ? 10_000 : bytes == 2 ? 100 : 1);
  }

  /** From the server's packed form, which has the microseconds in its low 24 bits. */
  static String dateTime(long packed, int digits) {
    long months = packed >> 46;
    return date(months / 13, months % 13, packed >> 41 & 31)
        + " "
        + time(packed & ((1L << 41) - 1), digits);
  }

  static String time(long packed, int digits) {
    long size = Math.abs(packed);
    return (packed < 0 ? "-" : "")
        + clock(size >> 36, size >> 30 & 63, size >> 24 & 63)
        + fraction(size & 0xffffff, digits);
  }

  private static String timestamp(long seconds, long micros, int digits) {
    if (seconds == 0 && micros == 0) {
      return dateTime(0, digits);
    }
    LocalDateTime at = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    return date(at.getYear(), at.getMonthValue(), at.getDayOfMonth())
        + " "
        + clock(at.getHour(), at.getMinute(), at.getSecond())
        + fraction(micros, digits);
  }

  private static String date(long year, long month, long day) {
    return pad(year, 4) + "-" + pad(month, 2) + "-" + pad(day, 2);
  }

  private static String decimalClock(long value) {
    return clock(value / 10_000, value / 100 % 100, value % 100);
  }

  private static String clock(long hours, long minutes, long seconds) {
    return pad(hours, 2) + ":" + pad(minutes, 2) + ":" + pad(seconds, 2);
  }

  private static String fraction(long micros, int digits) {
    return digits == 0 ? "" : "." + pad(micros, 6).substring(0, digits);
  }

  private static String pad(long value, int width) {
    String text = Long.toString(value);
    return "0".repeat(Math.max(0, width - text.length())) + text;
  }
}
