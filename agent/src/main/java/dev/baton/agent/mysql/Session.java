package dev.baton.agent.mysql;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import dev.baton.agent.config.Secret;
import dev.baton.policies.value.Incarnation;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One connection. It never reconnects, so it never outlives the run of mysqld that it met. */
public final class Session implements AutoCloseable {
  private static final int CONNECT_MILLIS = 1_500;

  /** Long, because MySQL blocks a host after a hundred abandoned logins in a row. */
  private static final int LOGIN_MILLIS = 10_000;

  /** During a rotation, the password that each server took last. A denied login may be punished. */
  private static final Map<String, Secret> WORKED = new ConcurrentHashMap<>();

  private final Endpoint endpoint;
  private final Connection connection;
  private final Socket socket;
  private final boolean oldSpelling;
  private @Nullable Dialect dialect;

  private Session(Endpoint endpoint, Connection connection, Socket socket) throws SQLException {
    this.oldSpelling = OldSpelling.isNeededBy(connection);
    this.endpoint = endpoint;
    this.connection = connection;
    this.socket = socket;
  }

  /** {@code accepted} runs once the host has accepted the connection, before mysqld has spoken. */
  public static Session open(Endpoint endpoint, Runnable accepted) throws SQLException {
    if (endpoint.otherPassword() == null) {
      return logIn(endpoint, accepted);
    }
    String account = endpoint.user() + "@" + endpoint.place();
    Secret last = WORKED.getOrDefault(account, endpoint.password());
    Endpoint first =
        last.reveal().equals(endpoint.password().reveal())
            ? endpoint
            : endpoint.withPasswordsSwapped();
    try {
      return logIn(first, accepted);
    } catch (SQLException error) {
      if (!Errors.isDenied(error)) {
        throw error;
      }
      Session session = logIn(first.withPasswordsSwapped(), accepted);
      WORKED.put(account, session.endpoint.password());
      return session;
    }
  }

  private static Session logIn(Endpoint endpoint, Runnable accepted) throws SQLException {
    Properties options = new Properties();
    options.setProperty("user", endpoint.user());
    options.setProperty("password", endpoint.password().reveal());
    options.setProperty("socketFactory", Sockets.class.getName());
    options.setProperty("connectTimeout", String.valueOf(CONNECT_MILLIS));
    options.setProperty("socketTimeout", String.valueOf(LOGIN_MILLIS));
    options.setProperty("sslMode", endpoint.trust() == null ? "PREFERRED" : "REQUIRED");
    options.setProperty("tlsCiphersuites", String.join(",", Tls.CIPHERS));
    // The server takes a Unix socket as secure, and would read the key request as the password.
    options.setProperty("allowPublicKeyRetrieval", String.valueOf(endpoint.socket() == null));
    // Logged statements carry it, and a 5.7 replica does not know the newer default.
    options.setProperty("connectionCollation", "utf8mb4_general_ci");
    options.setProperty("allowMultiQueries", "true");
    options.setProperty("useLocalSessionState", "true");
    options.setProperty("enableEscapeProcessing", "false");
    options.setProperty("processEscapeCodesForPrepStmts", "false");
    options.setProperty("cachePrepStmts", "true");
    // By default the driver asks the kernel how much has arrived before it reads.
    options.setProperty("useReadAheadInput", "false");
    options.setProperty("useUnbufferedInput", "false");
    options.setProperty("openTelemetry", "DISABLED");
    options.setProperty("connectionAttributes", "program_name:baton");
    options.setProperty(
        "sessionVariables",
        "autocommit=1,sql_mode='STRICT_TRANS_TABLES',time_zone='+00:00',long_query_time=3600,"
            + "max_execution_time=0,wait_timeout=3600,transaction_read_only=0");
    AtomicReference<Socket> socket = new AtomicReference<>();
    Sockets.DIAL.set(
        new Sockets.Dial(
            endpoint,
            raw -> {
              socket.set(raw);
              accepted.run();
            }));
    try {
      String url = "jdbc:mysql://" + endpoint.member().address() + "/";
      Connection connection = new NonRegisteringDriver().connect(url, options);
      // From here on the caller's deadline applies.
      connection.setNetworkTimeout(Runnable::run, 0);
      return new Session(endpoint, connection, Objects.requireNonNull(socket.get()));
    } finally {
      Sockets.DIAL.remove();
    }
  }

  public static Session open(Endpoint endpoint) throws SQLException {
    return open(endpoint, () -> {});
  }

  /** Its password is the one that the server took. */
  Endpoint endpoint() {
    return endpoint;
  }

  /** The server's id for this session. */
  public long id() {
    return ((JdbcConnection) connection).getId();
  }

  Dialect dialect() throws SQLException {
    if (dialect == null) {
      dialect = Dialect.of(this);
    }
    return dialect;
  }

  public long serverId() throws SQLException {
    return row("SELECT @@server_id AS id").number("id");
  }

  public Incarnation incarnation() throws SQLException {
    return dialect().incarnation();
  }

  /** Gives this session back, so that it can serve as a call. */
  public Session ping() throws SQLException {
    ((JdbcConnection) connection).ping();
    return this;
  }

  /** Runs statements in one round trip, and gives the rows of each one that returns rows. */
  List<List<Row>> batch(String text, Object... values) throws SQLException {
    String sql = oldSpelling ? OldSpelling.statement(text) : text;
    try (Statement statement =
        values.length == 0 ? connection.createStatement() : connection.prepareStatement(sql)) {
      boolean rows;
      if (statement instanceof PreparedStatement prepared) {
        for (int i = 0; i < values.length; i++) {
          prepared.setObject(i + 1, values[i]);
        }
        rows = prepared.execute();
      } else {
        rows = statement.execute(sql);
      }
      List<List<Row>> results = new ArrayList<>();
      for (; rows || statement.getUpdateCount() >= 0; rows = statement.getMoreResults()) {
        if (rows) {
          results.add(Row.all(statement.getResultSet(), oldSpelling));
        }
      }
      return results;
    }
  }

  void execute(String sql, Object... values) throws SQLException {
    batch(sql, values);
  }

  List<Row> rows(String sql, Object... values) throws SQLException {
    return batch(sql, values).get(0);
  }

  Row row(String sql, Object... values) throws SQLException {
    return rows(sql, values).get(0);
  }

  /** From here on, a server that stays silent for this long ends the connection. */
  Session within(int millis) throws SQLException {
    connection.setNetworkTimeout(Runnable::run, millis);
    return this;
  }

  /** Sends a command that the driver does not know, and gives the raw packets of its answer. */
  InputStream stream(byte[] command, int silenceMillis) throws SQLException {
    within(silenceMillis);
    NativeProtocol protocol =
        ((NativeSession) ((JdbcConnection) connection).getSession()).getProtocol();
    NativePacketPayload packet = new NativePacketPayload(command);
    packet.setPosition(command.length);
    try {
      protocol.sendCommand(packet, true, 0);
      return protocol.getSocketConnection().getMysqlInput();
    } catch (CJException | IOException error) {
      throw new SQLException(error);
    }
  }

  static String identifier(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  boolean isBroken() throws SQLException {
    return socket.isClosed() || connection.isClosed();
  }

  /** Ends a blocked call from another thread. The statement may still run on the server. */
  void sever() {
    try {
      socket.close();
    } catch (IOException alreadyGone) {
      // Nothing is left to release.
    }
  }

  @Override
  public void close() {
    try {
      // Saying goodbye keeps the server's error log quiet, but must not wait for a frozen one.
      connection.setNetworkTimeout(Runnable::run, 100);
      connection.close();
    } catch (SQLException alreadyGone) {
      sever();
    }
  }
}
