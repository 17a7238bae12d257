package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.policies.value.BinlogPosition;
import java.nio.ByteBuffer;

/** Follows a source's position through events that it has sent. */
final class Coordinates {
  private static final long WRAP = 1L << 32;

  private String file;
  private long offset;

  Coordinates(BinlogPosition start) {
    file = start.file();
    offset = start.offset();
  }

  void pass(Event event) {
    EventType type = event.type();
    if (event.has(Event.OF_RELAY_LOG)
        || type == EventType.HEARTBEAT
        || type == EventType.HEARTBEAT_V2) {
      return;
    }
    if (type == EventType.ROTATE) {
      ByteBuffer body = event.body();
      offset = body.getLong();
      file = Wire.text(body, body.remaining());
    } else if (event.statedEnd() != 0 || (offset + event.size()) % WRAP == 0) {
      // A header holds 32 bits of the position. Only one transaction can carry a file past them.
      long expected = offset + event.size();
      offset = expected + (int) (event.statedEnd() - expected);
      offset += offset < 0 ? WRAP : 0;
    }
  }

  BinlogPosition position() {
    return new BinlogPosition(file, offset);
  }
}
