package dev.baton.agent.mysql;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.SemiSync;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Durability;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** Reads a server's state in one round trip. */
public final class Snapshots {
  /** Thirty years. */
  static final long ENDLESS_MILLIS = 1_000_000_000_000L;

  private Snapshots() {}

  public static Snapshot read(Session session, boolean withSurvey) throws SQLException {
    Dialect dialect = session.dialect();
    if (!dialect.hasSemiSync()) {
      throw new SQLException("its semi-sync plugins are not loaded; run 'baton init' there");
    }
    // The order matters: read-only mode, then what was received, then what was executed.
    List<List<Row>> results =
        session.batch(
            "SELECT @@read_only AS ro, @@super_read_only AS sro, @@offline_mode AS offline,"
                + " @@sync_binlog AS sync, @@innodb_flush_log_at_trx_commit AS flush,"
                + " @@log_replica_updates AS logs, @@"
                + dialect.sourceVariable("enabled")
                + " AS source, @@"
                + dialect.sourceVariable("wait_for_replica_count")
                + " AS count, @@"
                + dialect.sourceVariable("wait_point")
                + " = 'AFTER_SYNC' AND @@"
                + dialect.sourceVariable("wait_no_replica")
                + " AND @@"
                + dialect.sourceVariable("timeout")
                + " >= "
                + ENDLESS_MILLIS
                + " AS lossless, @@"
                + dialect.ackVariable()
                + " AS acks, (SELECT MAX(term) FROM baton.heartbeat) AS term, @@gtid_mode AS gtids,"
                + " @@replica_exec_mode <> 'STRICT' OR @@sql_replica_skip_counter AS lenient, (SELECT "
                + Heartbeats.WRITTEN
                + " FROM baton.heartbeat WHERE slot = 0 ORDER BY term DESC LIMIT 1) AS beat;"
                + counters(
                    dialect.sourceStatus("status"),
                    dialect.sourceStatus("clients"),
                    dialect.ackStatus())
                + "; "
                + Channels.STATUS
                + "; SELECT @@global.gtid_executed AS executed, @@global.gtid_purged AS purged");
    Row server = results.get(0).get(0);
    Row status = Row.ofStatus(results.get(1));
    Row channel = results.get(2).isEmpty() ? null : results.get(2).get(0);
    Row gtids = results.get(3).get(0);
    Channel parsed = channel == null ? null : Channels.parse(channel);
    LogState log = null;
    if (!server.flag("gtids")) {
      // The applier's position comes before the log's end, which then holds all that was applied.
      parsed =
          channel == null ? null : Progress.of(session, channel, session.rows(Progress.WORKERS));
      boolean locked = server.flag("source") && !server.flag("ro") && Progress.mayBeLocked(session);
      log =
          new LogState(
              locked ? null : Progress.logEnd(session),
              channel == null ? "" : channel.text("Source_UUID"),
              server.flag("lenient"),
              Trail.EMPTY);
    }
    return new Snapshot(
        dialect.incarnation(),
        dialect.version().series(),
        server.flag("ro") && server.flag("sro"),
        !server.flag("ro"),
        server.flag("offline"),
        durability(server),
        !server.flag("logs") || (channel != null && Channels.filters(channel)),
        server.number("term"),
        server.number("beat"),
        gtids.gtids("executed"),
        gtids.gtids("purged"),
        new SemiSync(
            server.flag("source"),
            server.flag("lossless") && status.flag(dialect.sourceStatus("status")),
            (int) server.number("count"),
            server.flag("acks"),
            // The status is one flag for all channels, and can outlive the receiver that set it.
            status.flag(dialect.ackStatus())
                && channel != null
                && !channel.text("Replica_IO_Running").equals("No")),
        parsed,
        withSurvey ? Surveys.read(session, !server.flag("ro"), status) : null,
        log);
  }

  /** LIKE would have the server copy all its counters into a table first. */
  static String counters(String... names) {
    return " SHOW GLOBAL STATUS WHERE Variable_name IN ('" + String.join("', '", names) + "')";
  }

  static Durability durability(Row server) {
    if (server.number("flush") == 0) {
      return Durability.NOTHING;
    }
    return server.number("flush") == 1 && server.number("sync") == 1
        ? Durability.HOST_CRASH
        : Durability.MYSQLD_CRASH;
  }

  /** Changes whenever the receiver gets anything; empty with no channel. */
  public static String receiverProgress(Session session) throws SQLException {
    return session.rows(Channels.STATUS).stream()
        .map(row -> Channels.parse(row).read().toString())
        .collect(Collectors.joining());
  }
}
