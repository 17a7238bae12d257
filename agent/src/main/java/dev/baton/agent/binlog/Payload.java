package dev.baton.agent.binlog;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.binlog.Framing.Corrupt;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** A compressed transaction, unpacked an event at a time. */
final class Payload {
  private static final int END = 0;
  private static final int COMPRESSION = 2;
  private static final int UNPACKED_SIZE = 3;
  private static final int ZSTD = 0;

  private Payload() {}

  /** Visits the events in a payload, or the event itself if it is none. */
  static <E extends Exception> void unpack(Event event, Visitor<Event, E> visitor) throws E {
    if (event.type() != EventType.TRANSACTION_PAYLOAD) {
      visitor.visit(event);
      return;
    }
    ByteBuffer fields = event.opening();
    boolean compressed = true;
    long left = 0;
    for (long field = Wire.packed(fields); field != END; field = Wire.packed(fields)) {
      Wire.packed(fields);
      long value = Wire.packed(fields);
      if (field == COMPRESSION) {
        compressed = value == ZSTD;
      } else if (field == UNPACKED_SIZE) {
        left = value;
      }
    }
    if (!compressed) {
      left = event.size() - fields.position() - (event.isChecksummed() ? Event.CHECKSUM : 0);
    }
    Framing framing = new Framing(false);
    try (InputStream raw = event.open();
        InputStream in = compressed ? Zstd.open(raw) : raw) {
      raw.skipNBytes(fields.position());
      while (left > 0) {
        Event inner = framing.read(in, null, 0);
        if (inner == null) {
          throw new Corrupt("a compressed transaction is shorter than it claims");
        }
        left -= inner.size();
        visitor.visit(inner);
      }
    } catch (IOException error) {
      throw new Corrupt("a compressed transaction cannot be unpacked: " + error.getMessage());
    }
  }

  /** Apart, so that its native library loads only when a log needs it. */
  private static final class Zstd {
    static InputStream open(InputStream raw) throws IOException {
      return new ZstdInputStreamNoFinalizer(raw, RecyclingBufferPool.INSTANCE);
    }
  }
}
