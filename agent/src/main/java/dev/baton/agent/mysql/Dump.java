package dev.baton.agent.mysql;

import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.EventSource;
import dev.baton.policies.value.BinlogPosition;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** A server's binary log, fetched as a replica would, up to where it ends now. */
final class Dump implements EventSource {
  private static final byte COM_BINLOG_DUMP = 0x12;
  private static final short DO_NOT_BLOCK = 1;
  private static final int FULL_PACKET = 0xffffff;
  private static final int SILENCE_MILLIS = 3_000;

  /** What is kept of a larger event. Those who read a dump need no more than its beginning. */
  private static final int LARGEST = 4 << 20;

  private static final int SIZE_AT = 9;

  private final Session session;
  private final InputStream in;

  private Dump(Session session, InputStream in) {
    this.session = session;
    this.in = in;
  }

  /** On a connection of its own, since the server ends it with the dump. */
  static BinlogReader of(Endpoint endpoint, BinlogPosition from) throws SQLException {
    Session session = Session.open(endpoint);
    try {
      session.execute(
          "SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = @@global.binlog_checksum");
      byte[] file = from.file().getBytes(StandardCharsets.UTF_8);
      ByteBuffer request = ByteBuffer.allocate(11 + file.length).order(ByteOrder.LITTLE_ENDIAN);
      request
          .put(COM_BINLOG_DUMP)
          .putInt((int) from.offset())
          .putShort(DO_NOT_BLOCK)
          .putInt(0)
          .put(file);
      return BinlogReader.of(new Dump(session, session.stream(request.array(), SILENCE_MILLIS)));
    } catch (SQLException | RuntimeException error) {
      session.close();
      throw error;
    }
  }

  @Override
  public byte @Nullable [] next() throws IOException {
    int length = packetLength();
    int status = in.read();
    byte[] event = take(Math.min(length - 1, LARGEST));
    if (status == 0xff) {
      throw new IOException(new String(event, 8, event.length - 8, StandardCharsets.UTF_8));
    }
    if (status != 0) {
      return null;
    }
    if (length - 1 > LARGEST) {
      in.skipNBytes(length - 1 - LARGEST);
      while (length == FULL_PACKET) {
        length = packetLength();
        in.skipNBytes(length);
      }
      reseal(event);
    }
    return event;
  }

  /** Its stated end stays, so positions stay right. */
  private static void reseal(byte[] event) {
    ByteBuffer fields =
        ByteBuffer.wrap(event).order(ByteOrder.LITTLE_ENDIAN).putInt(SIZE_AT, event.length);
    CRC32 crc = new CRC32();
    crc.update(event, 0, event.length - 4);
    fields.putInt(event.length - 4, (int) crc.getValue());
  }

  private int packetLength() throws IOException {
    return ByteBuffer.wrap(take(4)).order(ByteOrder.LITTLE_ENDIAN).getInt() & FULL_PACKET;
  }

  private byte[] take(int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new EOFException("the server closed the connection");
    }
    return bytes;
  }

  @Override
  public void close() {
    session.sever();
    session.close();
  }
}
