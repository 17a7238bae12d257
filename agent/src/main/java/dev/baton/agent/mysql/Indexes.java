package dev.baton.agent.mysql;

import dev.baton.policies.routine.IndexChange;
import dev.baton.policies.routine.IndexChange.Part;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Changes an index on one replica, outside its binary log. */
public final class Indexes {
  /** Held by the session that makes a change, which outlives a command that is killed. */
  private static final String LOCK = "'baton.rolling-ddl'";

  /** Replication queues behind a statement that waits for the table. */
  private static final int TABLE_LOCK_SECONDS = 30;

  private Indexes() {}

  public static IndexChange.Table examine(Session session, IndexChange change) throws SQLException {
    String where = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
    String schema = change.schema();
    String table = change.table();
    Map<String, IndexChange.Column> columns = new HashMap<>();
    boolean hasKey = false;
    for (Row row :
        session.rows(
            "SELECT COLUMN_NAME AS name, CHARACTER_MAXIMUM_LENGTH AS length, COLUMN_KEY = 'PRI' AS pri,"
                + " EXTRA LIKE 'VIRTUAL%' AS computed FROM information_schema.COLUMNS"
                + where,
            schema,
            table)) {
      hasKey |= row.flag("pri");
      columns.put(
          row.text("name").toLowerCase(Locale.ROOT),
          new IndexChange.Column(row.number("length"), row.flag("computed")));
    }
    List<Row> parts =
        session.rows(
            "SELECT COLUMN_NAME AS name, SUB_PART AS prefix, COLLATION = 'D' AS down, NON_UNIQUE AS plain,"
                + " INDEX_TYPE = 'BTREE' AND COLUMN_NAME IS NOT NULL AS btree FROM information_schema.STATISTICS"
                + where
                + " AND LOWER(INDEX_NAME) = LOWER(?) ORDER BY SEQ_IN_INDEX",
            schema,
            table,
            change.index());
    Row server =
        session.row(
            "SELECT @@global.binlog_format = 'ROW' AS by_row, (SELECT ENGINE FROM information_schema.TABLES"
                + where
                + ") AS engine",
            schema,
            table);
    return new IndexChange.Table(
        server.text("engine"),
        hasKey,
        columns,
        parts.isEmpty()
            ? null
            : new IndexChange.Index(
                !parts.get(0).flag("plain"),
                parts.stream().allMatch(row -> row.flag("btree")),
                parts.stream()
                    .map(row -> new Part(row.text("name"), row.number("prefix"), row.flag("down")))
                    .toList()),
        server.flag("by_row"),
        !session.dialect().version().is57());
  }

  /** Waits for an earlier run's statement, and then does what is left. */
  public static void apply(Session session, IndexChange change) throws SQLException {
    if (!session
        .row("SELECT GET_LOCK(" + LOCK + ", 31536000) AND @@read_only AS ready")
        .flag("ready")) {
      throw new SQLException("it is not read-only");
    }
    if (!change.isDoneOn(examine(session, change))) {
      Logins.unlogged(
          session,
          same ->
              same.execute(
                  "SET lock_wait_timeout = " + TABLE_LOCK_SECONDS + "; " + statement(change)));
    }
  }

  /** Ends the session of any change, and waits until its statement has been rolled back. */
  public static void stop(Session session) throws SQLException {
    // One that waits for the lock would otherwise take over.
    Fencing.kill(session, "INFO LIKE ?", "SELECT GET_LOCK(" + LOCK + "%");
    Fencing.kill(
        session, "ID = ?", session.row("SELECT IS_USED_LOCK(" + LOCK + ") AS id").number("id"));
    session.execute("DO GET_LOCK(" + LOCK + ", 31536000); DO RELEASE_LOCK(" + LOCK + ")");
  }

  /** These two need only the INDEX privilege, where ALTER TABLE would need far more. */
  public static String statement(IndexChange change) {
    String subject =
        " INDEX "
            + Session.identifier(change.index())
            + " ON "
            + Session.identifier(change.schema())
            + "."
            + Session.identifier(change.table());
    String online = " ALGORITHM=INPLACE LOCK=NONE";
    if (!change.adds()) {
      return "DROP" + subject + online;
    }
    return "CREATE"
        + subject
        + change.parts().stream().map(Indexes::part).collect(Collectors.joining(", ", " (", ")"))
        + (change.comment().isEmpty()
            ? ""
            : " COMMENT '" + change.comment().replace("\\", "\\\\").replace("'", "''") + "'")
        + (change.invisible() ? " INVISIBLE" : "")
        + online;
  }

  private static String part(Part part) {
    return Session.identifier(part.column())
        + (part.prefix() == 0 ? "" : "(" + part.prefix() + ")")
        + (part.descending() ? " DESC" : "");
  }
}
