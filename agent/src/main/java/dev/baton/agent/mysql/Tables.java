package dev.baton.agent.mysql;

import dev.baton.agent.binlog.TableName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a server knows of its tables and the log does not say. Each is read once. */
public final class Tables {
  /**
   * A table as it is now.
   *
   * @param engine empty if there is no such table
   */
  public record Definition(String engine, List<Field> fields, List<Cascade> cascades) {}

  /**
   * A column as it is now.
   *
   * @param charset empty unless it holds text
   * @param stamped the server sets it whenever the row changes
   */
  public record Field(
      String name,
      String type,
      boolean unsigned,
      String charset,
      boolean generated,
      boolean stamped,
      boolean key) {}

  /** A column whose change, or whose row's deletion, changes rows of {@code child}. */
  public record Cascade(String child, String column, boolean onDelete, boolean onUpdate) {}

  private static final String CASCADES =
      """
      SELECT k.REFERENCED_TABLE_SCHEMA AS db, k.REFERENCED_TABLE_NAME AS parent,
        k.REFERENCED_COLUMN_NAME AS col, CONCAT(k.TABLE_SCHEMA, '.', k.TABLE_NAME) AS child,
        r.DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') AS deletes,
        r.UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION') AS updates
      FROM information_schema.REFERENTIAL_CONSTRAINTS r
      JOIN information_schema.KEY_COLUMN_USAGE k
        USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME)
      WHERE k.REFERENCED_TABLE_NAME IS NOT NULL
      """;

  private final Session session;
  private final Map<TableName, Definition> known = new HashMap<>();
  private @Nullable List<Row> foreignKeys;

  public Tables(Session session) {
    this.session = session;
  }

  public Definition of(TableName table) throws SQLException {
    Definition definition = known.get(table);
    if (definition == null) {
      definition = read(table);
      known.put(table, definition);
    }
    return definition;
  }

  private Definition read(TableName table) throws SQLException {
    if (foreignKeys == null) {
      foreignKeys = session.rows(CASCADES);
    }
    List<List<Row>> results =
        session.batch(
            """
            SELECT ENGINE AS engine FROM information_schema.TABLES
              WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?;
            SELECT COLUMN_NAME AS name, DATA_TYPE AS type, COLUMN_TYPE LIKE '%unsigned%' AS plus,
              CHARACTER_SET_NAME AS charset, GENERATION_EXPRESSION <> '' AS derived,
              EXTRA AS extra, COLUMN_KEY = 'PRI' AS keyed
            FROM information_schema.COLUMNS
              WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION
            """,
            table.schema(), table.name(), table.schema(), table.name());
    return new Definition(
        results.get(0).isEmpty() ? "" : results.get(0).get(0).text("engine"),
        results.get(1).stream().map(Tables::field).toList(),
        foreignKeys.stream()
            .filter(
                row ->
                    row.text("db").equalsIgnoreCase(table.schema())
                        && row.text("parent").equalsIgnoreCase(table.name()))
            .map(
                row ->
                    new Cascade(
                        row.text("child"),
                        row.text("col"),
                        row.flag("deletes"),
                        row.flag("updates")))
            .toList());
  }

  private static Field field(Row row) {
    return new Field(
        row.text("name"),
        row.text("type"),
        row.flag("plus"),
        row.text("charset"),
        row.flag("derived"),
        row.text("extra").toLowerCase(Locale.ROOT).contains("on update"),
        row.flag("keyed"));
  }
}
