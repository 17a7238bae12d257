package dev.baton.agent.binlog;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Strings as MySQL reads them, on one line and with nothing that could drive a terminal. */
public final class Literals {
  private Literals() {}

  /** In quotes if it is printable UTF-8, else in hexadecimal. */
  public static String of(byte[] bytes) {
    String quoted = quoted(bytes);
    return quoted != null ? quoted : hex(bytes);
  }

  public static String hex(byte[] bytes) {
    return "x'" + HexFormat.of().formatHex(bytes) + "'";
  }

  public static @Nullable String quoted(byte[] bytes) {
    String text;
    try {
      text = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException binary) {
      return null;
    }
    StringBuilder out = new StringBuilder(text.length() + 2).append('\'');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      switch (c) {
        case '\'' -> out.append("''");
        case '\\' -> out.append("\\\\");
        case '\n' -> out.append("\\n");
        case '\r' -> out.append("\\r");
        case '\t' -> out.append("\\t");
        default -> {
          if (Character.isISOControl(c)) {
            return null;
          }
          out.append(c);
        }
      }
    }
    return out.append('\'').toString();
  }
}
