package dev.baton.agent.mysql;

import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A user's table, as a comparison needs it.
 *
 * @param transactional it can be read as of a snapshot
 * @param key the columns that it is cut into chunks by; none if it has no index that will do
 */
public record Table(
    String schema,
    String name,
    boolean transactional,
    long estimatedRows,
    List<Column> columns,
    List<Column> key) {
  private static final Pattern ORDERED =
      Pattern.compile(
          "(tiny|small|medium|big)?int|decimal|date|time|datetime|timestamp|year|(var)?(char|binary)");
  static final String OF_USERS =
      " TABLE_SCHEMA NOT IN ('mysql', 'sys', 'performance_schema', 'information_schema', 'baton')";

  /** A stored column. Only text has a collation. */
  public record Column(String name, String type, boolean nullable, String collation) {
    /** A bound on it can be written exactly, and compares as the index sorts. */
    boolean canBound() {
      return !nullable && ORDERED.matcher(type).matches();
    }
  }

  /** Every table but MySQL's and Baton's own, by its name in SQL. */
  public static Map<String, Table> all(Session session) throws SQLException {
    List<List<Row>> results =
        session.batch(
            "SELECT TABLE_SCHEMA AS db, TABLE_NAME AS tab, ENGINE AS engine, TABLE_ROWS AS estimate FROM information_schema.TABLES WHERE TABLE_TYPE = 'BASE TABLE' AND"
                + OF_USERS
                + "; SELECT TABLE_SCHEMA AS db, TABLE_NAME AS tab, COLUMN_NAME AS name, DATA_TYPE AS type, IS_NULLABLE = 'YES' AS nullable, COLLATION_NAME AS coll"
                + " FROM information_schema.COLUMNS WHERE EXTRA NOT LIKE '%VIRTUAL GENERATED%' AND"
                + OF_USERS
                + " ORDER BY ORDINAL_POSITION"
                + "; SELECT TABLE_SCHEMA AS db, TABLE_NAME AS tab, INDEX_NAME AS idx, IF(SUB_PART IS NULL, COLUMN_NAME, NULL) AS name"
                + " FROM information_schema.STATISTICS WHERE INDEX_TYPE = 'BTREE' AND"
                + OF_USERS
                + " ORDER BY INDEX_NAME <> 'PRIMARY', NON_UNIQUE, INDEX_NAME, SEQ_IN_INDEX");
    Map<String, List<Row>> columns =
        results.get(1).stream().collect(Collectors.groupingBy(Table::sqlName));
    Map<String, List<Row>> indexes =
        results.get(2).stream().collect(Collectors.groupingBy(Table::sqlName));
    Map<String, Table> tables = new TreeMap<>();
    for (Row row : results.get(0)) {
      List<Column> stored =
          columns.getOrDefault(sqlName(row), List.of()).stream()
              .map(
                  column ->
                      new Column(
                          column.text("name"),
                          column.text("type"),
                          column.flag("nullable"),
                          column.text("coll")))
              .toList();
      tables.put(
          sqlName(row),
          new Table(
              row.text("db"),
              row.text("tab"),
              row.text("engine").equals("InnoDB"),
              row.number("estimate"),
              stored,
              key(stored, indexes.getOrDefault(sqlName(row), List.of()))));
    }
    return tables;
  }

  /**
   * The leading columns of the best index. They need not be unique: a chunk then holds more rows.
   */
  private static List<Column> key(List<Column> columns, List<Row> parts) {
    Map<String, Column> usable =
        columns.stream()
            .filter(Column::canBound)
            .collect(Collectors.toMap(Column::name, column -> column));
    return parts.stream()
        .collect(
            Collectors.groupingBy(
                part -> part.text("idx"), LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(
            index ->
                index.stream()
                    .map(part -> part.text("name"))
                    .takeWhile(usable::containsKey)
                    .map(name -> Objects.requireNonNull(usable.get(name)))
                    .toList())
        .filter(leading -> !leading.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  static String sqlName(Row row) {
    return sqlName(row.text("db"), row.text("tab"));
  }

  private static String sqlName(String schema, String name) {
    return Session.identifier(schema) + "." + Session.identifier(name);
  }

  String sqlName() {
    return sqlName(schema, name);
  }

  /** Indexes may differ, as they do during a rolling change. */
  public boolean hasColumnsOf(Table other) {
    return shape().equals(other.shape());
  }

  private List<Column> shape() {
    return columns.stream()
        .map(
            column ->
                new Column(
                    column.name(),
                    column.type().replace("geometryc", "geomc"),
                    column.nullable(),
                    column.collation().replace("utf8mb3", "utf8")))
        .toList();
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
