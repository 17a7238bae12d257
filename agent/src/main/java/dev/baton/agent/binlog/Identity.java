package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the event that opens a transaction says. Every version since 5.7 writes one, GTIDs or not.
 */
record Identity(@Nullable String gtid, long originalCommitMicros, long immediateCommitMicros) {
  private static final int TIMESTAMP_LENGTH = 7;
  private static final long ORIGINAL_FOLLOWS = 1L << 55;

  static boolean opens(EventType type) {
    return type == EventType.GTID
        || type == EventType.ANONYMOUS_GTID
        || type == EventType.GTID_TAGGED;
  }

  static Identity of(Event event) {
    if (event.type() == EventType.GTID_TAGGED) {
      return tagged(event);
    }
    ByteBuffer body = event.body();
    Wire.skip(body, 1);
    UUID uuid = new UUID(Long.reverseBytes(body.getLong()), Long.reverseBytes(body.getLong()));
    long number = body.getLong();
    long immediate = 0;
    long original = 0;
    // The logical clock comes between.
    if (body.remaining() >= 17 + TIMESTAMP_LENGTH) {
      Wire.skip(body, 17);
      long first = Wire.little(body, TIMESTAMP_LENGTH);
      immediate = first & ~ORIGINAL_FOLLOWS;
      original = (first & ORIGINAL_FOLLOWS) != 0 ? Wire.little(body, TIMESTAMP_LENGTH) : immediate;
    }
    return new Identity(
        event.type() == EventType.GTID ? uuid + ":" + number : null, original, immediate);
  }

  private static Identity tagged(Event event) {
    try {
      GtidTaggedEventData data =
          new GtidTaggedEventDataDeserializer()
              .deserialize(new ByteArrayInputStream(event.bodyBytes()));
      MySqlGtid gtid = data.getMySqlGtid();
      return new Identity(
          gtid.getServerId() + ":" + gtid.getTag() + ":" + gtid.getTransactionId(),
          data.getOriginalCommitTimestamp(),
          data.getImmediateCommitTimestamp());
    } catch (IOException error) {
      throw new Framing.Corrupt("a tagged GTID is malformed");
    }
  }
}
