package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Cuts bytes into events, and checks each one's length and checksum, which the library does not.
 */
final class Framing {
  private static final int VERSION_AT = Event.HEADER + 2;
  private static final int VERSION_LENGTH = 50;
  private static final int HEAD_OF_A_LARGE_EVENT = 1 << 16;

  /** The bytes are no event. The message is the cause; the reader adds the place. */
  static final class Corrupt extends RuntimeException {
    private static final long serialVersionUID = 1;

    Corrupt(String cause) {
      super(cause);
    }
  }

  private boolean checksummed;

  Framing(boolean checksummed) {
    this.checksummed = checksummed;
  }

  /** Null at the end of the input. {@code file} and {@code offset} say where the input stands. */
  @Nullable Event read(InputStream in, @Nullable Path file, long offset) throws IOException {
    byte[] header = new byte[Event.HEADER];
    int got = in.readNBytes(header, 0, header.length);
    if (got == 0) {
      return null;
    }
    if (got < header.length) {
      throw new EOFException();
    }
    long size = checkedSize(header);
    byte[] head = Arrays.copyOf(header, size > Event.LIMIT ? HEAD_OF_A_LARGE_EVENT : (int) size);
    fill(in, head, header.length, head.length - header.length);
    if (head.length == size) {
      return check(head);
    }
    passOver(in, head, size);
    return new Event(
        head, checksummed, file == null ? null : new Extent(file, offset, offset + size));
  }

  private static void fill(InputStream in, byte[] into, int at, int length) throws IOException {
    if (in.readNBytes(into, at, length) < length) {
      throw new EOFException();
    }
  }

  private void passOver(InputStream in, byte[] head, long size) throws IOException {
    CRC32 crc = new CRC32();
    crc.update(head);
    byte[] buffer = new byte[head.length];
    for (long left = size - head.length - Event.CHECKSUM; left > 0; left -= buffer.length) {
      int length = (int) Math.min(left, buffer.length);
      fill(in, buffer, 0, length);
      crc.update(buffer, 0, length);
    }
    fill(in, buffer, 0, Event.CHECKSUM);
    if (checksummed && crc.getValue() != Wire.little(buffer, 0, Event.CHECKSUM)) {
      throw mismatch(head);
    }
  }

  private long checkedSize(byte[] header) {
    long size = Wire.little(header, Event.SIZE_AT, 4);
    if (size < Event.HEADER + (checksummed ? Event.CHECKSUM : 0)) {
      throw new Corrupt("an event claims a length of " + size + " bytes");
    }
    return size;
  }

  Event check(byte[] event) {
    if (event.length < Event.HEADER || checkedSize(event) != event.length) {
      throw new Corrupt("an event of " + event.length + " bytes claims another length");
    }
    EventType type = Event.typeOf(event);
    if (type == EventType.FORMAT_DESCRIPTION) {
      return describe(event);
    }
    // A server makes up a Rotate before it has said whether the file has checksums.
    if (type == EventType.ROTATE && (event[Event.FLAGS_AT] & Event.ARTIFICIAL) != 0) {
      return new Event(event, Event.endsInItsChecksum(event), null);
    }
    if (checksummed && !Event.endsInItsChecksum(event)) {
      throw mismatch(event);
    }
    return new Event(event, checksummed, null);
  }

  private Event describe(byte[] event) {
    if (event.length < VERSION_AT + VERSION_LENGTH + 10) {
      throw new Corrupt("the format description is too short");
    }
    String version =
        new String(event, VERSION_AT, VERSION_LENGTH, StandardCharsets.US_ASCII).trim();
    if (version.contains("MariaDB") || version.matches("([0-4]|5\\.[0-6])\\..*")) {
      throw new Corrupt("it was written by " + version + ", and Baton reads MySQL 5.7 and later");
    }
    event[Event.FLAGS_AT] &= (byte) ~Event.IN_USE;
    checksummed = event[event.length - Event.CHECKSUM - 1] != 0;
    if (checksummed && !Event.endsInItsChecksum(event)) {
      throw mismatch(event);
    }
    return new Event(event, checksummed, null);
  }

  private static Corrupt mismatch(byte[] event) {
    return new Corrupt("the checksum of a " + Event.typeOf(event) + " event does not match");
  }
}
