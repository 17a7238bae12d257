package dev.baton.agent.mysql;

import dev.baton.agent.config.Secret;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Member;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Changes the passwords on one server. Nothing is logged, so nothing waits for a lagging replica,
 * and MySQL's dual passwords are not needed: meanwhile Baton knows both and tries each.
 */
public final class Credentials {
  /** Lets Baton's account set the replicas' password, which it can derive in any case. */
  static final String SET_PASSWORD =
      """
      PROCEDURE baton.set_login_password(secret VARCHAR(32) CHARSET ascii)
      SQL SECURITY DEFINER
      BEGIN
        DECLARE login VARCHAR(32) CHARSET ascii DEFAULT '';
        DECLARE account VARCHAR(80) CHARSET ascii DEFAULT '''baton.keeper''@''localhost''';
        WHILE login IS NOT NULL DO
          SET @baton_sql = CONCAT('ALTER USER ', account, ' IDENTIFIED BY ', QUOTE(secret));
          PREPARE step FROM @baton_sql;
          SET @baton_sql = NULL;
          EXECUTE step;
          SELECT MIN(CAST(user AS BINARY)) INTO login FROM mysql.user
           WHERE LEFT(user, 6) = 'baton_' AND host = '%'
             AND CAST(user AS BINARY) > CAST(login AS BINARY);
          SET account = QUOTE(login);
        END WHILE;
        DEALLOCATE PREPARE step;
      END
      """;

  private Credentials() {}

  /** What a replica must log in with at this source, which may or may not have been rotated. */
  static Secret replicaPassword(Endpoint endpoint, Member source) throws SQLException {
    return Logins.password(inForce(endpoint.at(source)));
  }

  /** Outside a rotation this costs no connection. */
  static Secret inForce(Endpoint endpoint) throws SQLException {
    if (endpoint.otherPassword() == null) {
      return endpoint.password();
    }
    try (Session probe = Session.open(endpoint)) {
      return probe.endpoint().password();
    }
  }

  /** Baton's own goes last, so a server that takes it has the replicas' too. */
  public static void change(Session session, Secret next) throws SQLException {
    Secret current = session.endpoint().password();
    if (current.reveal().equals(next.reveal())) {
      return;
    }
    // Lifting super_read_only for the change would wake a former primary's events.
    boolean events =
        session
            .row("SET sql_log_off = 1; SELECT @@read_only AND @@event_scheduler = 'ON' AS events")
            .flag("events");
    if (events) {
      session.execute("SET GLOBAL event_scheduler = OFF");
    }
    try {
      Logins.unlogged(
          session,
          same -> {
            same.execute("CALL baton.set_login_password(?)", Logins.password(next).reveal());
            if (same.dialect().version().is57()) {
              same.execute("ALTER USER USER() IDENTIFIED BY ?", next.reveal());
            } else {
              same.execute(
                  "ALTER USER USER() IDENTIFIED BY ? REPLACE ?", next.reveal(), current.reveal());
            }
          });
    } finally {
      if (events) {
        session.execute("SET GLOBAL event_scheduler = ON");
      }
    }
  }

  /**
   * Gives the channel this password's login and the TLS options. A receiver that ran is restarted.
   *
   * @param idle the server is the primary, whose channel only waits for its next use
   */
  public static void renewChannel(Session session, Secret batons, boolean idle)
      throws SQLException {
    Snapshot snapshot = Snapshots.read(session, false);
    Channel channel = snapshot.channel();
    if (channel == null || !channel.login().equals(session.endpoint().member().name().login())) {
      return;
    }
    if (!idle && !channel.applying()) {
      throw new SQLException("its applier has stopped, so a new login would drop its relay log");
    }
    Map<String, Object> options =
        new LinkedHashMap<>(Tls.channelOptions(session.endpoint().trust()));
    options.put("SOURCE_PASSWORD", Logins.password(batons).reveal());
    boolean running = channel.receiver() != Channel.Receiver.STOPPED;
    try {
      session.execute("STOP REPLICA IO_THREAD FOR CHANNEL ''");
      Channels.change(session, options);
    } finally {
      if (running) {
        session.execute("START REPLICA IO_THREAD FOR CHANNEL ''");
      }
    }
  }
}
