package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;

/**
 * SQL that a transaction logged as text: DDL, or a change in statement format.
 *
 * @param context the kinds of event before it that its result depends on: INTVAR, RAND, USER_VAR
 */
public record Statement(String schema, String sql, Set<EventType> context, Event event) {
  private static final int POST_HEADER = 13;
  private static final int LOAD_POST_HEADER = 26;
  private static final int LONGEST_CONTROL = 400;
  private static final List<String> CONTROL =
      List.of("XA START ", "XA END ", "SAVEPOINT ", "ROLLBACK TO ");

  static boolean isIn(Event event) {
    return event.type() == EventType.QUERY || event.type() == EventType.EXECUTE_LOAD_QUERY;
  }

  /** Of a statement past the limit on one event, only the beginning is given. */
  static Statement of(Event event, Set<EventType> context) {
    ByteBuffer body = event.opening();
    String schema = Wire.text(body, toSchema(event, body));
    Wire.skip(body, 1);
    return new Statement(schema, Wire.text(body, body.remaining()), context, event);
  }

  /** Enough of the text to tell what sort of statement it is. */
  static String beginning(Event event) {
    ByteBuffer body = event.opening();
    Wire.skip(body, toSchema(event, body) + 1);
    return Wire.text(body, Math.min(body.remaining(), LONGEST_CONTROL));
  }

  /** Moves to the schema's name, and gives its length. */
  private static int toSchema(Event event, ByteBuffer body) {
    Wire.skip(body, 8);
    int length = body.get() & 0xff;
    Wire.skip(body, 2);
    long variables = Wire.little(body, 2);
    Wire.skip(
        body, variables + (event.type() == EventType.QUERY ? 0 : LOAD_POST_HEADER - POST_HEADER));
    return length;
  }

  /** The server writes these itself, in this spelling, and they change no row. */
  static boolean isControl(String sql) {
    return sql.equals("BEGIN")
        || sql.equals("COMMIT")
        || sql.equals("ROLLBACK")
        || CONTROL.stream().anyMatch(sql::startsWith);
  }
}
