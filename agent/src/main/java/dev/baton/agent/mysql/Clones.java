package dev.baton.agent.mysql;

import dev.baton.agent.config.Secret;
import dev.baton.agent.config.Security;
import dev.baton.policies.observed.Variables;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Replaces a server's data with a copy of another's. */
public final class Clones {
  private static final int NO_SUCH_LIBRARY = 1126;
  private static final int NO_SUPERVISOR = 3707;

  /**
   * A server that is to take a copy, or has taken one.
   *
   * @param last its latest clone; null if it has had none
   * @param bootsClosed it starts read-only, with replication stopped
   */
  public record State(
      Incarnation incarnation, boolean hasPlugin, boolean bootsClosed, @Nullable Clone last) {}

  /**
   * One clone.
   *
   * @param beganAt in epoch seconds
   * @param failure null unless it has failed
   */
  public record Clone(
      long beganAt,
      boolean complete,
      @Nullable String failure,
      String stage,
      long bytes,
      long estimate) {}

  private Clones() {}

  /** A server that ships without the plugin can be a member all the same. */
  static void loadPlugin(Session admin) throws SQLException {
    try {
      if (!Inspections.plugins(admin).contains("clone")) {
        Logins.unlogged(
            admin, same -> same.execute("INSTALL PLUGIN clone SONAME 'mysql_clone.so'"));
      }
    } catch (SQLException error) {
      if (error.getErrorCode() != NO_SUCH_LIBRARY) {
        throw error;
      }
    }
  }

  /** For a server that is no member yet. These settings stay when its data is replaced. */
  public static void prepareBlank(Session admin) throws SQLException {
    loadPlugin(admin);
    admin.execute(
        "SET PERSIST_ONLY read_only = ON, PERSIST_ONLY super_read_only = ON, PERSIST_ONLY skip_replica_start = ON");
  }

  public static State read(Session session) throws SQLException {
    Variables boot = BootSettings.read(session, null);
    boolean bootsClosed =
        boot != null
            && boot.isOn("super_read_only")
            && boot.isOn("skip_replica_start")
            && !boot.isOn("rpl_semi_sync_replica_enabled");
    if (!Inspections.plugins(session).contains("clone")) {
      return new State(session.incarnation(), false, bootsClosed, null);
    }
    List<Row> clones =
        session.rows(
            """
        SELECT FLOOR(UNIX_TIMESTAMP(BEGIN_TIME)) AS began, STATE AS state, ERROR_MESSAGE AS error,
          (SELECT STAGE FROM performance_schema.clone_progress WHERE STATE = 'In Progress' LIMIT 1) AS stage,
          (SELECT SUM(DATA) FROM performance_schema.clone_progress) AS bytes,
          (SELECT SUM(ESTIMATE) FROM performance_schema.clone_progress) AS estimate
        FROM performance_schema.clone_status
        """);
    return new State(
        session.incarnation(),
        true,
        bootsClosed,
        clones.stream()
            .map(
                row ->
                    new Clone(
                        row.number("began"),
                        row.text("state").equals("Completed"),
                        row.text("state").equals("Failed") ? row.text("error") : null,
                        row.text("stage"),
                        row.number("bytes"),
                        row.number("estimate")))
            .findFirst()
            .orElse(null));
  }

  /**
   * Without GTIDs, a copy of a parallel applier's position may be behind the rows that came with
   * it.
   */
  public static void forgetPosition(Session session) throws SQLException {
    if (!session.row("SELECT @@gtid_mode AS mode").flag("mode")
        && !session.rows(Channels.STATUS).isEmpty()) {
      Channels.reset(session);
    }
  }

  /** The server that it was cloned from, and where that one's log stood. */
  record Origin(Member donor, BinlogPosition position) {}

  static @Nullable Origin origin(Session session) throws SQLException {
    if (!Inspections.plugins(session).contains("clone")) {
      return null;
    }
    for (Row row :
        session.rows(
            "SELECT SOURCE AS donor, BINLOG_FILE AS file, BINLOG_POSITION AS pos FROM performance_schema.clone_status WHERE STATE = 'Completed' AND SOURCE LIKE '%:%' AND BINLOG_FILE <> ''")) {
      String address = row.text("donor");
      int colon = address.lastIndexOf(':');
      Member donor =
          new Member(
              new NodeName("donor"),
              address.substring(0, colon).replaceAll("[\\[\\]]", ""),
              Integer.parseInt(address.substring(colon + 1)),
              "",
              0,
              false,
              null);
      return new Origin(
          donor,
          new BinlogPosition(
              String.valueOf(Path.of(row.text("file")).getFileName()), row.number("pos")));
    }
    return null;
  }

  /** Sends its clients away and stops its replication, so that what it holds is final. */
  public static void standStill(Session session) throws SQLException {
    session.execute("SET GLOBAL offline_mode = ON, GLOBAL super_read_only = ON");
    if (!session.rows(Channels.STATUS).isEmpty()) {
      Appliers.stop(session);
      session.execute("STOP REPLICA");
    }
  }

  /**
   * Returns when the copy is whole, or fails with the connection as mysqld restarts. False if
   * nothing supervises mysqld, which then only exits.
   */
  public static boolean copy(Session session, Endpoint donor) throws SQLException {
    Secret password = Credentials.inForce(donor);
    Security.Trust trust = donor.trust();
    if (trust != null) {
      session.execute("SET GLOBAL clone_ssl_ca = ?", trust.ca().toString());
    }
    // A clone is refused under super_read_only. Plain read_only and offline_mode stay on.
    session.execute(
        "SET GLOBAL clone_valid_donor_list = ?, GLOBAL super_read_only = OFF",
        donor.member().host() + ":" + donor.member().port());
    try {
      session.execute(
          "CLONE INSTANCE FROM ?@?:"
              + donor.member().port()
              + " IDENTIFIED BY ?"
              + (trust == null ? "" : " REQUIRE SSL"),
          donor.user(),
          donor.member().host(),
          password.reveal());
      return true;
    } catch (SQLException error) {
      if (error.getErrorCode() == NO_SUPERVISOR) {
        return false;
      }
      if (!session.isBroken()) {
        session.execute("SET GLOBAL super_read_only = ON");
      }
      throw error;
    }
  }
}
