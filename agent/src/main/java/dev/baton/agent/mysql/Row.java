package dev.baton.agent.mysql;

import dev.baton.policies.value.GtidSet;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One row of a result, by column name. */
final class Row {
  private final Map<String, String> values = new HashMap<>();

  /** NULL is left out. */
  static List<Row> all(ResultSet result, boolean oldSpelling) throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    List<Row> rows = new ArrayList<>();
    while (result.next()) {
      Row row = new Row();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        String value = result.getString(i);
        if (value != null) {
          String label = columns.getColumnLabel(i);
          row.values.put(oldSpelling ? OldSpelling.label(label) : label, value);
        }
      }
      rows.add(row);
    }
    return rows;
  }

  /** The two columns of SHOW STATUS, as one row. */
  static Row ofStatus(List<Row> variables) {
    Row row = new Row();
    for (Row variable : variables) {
      row.values.put(variable.text("Variable_name"), variable.text("Value"));
    }
    return row;
  }

  /** Empty for NULL. */
  String text(String column) {
    return values.getOrDefault(column, "");
  }

  long number(String column) {
    String text = text(column);
    return text.isEmpty() ? 0 : Long.parseLong(text);
  }

  boolean flag(String column) {
    String text = text(column);
    return text.equals("1") || text.equals("ON") || text.equals("Yes");
  }

  GtidSet gtids(String column) {
    return GtidSet.parse(text(column));
  }
}
