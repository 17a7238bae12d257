package dev.baton.agent.mysql;

import dev.baton.agent.binlog.RowEvent;
import dev.baton.agent.binlog.TableName;
import dev.baton.agent.binlog.Transaction;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** The heartbeat table. Each heartbeat transaction adds one to the counts of its term. */
public final class Heartbeats {
  static final String WRITTEN = "CAST(UNIX_TIMESTAMP(written_at) * 1000000 AS SIGNED)";
  private static final String INSERT = "INSERT INTO baton.heartbeat";
  private static final TableName TABLE = new TableName("baton", "heartbeat");

  private Heartbeats() {}

  /** A heartbeat that can be found again in any server's binary log, by its random mark. */
  record Marker(long term, long beats, long mark, long writtenAt) {}

  /** The latest heartbeat on a server, and that server's time; both in epoch microseconds. */
  public record Beat(long writtenAt, long now) {}

  /**
   * Why a heartbeat has not committed.
   *
   * @param progress changes whenever a commit completes
   * @param locked it waits for somebody's lock, such as a backup's
   * @param feeds the replicas' sessions, if a new write could now be acknowledged; else none
   */
  public record Holdup(String progress, boolean awaitsAcks, boolean locked, Set<Long> feeds) {}

  /**
   * Waits on the server, so that its death ends the wait at once. Baton's account can write through
   * plain {@code read_only}, so it has to ask.
   */
  public static boolean isOpen(Session session, long afterMillis) throws SQLException {
    return session
        .row(
            "DO SLEEP("
                + BigDecimal.valueOf(afterMillis, 3)
                + "); SELECT NOT (@@read_only OR @@offline_mode) AS open")
        .flag("open");
  }

  public static void beat(Session session, long term) throws SQLException {
    beat(session, term, 0);
  }

  /** Each slot is a row, so a heartbeat in another does not wait for this one's lock. */
  public static void beat(Session session, long term, int slot) throws SQLException {
    long mark = ThreadLocalRandom.current().nextLong(1L << 60, Long.MAX_VALUE);
    session.execute(
        INSERT
            + " (term, slot, beats, written_at, mark) VALUES (?, ?, 1, NOW(6), ?)"
            + " ON DUPLICATE KEY UPDATE beats = beats + 1, written_at = NOW(6), mark = ?",
        term,
        slot,
        mark,
        mark);
  }

  /** The last heartbeat of each recent term, latest first. */
  static List<Marker> markers(Session session) throws SQLException {
    return session
        .rows(
            "SELECT term, beats, mark, "
                + WRITTEN
                + " AS written FROM baton.heartbeat WHERE slot = 0 ORDER BY term DESC LIMIT 1000")
        .stream()
        .map(
            row ->
                new Marker(
                    row.number("term"),
                    row.number("beats"),
                    row.number("mark"),
                    row.number("written")))
        .toList();
  }

  public static boolean isHeartbeat(Transaction transaction) {
    return transaction.hasRows()
        ? transaction.tables().equals(Set.of(TABLE))
        : transaction.size() < 1_000
            && transaction.statements().stream()
                .anyMatch(statement -> statement.sql().startsWith(INSERT));
  }

  /**
   * A mark is in the text of a statement, and in the after image of a row however few its columns.
   */
  static boolean carries(Transaction heartbeat, Marker marker) {
    Long mark = marker.mark();
    return heartbeat.statements().stream()
            .anyMatch(statement -> statement.sql().endsWith("mark = " + mark))
        || heartbeat.rowEvents().stream()
            .flatMap(event -> event.rows().stream())
            .map(RowEvent.Change::after)
            .filter(Objects::nonNull)
            .flatMap(image -> image.cells().stream())
            .anyMatch(cell -> mark.equals(cell.value()));
  }

  public static Beat latest(Session session) throws SQLException {
    Row row =
        session.row(
            """
            SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED) AS now,
              (SELECT CAST(UNIX_TIMESTAMP(written_at) * 1000000 AS SIGNED)
               FROM baton.heartbeat WHERE slot = 0 ORDER BY term DESC LIMIT 1) AS written
            """);
    return new Beat(row.number("written"), row.number("now"));
  }

  public static Holdup holdup(Session session, long heartbeatSession) throws SQLException {
    Dialect dialect = session.dialect();
    List<List<Row>> results =
        session.batch(
            "SELECT @@global.gtid_executed AS executed, @@read_only OR @@offline_mode AS closed, @@"
                + dialect.sourceVariable("wait_for_replica_count")
                + " AS needed; SHOW GLOBAL STATUS LIKE ?;"
                + " SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ?"
                + " AND (STATE LIKE 'Waiting for % lock' OR STATE IN ('update', 'Waiting for table flush'));"
                + " SELECT ID AS id FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'",
            dialect.sourceStatus("%"),
            heartbeatSession);
    Row server = results.get(0).get(0);
    Row status = Row.ofStatus(results.get(1));
    boolean enough =
        !server.flag("closed")
            && status.number(dialect.sourceStatus("clients")) >= server.number("needed");
    return new Holdup(
        server.text("executed") + " " + status.text(dialect.sourceStatus("yes_tx")),
        status.number(dialect.sourceStatus("wait_sessions")) > 0,
        !results.get(2).isEmpty(),
        enough
            ? results.get(3).stream().map(row -> row.number("id")).collect(Collectors.toSet())
            : Set.of());
  }
}
