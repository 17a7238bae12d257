package dev.baton.orchestrator.cli;

import dev.baton.agent.store.Json;
import java.io.Console;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Text for a terminal. */
final class Text {
  private Text() {}

  /** Reasons and server messages are users' text, and must not drive the terminal. */
  static String printable(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }

  /** Null with no terminal; the launcher keeps it so on later JDKs. */
  static @Nullable Console terminal() {
    return System.console();
  }

  /** Left-aligned columns. */
  static void table(List<List<String>> rows) {
    columns(rows).forEach(Text::println);
  }

  static List<String> columns(List<List<String>> rows) {
    List<String> lines = new ArrayList<>();
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        line.append(row.get(column))
            .append(" ".repeat(widths[column] - row.get(column).length() + 2));
      }
      lines.add(line.toString().stripTrailing());
    }
    return lines;
  }

  static void println(Colour colour, String line) {
    System.out.println(colour.paint(printable(line)));
  }

  static void println(String line) {
    System.out.println(printable(line));
  }

  /** Plans and progress go to standard error, which leaves standard output to the result. */
  static void progress(String line) {
    System.err.println(printable(line));
  }

  static void json(Object value) {
    System.out.println(Json.pretty(value));
  }
}
