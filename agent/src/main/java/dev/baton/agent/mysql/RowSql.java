package dev.baton.agent.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.baton.agent.binlog.Cell;
import dev.baton.agent.binlog.JsonValue;
import dev.baton.agent.binlog.Literals;
import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.RowImage;
import dev.baton.agent.binlog.TableName;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Logged rows as SQL, exact under {@link #SETTINGS}. */
public record RowSql(TableName name, Tables.Definition table) {
  /** No strict mode: a row may hold a zero date, or the empty value of an ENUM. */
  public static final String SETTINGS =
      "SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'";

  /** It changes a row only if that still is as the image before says. */
  public String statement(RowEvent.Change change) {
    List<Cell> after = stored(change.after());
    if (change.before().cells().isEmpty()) {
      return "INSERT INTO "
          + target()
          + (" (" + join(after, this::column, ", ") + ")")
          + (" VALUES (" + join(after, this::literal, ", ") + ")");
    }
    String which = " WHERE " + match(change.before()) + " LIMIT 1";
    if (change.after().cells().isEmpty()) {
      return "DELETE FROM " + target() + which;
    }
    List<Cell> changed =
        after.stream()
            .filter(cell -> field(cell).stamped() || !has(change.before(), cell))
            .toList();
    return "UPDATE "
        + target()
        + " SET "
        + join(changed.isEmpty() ? after : changed, c -> column(c) + " = " + literal(c), ", ")
        + which;
  }

  private static boolean has(RowImage image, Cell cell) {
    return image.cells().stream()
        .anyMatch(
            other ->
                other.column().index() == cell.column().index()
                    && Arrays.equals(other.bytes(), cell.bytes()));
  }

  /** Finds the row, and keeps it as it is until the transaction ends. */
  String lock(RowImage image) {
    return "SELECT 1 FROM " + target() + " WHERE " + match(image) + " LIMIT 1 LOCK IN SHARE MODE";
  }

  /** Names the row for a person. */
  public String key(RowImage image) {
    List<Cell> key = image.cells().stream().filter(cell -> field(cell).key()).toList();
    return key.isEmpty()
        ? "a row of " + name
        : name + " (" + join(key, cell -> field(cell).name() + " = " + literal(cell), ", ") + ")";
  }

  private String match(RowImage image) {
    return join(stored(image), this::test, " AND ");
  }

  /** Byte for byte: a collation would take a change of case or of padding for none. */
  private String test(Cell cell) {
    String column = column(cell);
    if (cell.bytes() == null) {
      return column + " IS NULL";
    }
    return switch (cell.column().type()) {
      case ENUM, SET, BIT -> "CAST(" + column + " AS UNSIGNED) = " + literal(cell);
      case GEOMETRY, VECTOR -> "CAST(" + column + " AS BINARY) = " + literal(cell);
      case STRING, VARCHAR, VAR_STRING, BLOB -> column + " = CAST(" + literal(cell) + " AS BINARY)";
      default -> column + " = " + literal(cell);
    };
  }

  private String literal(Cell cell) {
    Tables.Field field = field(cell);
    ColumnType type = cell.column().type();
    byte[] bytes = cell.bytes();
    if (bytes == null) {
      return "NULL";
    }
    if (type == ColumnType.JSON) {
      return json(JsonValue.of(bytes));
    }
    Object value = Objects.requireNonNull(cell.value(field.unsigned()));
    if (value instanceof byte[]) {
      // The log leaves out the zeros that pad a BINARY column.
      return field.charset().startsWith("utf8")
              || field.charset().equals("ascii")
              || isAscii(field, bytes)
          ? Literals.of(bytes)
          : Literals.hex(
              field.type().equals("binary") ? Arrays.copyOf(bytes, cell.column().meta()) : bytes);
    }
    if (value instanceof Float || value instanceof Double) {
      return real(Double.toString(((Number) value).doubleValue()));
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value instanceof String time ? "'" + time + "'" : value.toString();
  }

  private static boolean isAscii(Tables.Field field, byte[] bytes) {
    return field.charset().startsWith("latin")
        && new String(bytes, UTF_8).chars().allMatch(c -> c < 128);
  }

  /** Without an exponent it would be read as a decimal. */
  private static String real(String text) {
    return text.contains("E") ? text : text + "E0";
  }

  private static String json(JsonValue value) {
    if (value instanceof JsonValue.Members object && !value.isPlain()) {
      return object.members().entrySet().stream()
          .map(member -> text(member.getKey()) + ", " + json(member.getValue()))
          .collect(Collectors.joining(", ", "JSON_OBJECT(", ")"));
    }
    if (value instanceof JsonValue.Elements array && !value.isPlain()) {
      return array.elements().stream()
          .map(RowSql::json)
          .collect(Collectors.joining(", ", "JSON_ARRAY(", ")"));
    }
    return "CAST("
        + (value instanceof JsonValue.Typed typed ? typed(typed) : text(value.text()))
        + " AS JSON)";
  }

  private static String typed(JsonValue.Typed value) {
    String content = value.content();
    return switch (value.type()) {
      case DOUBLE -> real(content);
      case LONGLONG -> "CAST(" + content + " AS UNSIGNED)";
      case NEWDECIMAL ->
          "CAST(" + content + " AS DECIMAL(65, " + new BigDecimal(content).scale() + "))";
      case DATE -> "DATE '" + content + "'";
      case TIME -> "TIME '" + content + "'";
      case DATETIME, TIMESTAMP -> "TIMESTAMP '" + content + "'";
      default -> Literals.hex(Base64.getMimeDecoder().decode(content));
    };
  }

  private static String text(String text) {
    String literal = Literals.of(text.getBytes(UTF_8));
    return literal.startsWith("x") ? "_utf8mb4 " + literal : literal;
  }

  private List<Cell> stored(RowImage image) {
    return image.cells().stream().filter(cell -> !field(cell).generated()).toList();
  }

  private Tables.Field field(Cell cell) {
    return table.fields().get(cell.column().index());
  }

  private String column(Cell cell) {
    return Session.identifier(field(cell).name());
  }

  private String target() {
    return Session.identifier(name.schema()) + "." + Session.identifier(name.name());
  }

  private static String join(List<Cell> cells, Function<Cell, String> text, String separator) {
    return cells.stream().map(text).collect(Collectors.joining(separator));
  }
}
