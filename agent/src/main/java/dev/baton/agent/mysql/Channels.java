package dev.baton.agent.mysql;

import dev.baton.agent.config.Secret;
import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.BinlogPosition;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads and changes the default replication channel. Other channels are never touched. */
final class Channels {
  static final String STATUS = "SHOW REPLICA STATUS FOR CHANNEL ''";

  static final List<String> FILTERS =
      List.of(
          "Replicate_Do_DB",
          "Replicate_Ignore_DB",
          "Replicate_Do_Table",
          "Replicate_Ignore_Table",
          "Replicate_Wild_Do_Table",
          "Replicate_Wild_Ignore_Table",
          "Replicate_Ignore_Server_Ids",
          "Replicate_Rewrite_DB");

  /** Each option by the status column that shows it. */
  private static final Map<String, String> TLS_TEXTS =
      Map.of(
          "Source_SSL_CA_File", "SOURCE_SSL_CA",
          "Source_SSL_CA_Path", "SOURCE_SSL_CAPATH",
          "Source_SSL_Cert", "SOURCE_SSL_CERT",
          "Source_SSL_Cipher", "SOURCE_SSL_CIPHER",
          "Source_SSL_Key", "SOURCE_SSL_KEY",
          "Source_SSL_Crl", "SOURCE_SSL_CRL",
          "Source_SSL_Crlpath", "SOURCE_SSL_CRLPATH",
          "Source_TLS_Version", "SOURCE_TLS_VERSION");

  private static final Map<String, String> TLS_FLAGS =
      Map.of(
          "Source_SSL_Allowed", "SOURCE_SSL",
          "Source_SSL_Verify_Server_Cert", "SOURCE_SSL_VERIFY_SERVER_CERT");

  /** A receiver that stops for a reason of its own reports it under the error log's numbers. */
  private static final int FIRST_LOG_ERROR = 10_000;

  /** What 5.7 reports instead. */
  private static final Set<Long> OLD_FATAL_ERRORS = Set.of(1236L, 1593L, 1595L, 1597L, 1743L);

  private static final int LONGEST_MESSAGE = 300;

  private Channels() {}

  static boolean filters(Row status) {
    return FILTERS.stream().anyMatch(column -> !status.text(column).isEmpty());
  }

  static Channel parse(Row status) {
    Map<String, String> tls = new TreeMap<>();
    TLS_TEXTS.forEach((column, option) -> tls.put(option, status.text(column)));
    TLS_FLAGS.forEach((column, option) -> tls.put(option, status.flag(column) ? "1" : ""));
    tls.values().removeIf(String::isEmpty);
    String behind = status.text("Seconds_Behind_Source");
    return new Channel(
        status.text("Source_Host"),
        (int) status.number("Source_Port"),
        status.text("Source_User"),
        status.flag("Auto_Position"),
        switch (status.text("Replica_IO_Running")) {
          case "Yes" -> Channel.Receiver.RUNNING;
          case "No" -> Channel.Receiver.STOPPED;
          default -> Channel.Receiver.CONNECTING;
        },
        status.flag("Replica_SQL_Running"),
        fault(status, "IO", stopsReceiver(status.number("Last_IO_Errno"))),
        fault(status, "SQL", true),
        status.gtids("Retrieved_Gtid_Set"),
        new BinlogPosition(status.text("Source_Log_File"), status.number("Read_Source_Log_Pos")),
        new BinlogPosition(
            status.text("Relay_Source_Log_File"), status.number("Exec_Source_Log_Pos")),
        behind.isEmpty() ? null : Long.valueOf(behind),
        status.number("SQL_Delay"),
        tls);
  }

  /** The applier's last checkpoint in its relay log. */
  static BinlogPosition relayPlace(Row status) {
    return new BinlogPosition(status.text("Relay_Log_File"), status.number("Relay_Log_Pos"));
  }

  private static boolean stopsReceiver(long error) {
    return error >= FIRST_LOG_ERROR || OLD_FATAL_ERRORS.contains(error);
  }

  private static Channel.@Nullable Fault fault(Row status, String thread, boolean fatal) {
    int number = (int) status.number("Last_" + thread + "_Errno");
    // The failed statement follows "Query:", and may hold users' data or a password.
    String message = status.text("Last_" + thread + "_Error").replaceFirst("(?s) Query: .*", "");
    message = message.substring(0, Math.min(message.length(), LONGEST_MESSAGE));
    return number == 0 ? null : new Channel.Fault(number, fatal, message.replace('\n', ' '));
  }

  static void silence(Session session, boolean stopReceiver) throws SQLException {
    session.execute(
        (stopReceiver ? "STOP REPLICA IO_THREAD FOR CHANNEL ''; " : "")
            + "SET GLOBAL "
            + session.dialect().ackVariable()
            + " = OFF");
  }

  /** Drops the relay log and the position. The channel's options stay. */
  static void reset(Session session) throws SQLException {
    long delay = session.rows(STATUS).stream().mapToLong(row -> row.number("SQL_Delay")).sum();
    // The reset clears this one option.
    session.execute(
        "RESET REPLICA FOR CHANNEL ''"
            + (delay == 0
                ? ""
                : "; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = " + delay + " FOR CHANNEL ''"));
  }

  /** {@code judged} is the reading on which the command was decided. */
  static void follow(Session session, Command.Follow follow, Secret password, Snapshot judged)
      throws SQLException {
    try {
      restartToward(session, follow, password, judged);
    } catch (SQLException error) {
      // A restored copy names a relay log that it does not have, so there is nothing to lose.
      boolean unusable =
          error.getErrorCode() == Errors.RELAY_LOG_UNUSABLE
              && (judged.log() == null || follow.at() != null);
      // What it has applied is known by GTID or from its own log, so its workers' notes can go.
      if (!unusable
          && !(error.getErrorCode() == Errors.APPLIER_HAS_GAPS && follow.dropRelayLog())) {
        throw error;
      }
      reset(session);
      restartToward(session, follow, password, judged);
    }
  }

  private static void restartToward(
      Session session, Command.Follow follow, Secret password, Snapshot judged)
      throws SQLException {
    if (follow.dropRelayLog()) {
      Appliers.stop(session);
    }
    LogState log = judged.log();
    // A primary's log moves all the time, and it is attached where the source has only its writes.
    if (log != null
        && follow.at() != null
        && !judged.writable()
        && !Progress.logEnd(session).equals(log.end())) {
      throw new SQLException("it has applied more since its position was found");
    }
    List<List<Row>> before =
        session.batch(
            "STOP REPLICA IO_THREAD FOR CHANNEL ''; SET GLOBAL "
                + session.dialect().ackVariable()
                + (follow.acks() ? " = ON; " : " = OFF; ")
                + "SELECT HEARTBEAT_INTERVAL AS period FROM"
                + " performance_schema.replication_connection_configuration WHERE CHANNEL_NAME = ''; "
                + STATUS);
    Channel channel = before.get(1).isEmpty() ? null : parse(before.get(1).get(0));
    String login = session.endpoint().member().name().login();
    boolean configured =
        channel != null && channel.pointsAt(follow.source()) && channel.login().equals(login);
    if (follow.dropRelayLog() || !configured) {
      if (!follow.dropRelayLog() && (channel == null || !channel.applying())) {
        throw new SQLException("its applier has stopped, so a new source would drop its relay log");
      }
      if (follow.dropRelayLog() && channel != null && hasReceivedMore(channel, judged)) {
        throw new SQLException("it has received more since its relay log was judged expendable");
      }
      Map<String, Object> options = new LinkedHashMap<>();
      if (log == null || follow.at() != null) {
        options.put("SOURCE_HOST", follow.source().host());
        options.put("SOURCE_PORT", follow.source().port());
      } else if (channel == null || !channel.pointsAt(follow.source())) {
        throw new SQLException("its source has changed, and no position in the new one is known");
      }
      options.put("SOURCE_USER", login);
      options.put("SOURCE_PASSWORD", password.reveal());
      options.put("SOURCE_CONNECT_RETRY", 1);
      options.put("SOURCE_RETRY_COUNT", 0);
      if (!session.dialect().version().is57()) {
        options.put("GET_SOURCE_PUBLIC_KEY", 1);
      }
      if (follow.at() != null) {
        options.put("SOURCE_AUTO_POSITION", 0);
        options.put("SOURCE_LOG_FILE", follow.at().file());
        options.put("SOURCE_LOG_POS", follow.at().offset());
      } else if (follow.dropRelayLog()) {
        // Naming it while the applier runs is an error, even if it is on already.
        options.put("SOURCE_AUTO_POSITION", 1);
      }
      if (channel == null) {
        inherit(follow.tls(), options);
      } else if (!before.get(0).isEmpty()) {
        // A new host would reset this one option.
        options.put("SOURCE_HEARTBEAT_PERIOD", new BigDecimal(before.get(0).get(0).text("period")));
      }
      options.putAll(Tls.channelOptions(session.endpoint().trust()));
      change(session, options);
    }
    if (log != null && session.dialect().version().is57()) {
      keepPositionInTable(session);
    }
    session.execute("START REPLICA IO_THREAD FOR CHANNEL ''");
  }

  private static boolean hasReceivedMore(Channel channel, Snapshot judged) {
    Channel before = judged.channel();
    return judged.log() == null
        ? !judged.held().contains(channel.received())
        : before == null || !before.read().reaches(channel.read());
  }

  /** In a file, as 5.7 has it by default, the applier's position does not commit with the rows. */
  private static void keepPositionInTable(Session session) throws SQLException {
    List<List<Row>> now =
        session.batch("SELECT @@relay_log_info_repository = 'FILE' AS file; SHOW REPLICA STATUS");
    // It cannot be changed while any other channel runs; the next start of mysqld changes it.
    if (now.get(0).get(0).flag("file") && now.get(1).size() == 1) {
      session.execute(
          "STOP REPLICA SQL_THREAD; SET GLOBAL relay_log_info_repository = 'TABLE'"
              + (parse(now.get(1).get(0)).applying() ? "; START REPLICA SQL_THREAD" : ""));
    }
  }

  static void change(Session session, Map<String, Object> options) throws SQLException {
    session.execute(
        "CHANGE REPLICATION SOURCE TO "
            + String.join(" = ?, ", options.keySet())
            + " = ? FOR CHANNEL ''",
        options.values().toArray());
  }

  private static void inherit(Map<String, String> tls, Map<String, Object> options) {
    tls.forEach(
        (option, value) -> {
          if (TLS_FLAGS.containsValue(option)) {
            options.put(option, 1);
          } else if (TLS_TEXTS.containsValue(option)) {
            options.put(option, value);
          }
        });
  }
}
