package dev.baton.agent.binlog;

import java.nio.ByteBuffer;

/** A table, as a row event names it. */
public record TableName(String schema, String name) {
  static final int ID_LENGTH = 6;

  static TableName of(Event tableMap) {
    ByteBuffer body = tableMap.opening();
    Wire.skip(body, ID_LENGTH + 2);
    String schema = Wire.text(body, body.get() & 0xff);
    Wire.skip(body, 1);
    return new TableName(schema, Wire.text(body, body.get() & 0xff));
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
