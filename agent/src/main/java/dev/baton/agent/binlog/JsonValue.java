package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * A document in MySQL's binary JSON. It keeps what the library's text loses: the types of decimals,
 * dates and binary strings, which a document needs to be written back as it was.
 */
public sealed interface JsonValue {
  /** As MySQL prints it. */
  String text();

  /** Its text, once parsed, is this same value. */
  boolean isPlain();

  /** An object. */
  record Members(Map<String, JsonValue> members) implements JsonValue {
    @Override
    public String text() {
      return members.entrySet().stream()
          .map(member -> quote(member.getKey()) + ": " + member.getValue().text())
          .collect(Collectors.joining(", ", "{", "}"));
    }

    @Override
    public boolean isPlain() {
      return members.values().stream().allMatch(JsonValue::isPlain);
    }
  }

  /** An array. */
  record Elements(List<JsonValue> elements) implements JsonValue {
    @Override
    public String text() {
      return elements.stream().map(JsonValue::text).collect(Collectors.joining(", ", "[", "]"));
    }

    @Override
    public boolean isPlain() {
      return elements.stream().allMatch(JsonValue::isPlain);
    }
  }

  /** A string, a signed integer, true, false or null. */
  record Plain(String text) implements JsonValue {
    @Override
    public boolean isPlain() {
      return true;
    }
  }

  /**
   * A value of an SQL type that JSON text cannot name.
   *
   * @param type LONGLONG stands for an unsigned integer
   * @param content a number's or a date's text, or else the bytes in Base64
   */
  record Typed(ColumnType type, String content, String text) implements JsonValue {
    @Override
    public boolean isPlain() {
      // The server's parser can be a unit off in the last of many digits.
      return type == ColumnType.DOUBLE && content.length() < 16 && !content.contains("E");
    }
  }

  static JsonValue of(byte[] document) {
    return document.length == 0 ? new Plain("null") : read(document[0], document, 1);
  }

  /** A partial update, as the calls that would make it. */
  static String diff(String column, byte[] changes) {
    ByteBuffer in = ByteBuffer.wrap(changes);
    String calls = column;
    while (in.hasRemaining()) {
      String call = List.of("JSON_REPLACE", "JSON_INSERT", "JSON_REMOVE").get(in.get());
      String path = Wire.text(in, Wire.packed(in));
      boolean removes = call.equals("JSON_REMOVE");
      calls =
          (call.equals("JSON_INSERT") && path.endsWith("]") ? "JSON_ARRAY_INSERT" : call)
              + ("(" + calls + ", '" + path + "'")
              + (removes ? ")" : ", " + of(Wire.take(in, Wire.packed(in))).text() + ")");
    }
    return calls;
  }

  private static JsonValue read(int type, byte[] bytes, int at) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(at);
    return switch (type) {
      case 0, 1, 2, 3 -> container(bytes, in, type < 2, type % 2 == 0 ? 2 : 4);
      case 4 -> new Plain(List.of("null", "true", "false").get(in.get()));
      case 5 -> new Plain(Short.toString(in.getShort()));
      case 7 -> new Plain(Integer.toString(in.getInt()));
      case 9 -> new Plain(Long.toString(in.getLong()));
      case 6, 8, 10 ->
          number(ColumnType.LONGLONG, Long.toUnsignedString(Wire.little(in, 1 << (type / 2 - 2))));
      case 11 -> real(in.getDouble());
      case 12 -> new Plain(quote(Wire.text(in, length(in))));
      case 15 -> opaque(in.get() & 0xff, Wire.take(in, length(in)));
      default -> throw new IndexOutOfBoundsException("JSON type " + type);
    };
  }

  private static JsonValue container(byte[] bytes, ByteBuffer in, boolean keyed, int width) {
    int base = in.position();
    long count = Wire.little(in, width);
    Wire.skip(in, width);
    List<String> keys = new ArrayList<>();
    for (int i = 0; keyed && i < count; i++) {
      ByteBuffer key = in.duplicate().position(base + (int) Wire.little(in, width));
      keys.add(Wire.text(key, Wire.little(in, 2)));
    }
    List<JsonValue> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int type = in.get();
      int entry = in.position();
      int offset = (int) Wire.little(in, width);
      boolean inline = type >= 4 && type <= (width == 2 ? 6 : 8);
      if (!inline && offset <= 0) {
        throw new IndexOutOfBoundsException("a JSON value contains itself");
      }
      values.add(read(type, bytes, inline ? entry : base + offset));
    }
    if (!keyed) {
      return new Elements(values);
    }
    Map<String, JsonValue> members = new LinkedHashMap<>();
    for (int i = 0; i < count; i++) {
      members.put(keys.get(i), values.get(i));
    }
    return new Members(members);
  }

  private static long length(ByteBuffer in) {
    int part = in.get();
    return part >= 0 ? part : (part & 0x7f) | length(in) << 7;
  }

  private static JsonValue number(ColumnType type, String text) {
    return new Typed(type, text, text);
  }

  private static JsonValue real(double value) {
    String exact = Double.toString(value);
    double size = Math.abs(value);
    if (size >= 1e15 || size < 1e-15) {
      return new Typed(ColumnType.DOUBLE, exact, exact.replace(".0E", "E").replace('E', 'e'));
    }
    String plain = new BigDecimal(exact).stripTrailingZeros().toPlainString();
    return new Typed(ColumnType.DOUBLE, exact, plain.contains(".") ? plain : plain + ".0");
  }

  private static JsonValue opaque(int code, byte[] data) {
    ColumnType type = ColumnType.byCode(code);
    String content =
        switch (type) {
          case NEWDECIMAL ->
              AbstractRowsEventDataDeserializer.asBigDecimal(
                      data[0], data[1], Arrays.copyOfRange(data, 2, data.length))
                  .toPlainString();
          case DATE -> Temporal.dateTime(Wire.little(data, 0, 8), 0).substring(0, 10);
          case DATETIME, TIMESTAMP -> Temporal.dateTime(Wire.little(data, 0, 8), 6);
          case TIME -> Temporal.time(Wire.little(data, 0, 8), 6);
          default -> Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(data);
        };
    return switch (type) {
      case NEWDECIMAL -> number(type, content);
      case DATE, DATETIME, TIMESTAMP, TIME -> new Typed(type, content, quote(content));
      default -> new Typed(type, content, quote("base64:type" + code + ":" + content));
    };
  }

  private static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    JsonStringEncoder.getInstance().quoteAsString(text, quoted);
    return quoted.append('"').toString();
  }
}
