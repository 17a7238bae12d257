package dev.baton.agent.binlog;

import java.util.Arrays;

/** Format descriptions. The first of a server's run says when that began; later ones say 0. */
public final class Formats {
  private static final int CREATED_AT = 52;

  private Formats() {}

  static boolean beginsARun(Event format) {
    return Wire.little(format.bodyBytes(), CREATED_AT, 4) != 0;
  }

  /** A server that is given the first of a run rolls back, and drops its temporary tables. */
  public static Event inert(Event format) {
    byte[] body = format.bodyBytes();
    Arrays.fill(body, CREATED_AT, CREATED_AT + 4, (byte) 0);
    return format.with(format.code(), body, format.isChecksummed());
  }
}
