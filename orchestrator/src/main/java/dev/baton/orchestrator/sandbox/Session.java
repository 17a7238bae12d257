package dev.baton.orchestrator.sandbox;

import dev.baton.agent.mysql.OldSpelling;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** One connection to a sandbox server. Values come back as text, and NULL as the empty string. */
public final class Session implements AutoCloseable {
  private final Connection connection;
  private final boolean oldSpelling;

  /** An error from the server, or a lost connection. */
  public static final class Refusal extends RuntimeException {
    private final int code;

    Refusal(SQLException cause) {
      super(cause.getMessage(), cause);
      code = cause.getErrorCode();
    }

    public int code() {
      return code;
    }
  }

  /** Connects to {@code host:port} with Connector/J's options, the user among them. */
  public Session(String endpoint, Map<String, String> options) {
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "sslMode", "DISABLED",
            "allowPublicKeyRetrieval", "true",
            "connectTimeout", "1000",
            "socketTimeout", "60000"));
    properties.putAll(options);
    try {
      connection = DriverManager.getConnection("jdbc:mysql://" + endpoint + "/", properties);
      oldSpelling = OldSpelling.isNeededBy(connection);
    } catch (SQLException failed) {
      throw new Refusal(failed);
    }
  }

  public Session execute(String... statements) {
    Arrays.stream(statements).forEach(this::rows);
    return this;
  }

  /** Runs one statement, with a value for each question mark. */
  public List<Map<String, String>> rows(String sql, Object... values) {
    try (PreparedStatement statement =
        connection.prepareStatement(oldSpelling ? OldSpelling.statement(sql) : sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      return statement.execute() ? read(statement.getResultSet()) : List.of();
    } catch (SQLException failed) {
      throw new Refusal(failed);
    }
  }

  private List<Map<String, String>> read(ResultSet result) throws SQLException {
    List<Map<String, String>> rows = new ArrayList<>();
    while (result.next()) {
      Map<String, String> row = new LinkedHashMap<>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        String label = result.getMetaData().getColumnLabel(i);
        row.put(
            oldSpelling ? OldSpelling.label(label) : label,
            Objects.toString(result.getString(i), ""));
      }
      rows.add(row);
    }
    return rows;
  }

  /** The first value of each row. */
  public List<String> column(String sql, Object... values) {
    return rows(sql, values).stream().map(row -> row.values().iterator().next()).toList();
  }

  /** Drops the connection, even while another thread waits on it. */
  @Override
  public void close() {
    Unchecked.run(() -> connection.abort(Runnable::run));
  }
}
