package dev.baton.agent.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** The encodings of the binary log that a ByteBuffer lacks. */
final class Wire {
  private Wire() {}

  static long little(byte[] bytes, int at, int length) {
    long value = 0;
    for (int i = length - 1; i >= 0; i--) {
      value = value << 8 | (bytes[at + i] & 0xff);
    }
    return value;
  }

  static long big(byte[] bytes, int at, int length) {
    long value = 0;
    for (int i = 0; i < length; i++) {
      value = value << 8 | (bytes[at + i] & 0xff);
    }
    return value;
  }

  static long little(ByteBuffer in, int length) {
    long value = 0;
    for (int i = 0; i < length; i++) {
      value |= (in.get() & 0xffL) << (8 * i);
    }
    return value;
  }

  static long packed(ByteBuffer in) {
    int first = in.get() & 0xff;
    return first < 252 ? first : little(in, first == 252 ? 2 : first == 253 ? 3 : 8);
  }

  static void skip(ByteBuffer in, long length) {
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    in.position(in.position() + (int) length);
  }

  static byte[] take(ByteBuffer in, long length) {
    int at = in.position();
    skip(in, length);
    return since(in, at);
  }

  /** What has been read from that position on. */
  static byte[] since(ByteBuffer in, int position) {
    byte[] bytes = new byte[in.position() - position];
    in.get(position, bytes);
    return bytes;
  }

  static String text(ByteBuffer in, long length) {
    return new String(take(in, length), UTF_8);
  }

  static BitSet bits(ByteBuffer in, int count) {
    return BitSet.valueOf(take(in, (count + 7) / 8)).get(0, count);
  }
}
