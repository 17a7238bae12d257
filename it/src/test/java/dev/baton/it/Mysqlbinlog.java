package dev.baton.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.baton.orchestrator.sandbox.MysqlRelease;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What MySQL's own reader makes of a log, and how its notation maps to Baton's. */
final class Mysqlbinlog {
  private static final Pattern VALUE =
      Pattern.compile("(?s)###   @\\d+=(.*?) *(?:/\\* ([A-Z]+)[^*]* meta=\\d+ [^*]*\\*/)?");
  private static final Map<String, String> ESCAPES =
      Map.of("\\n", "\n", "\\r", "\r", "\\t", "\t", "\\b", "\b");

  private Mysqlbinlog() {}

  /** One column of one row image. Each character of the text stands for a byte. */
  record Value(String text, String type) {}

  static Path program(MysqlRelease release) {
    return release.mysqld().resolveSibling("mysqlbinlog");
  }

  /** Every value in the log, in order. It also checks each checksum. */
  static List<Value> values(MysqlRelease release, Path log, Path scratch) {
    Path out = scratch.resolve("mysqlbinlog.txt");
    Processes.Result result =
        Processes.run(
            new ProcessBuilder(
                program(release).toString(),
                "--no-defaults",
                "-vv",
                "--verify-binlog-checksum",
                "--base64-output=decode-rows",
                "--result-file=" + out,
                log.toString()));
    assertThat(result.status()).as("%s", result).isZero();
    List<Value> values = new ArrayList<>();
    for (String line : Unchecked.get(() -> Files.readString(out, ISO_8859_1)).split("\n", -1)) {
      Matcher match = VALUE.matcher(line);
      if (match.matches()) {
        values.add(new Value(match.group(1), String.valueOf(match.group(2))));
      }
    }
    return values;
  }

  /** False where it has no decoder: for geometry, and for JSON on 5.7. */
  static boolean decodes(Value value, MysqlRelease release) {
    return !value.text().startsWith("!! Don't know")
        && !(value.type().equals("JSON") && release.is("5.7") && !value.text().equals("NULL"));
  }

  static void assertAgrees(String ours, Value value) {
    String theirs = value.text();
    if (theirs.equals("NULL")) {
      assertThat(ours).isEqualTo(theirs);
      return;
    }
    switch (value.type()) {
      case "TINYINT", "SHORTINT", "MEDIUMINT", "INT", "LONGINT" ->
          // It prints both readings, even where the log says which is right.
          assertThat(ours)
              .isIn(theirs, theirs.split(" ", -1)[0], theirs.replaceAll(".*\\(|\\)", ""));
      case "YEAR" -> assertThat(ours).isEqualTo(theirs.equals("1900") ? "0" : theirs);
      case "ENUM" -> assertThat(ours).isEqualTo(theirs);
      case "DECIMAL" -> assertThat(new BigDecimal(ours)).isEqualByComparingTo(theirs);
      case "DOUBLE" -> assertThat(Double.valueOf(ours)).isEqualTo(Double.valueOf(theirs));
      case "FLOAT" -> assertClose(ours, theirs);
      case "VECTOR" -> {
        String[] elements = theirs.replaceAll("[\\[\\]]", "").split(",", -1);
        String[] own = ours.replaceAll(".*\\[|].*", "").split(",", -1);
        assertThat(own).hasSameSizeAs(elements);
        for (int i = 0; i < own.length; i++) {
          assertClose(own[i], elements[i]);
        }
      }
      case "BIT" -> assertThat(ours).isEqualTo(new BigInteger(bits(theirs), 2).toString());
      case "SET" -> {
        String[] bytes = bits(theirs).split("(?<=\\G.{8})", 0);
        assertThat(ours).isEqualTo("" + Integer.parseInt(bytes[1] + bytes[0], 2));
      }
      case "DATE" -> assertThat(ours).isEqualTo(theirs.replace(':', '-'));
      case "TIMESTAMP" -> assertThat(epoch(ours)).isEqualByComparingTo(theirs);
      // It prints a document that is one string without its quotes.
      case "JSON" -> assertThat(bytes(ours)).isIn(unescape(theirs), '"' + unescape(theirs) + '"');
      default -> assertThat(bytes(ours)).as(value.type()).isEqualTo(unescape(theirs));
    }
  }

  /** It prints six digits. */
  private static void assertClose(String ours, String theirs) {
    assertThat(Double.valueOf(ours)).isCloseTo(Double.valueOf(theirs), withinPercentage(0.001));
  }

  private static String bits(String literal) {
    return literal.replaceAll("[b']", "");
  }

  private static BigDecimal epoch(String literal) {
    String[] parts = literal.replace("'", "").replace(' ', 'T').split("\\.", -1);
    long seconds =
        parts[0].startsWith("0000")
            ? 0
            : LocalDateTime.parse(parts[0]).toEpochSecond(ZoneOffset.UTC);
    return new BigDecimal(
        seconds + "." + String.join("", Arrays.copyOfRange(parts, 1, parts.length)) + "0");
  }

  /** Of one of Baton's literals. */
  static String bytes(String literal) {
    return literal.startsWith("x'")
        ? new String(HexFormat.of().parseHex(literal, 2, literal.length() - 1), ISO_8859_1)
        : unescape(new String(literal.getBytes(UTF_8), ISO_8859_1));
  }

  private static String unescape(String quoted) {
    return Pattern.compile("''|\\\\x..|\\\\.")
        .matcher(quoted.substring(1, quoted.length() - 1))
        .replaceAll(
            match -> {
              String escape = match.group();
              return Matcher.quoteReplacement(
                  escape.length() == 4
                      ? Character.toString(Integer.parseInt(escape.substring(2), 16))
                      : ESCAPES.getOrDefault(escape, escape.substring(1)));
            });
  }
}
