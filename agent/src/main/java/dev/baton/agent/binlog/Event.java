package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.Failure;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/** One event, undecoded. Of a very large one only the first bytes are in memory. */
public final class Event {
  static final int HEADER = 19;
  static final int CHECKSUM = 4;
  static final int TYPE_AT = 4;
  static final int SIZE_AT = 9;
  static final int END_AT = 13;
  static final int FLAGS_AT = 17;

  /** Set in a format description while its file is open, and left out of its checksum. */
  static final int IN_USE = 0x1;

  static final int ARTIFICIAL = 0x20;
  static final int OF_RELAY_LOG = 0x40;
  static final int IGNORABLE = 0x80;

  /** The most that is held of one event. Decoding needs a few copies of it. */
  static final int LIMIT = (int) Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 7);

  private static final EventType[] TYPES = new EventType[256];

  static {
    Arrays.setAll(
        TYPES, i -> Objects.requireNonNullElse(EventType.byEventNumber(i), EventType.UNKNOWN));
  }

  private final byte[] head;
  private final boolean checksummed;
  private final @Nullable Extent whole;

  Event(byte[] head, boolean checksummed, @Nullable Extent whole) {
    this.head = head;
    this.checksummed = checksummed;
    this.whole = whole;
  }

  /** An event with this one's header and another type and body. */
  Event with(int type, byte[] body, boolean checksum) {
    int size = HEADER + body.length + (checksum ? CHECKSUM : 0);
    byte[] bytes = new byte[size];
    ByteBuffer out = little(bytes);
    out.put(head, 0, HEADER).put(body).put(TYPE_AT, (byte) type).putInt(SIZE_AT, size);
    if (checksum) {
      out.putInt((int) crc(bytes));
    }
    return new Event(bytes, checksum, null);
  }

  /** The same event for a log that has checksums, or has none. */
  public Event checksummed(boolean wanted) {
    return wanted == checksummed ? this : with(code(), bodyBytes(), wanted);
  }

  static EventType typeOf(byte[] event) {
    return TYPES[event[TYPE_AT] & 0xff];
  }

  private static long crc(byte[] event) {
    CRC32 crc = new CRC32();
    crc.update(event, 0, event.length - CHECKSUM);
    return crc.getValue();
  }

  static boolean endsInItsChecksum(byte[] event) {
    return crc(event) == Wire.little(event, event.length - CHECKSUM, CHECKSUM);
  }

  public EventType type() {
    return typeOf(head);
  }

  int code() {
    return head[TYPE_AT] & 0xff;
  }

  /** In seconds since 1970: when its statement began on the server that originated it. */
  public long timestamp() {
    return Wire.little(head, 0, 4);
  }

  public long serverId() {
    return Wire.little(head, 5, 4);
  }

  public long size() {
    return Wire.little(head, SIZE_AT, 4);
  }

  /** Where it ends in the log that it was written to, modulo 4 GiB; 0 if in none. */
  long statedEnd() {
    return Wire.little(head, END_AT, 4);
  }

  boolean has(int flag) {
    return (head[FLAGS_AT] & flag) != 0;
  }

  public boolean isChecksummed() {
    return checksummed;
  }

  public boolean isRows() {
    return RowEvent.Kind.of(type()) != null;
  }

  /** The whole event. The array is shared. */
  public byte[] bytes() {
    if (head.length < size()) {
      throw Failure.failed(
          "an event of "
              + (size() >> 20)
              + " MiB is past the limit of "
              + (LIMIT >> 20)
              + " MiB, a seventh of the heap; raise it with BATON_JAVA_OPTS=-Xmx"
              + (8 * (size() >> 20) + 64)
              + "m");
    }
    return head;
  }

  /** What lies between header and checksum, as far as it is in memory. */
  ByteBuffer opening() {
    int end = (int) Math.min(head.length, size() - (checksummed ? CHECKSUM : 0));
    return ByteBuffer.wrap(head, HEADER, end - HEADER).order(ByteOrder.LITTLE_ENDIAN);
  }

  ByteBuffer body() {
    bytes();
    return opening();
  }

  byte[] bodyBytes() {
    ByteBuffer body = body();
    return Wire.take(body, body.remaining());
  }

  InputStream open() throws IOException {
    return whole == null ? new ByteArrayInputStream(bytes()) : whole.open();
  }

  /** Writes the whole event, whatever its size. */
  public void writeTo(OutputStream out) throws IOException {
    writeEndingAt(out, statedEnd());
  }

  void writeEndingAt(OutputStream out, long end) throws IOException {
    CheckedOutputStream summed = new CheckedOutputStream(out, new CRC32());
    try (InputStream in = open()) {
      summed.write(little(in.readNBytes(HEADER)).putInt(END_AT, (int) end).array());
      byte[] buffer = new byte[(int) Math.min(size(), 1 << 16)];
      for (long left = size() - HEADER - (checksummed ? CHECKSUM : 0); left > 0; ) {
        int read = in.read(buffer, 0, (int) Math.min(left, buffer.length));
        if (read < 0) {
          throw new EOFException("a binary log has shrunk");
        }
        summed.write(buffer, 0, read);
        left -= read;
      }
    }
    if (checksummed) {
      out.write(little(new byte[CHECKSUM]).putInt((int) summed.getChecksum().getValue()).array());
    }
  }

  private static ByteBuffer little(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
