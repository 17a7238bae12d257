package dev.baton.agent.mysql;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Variables;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sums up a table's rows, a chunk at a time, in a way that every version agrees on. */
public final class Checksums {
  private static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final int DEADLOCK = 1213;

  /** If this process hangs, the server ends its session and so its lock. */
  private static final int LONGEST_IDLE_LOCK_SECONDS = 5;

  private static final Pattern LARGE =
      Pattern.compile(".*(blob|text|json|geom|point|linestring|polygon).*");

  /** The rows above one key and up to another. A bound is SQL literals; none means no limit. */
  public record Chunk(Table table, List<String> after, List<String> upTo) {
    public boolean isLast() {
      return upTo.isEmpty();
    }

    /** Selects its rows. */
    public String condition() {
      return Stream.of(compare(after, ">", ">"), compare(upTo, "<", "<="))
          .filter(side -> !side.isEmpty())
          .reduce((low, high) -> low + " AND " + high)
          .orElse("TRUE");
    }

    /** Spelled out, since MySQL uses no index for an inequality between rows. */
    private String compare(List<String> bound, String strict, String last) {
      String rest = "";
      for (int i = bound.size() - 1; i >= 0; i--) {
        String column = Session.identifier(table.key().get(i).name());
        rest =
            rest.isEmpty()
                ? column + " " + last + " " + bound.get(i)
                : "("
                    + column
                    + " "
                    + strict
                    + " "
                    + bound.get(i)
                    + " OR "
                    + column
                    + " = "
                    + bound.get(i)
                    + " AND "
                    + rest
                    + ")";
      }
      return rest;
    }
  }

  /** A sum and not an XOR, in which two equal rows of a keyless table would cancel out. */
  public record Sum(long rows, String digest) {}

  private Checksums() {}

  /** The chunk of about so many rows that follows a bound. */
  public static Chunk next(Session session, Table table, List<String> after, long rows)
      throws SQLException {
    List<String> names =
        table.key().stream().map(column -> Session.identifier(column.name())).toList();
    if (names.isEmpty()) {
      return new Chunk(table, after, List.of());
    }
    String key = String.join(", ", names);
    List<Row> end =
        session.rows(
            "SELECT "
                + IntStream.range(0, names.size())
                    .mapToObj(i -> "HEX(CAST(" + names.get(i) + " AS BINARY)) AS k" + i)
                    .collect(Collectors.joining(", "))
                + " FROM (SELECT "
                + key
                + " FROM "
                + table.sqlName()
                + " WHERE "
                + new Chunk(table, after, List.of()).condition()
                + " ORDER BY "
                + key
                + " LIMIT 1 OFFSET "
                + (rows - 1)
                + ") AS bound");
    return new Chunk(
        table,
        after,
        end.isEmpty()
            ? List.of()
            : IntStream.range(0, names.size())
                .mapToObj(i -> literal(table.key().get(i), end.get(0).text("k" + i)))
                .toList());
  }

  private static String literal(Table.Column column, String hex) {
    if (!column.collation().isEmpty()) {
      // With no collation of its own, the literal takes the column's.
      return "_" + column.collation().replaceFirst("_.*", "") + " X'" + hex + "'";
    }
    if (column.type().endsWith("binary")) {
      return "X'" + hex + "'";
    }
    String text = new String(HexFormat.of().parseHex(hex), StandardCharsets.US_ASCII);
    return column.type().matches(".*(date|time).*") ? "'" + text + "'" : text;
  }

  public static Sum of(Session session, Chunk chunk) throws SQLException {
    String cells =
        chunk.table().columns().stream().map(Checksums::cell).collect(Collectors.joining(", "));
    Row row =
        session.row(
            "SELECT COUNT(*) AS n, SUM(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', "
                + cells
                + "), 256), 16), 16, 10) AS UNSIGNED)) AS digest FROM "
                + chunk.table().sqlName()
                + " WHERE "
                + chunk.condition());
    return new Sum(row.number("n"), row.text("digest"));
  }

  /**
   * In hexadecimal no cell can pass for NULL or for two cells, and no character set converts it.
   */
  private static String cell(Table.Column column) {
    String name = Session.identifier(column.name());
    // Beyond max_allowed_packet a concatenation is NULL; and as text a FLOAT has six digits only.
    String value =
        LARGE.matcher(column.type()).matches()
            ? "SHA2(" + name + ", 256)"
            : column.type().equals("float") ? name + " + 0e0" : name;
    return "IFNULL(HEX(CAST(" + value + " AS BINARY)), 'NULL')";
  }

  /**
   * Keeps writers off a table; false if that takes a second. A shared lock holds nobody up while it
   * waits, and so is never granted on a table that always has a writer. An exclusive one is.
   */
  public static boolean lock(Session session, Table table, boolean exclusive) throws SQLException {
    String mode = exclusive ? " WRITE" : " READ";
    String tables =
        withParents(session, table).stream()
            .map(name -> name + mode)
            .collect(Collectors.joining(", "));
    try {
      session.execute(
          "SET lock_wait_timeout = 1; LOCK TABLES "
              + tables
              + "; SET wait_timeout = "
              + LONGEST_IDLE_LOCK_SECONDS);
      return true;
    } catch (SQLException error) {
      if (error.getErrorCode() != LOCK_WAIT_TIMEOUT && error.getErrorCode() != DEADLOCK) {
        throw error;
      }
      return false;
    }
  }

  /** Before 8.0 a cascading foreign key changes a table past its lock. */
  private static Set<String> withParents(Session session, Table table) throws SQLException {
    Set<String> tables = new TreeSet<>(Set.of(table.sqlName()));
    List<Row> cascades =
        session.dialect().version().series() >= 800
            ? List.of()
            : session.rows(
                "SELECT CONSTRAINT_SCHEMA AS db, TABLE_NAME AS tab, UNIQUE_CONSTRAINT_SCHEMA AS parent_db, REFERENCED_TABLE_NAME AS parent"
                    + " FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONCAT(UPDATE_RULE, DELETE_RULE) REGEXP 'CASCADE|SET'");
    for (int known = 0; known < tables.size(); ) {
      known = tables.size();
      cascades.stream()
          .filter(key -> tables.contains(Table.sqlName(key)))
          .forEach(
              key ->
                  tables.add(
                      Session.identifier(key.text("parent_db"))
                          + "."
                          + Session.identifier(key.text("parent"))));
    }
    return tables;
  }

  /** Succeeds only if the lock was held throughout, since a session never reconnects. */
  public static void unlock(Session session) throws SQLException {
    session.execute("UNLOCK TABLES; SET wait_timeout = 3600");
  }

  public static void beginSnapshot(Session session) throws SQLException {
    session.execute(
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT");
  }

  public static void endSnapshot(Session session) throws SQLException {
    session.execute("COMMIT");
  }

  /** Whether its workers may commit a heartbeat before what came earlier. */
  public static boolean mayReorder(Session session) throws SQLException {
    Variables variables = Inspections.variables(session);
    return variables.number("replica_parallel_workers") > 1
        && variables.isOff("replica_preserve_commit_order");
  }

  /** How far the server has received, and the point before which it has applied everything. */
  public static Channel channel(Session session) throws SQLException {
    return session.rows(Channels.STATUS).stream()
        .map(Channels::parse)
        .findFirst()
        .orElseThrow(() -> new SQLException("it has no replication channel"));
  }
}
