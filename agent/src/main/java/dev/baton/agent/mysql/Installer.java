package dev.baton.agent.mysql;

import dev.baton.agent.config.Secret;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.value.GtidSet;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What {@code init} does to one server, as its administrator. Each step can be repeated. */
public final class Installer {
  /** Locked. It defines the routine below, and its password is the one that replicas get. */
  private static final String KEEPER = "'baton.keeper'@'localhost'";

  private static final List<String> COMMON_PRIVILEGES =
      List.of(
          "PROCESS",
          "RELOAD",
          "REPLICATION CLIENT",
          "REPLICATION SLAVE",
          "EVENT",
          "INDEX",
          "SELECT",
          "LOCK TABLES");

  /** Baton's account may manage the replicas' logins through this, and no other account at all. */
  private static final String SET_LOGIN =
      """
      PROCEDURE baton.set_login(login VARCHAR(32) CHARSET ascii, admitted BOOLEAN)
      SQL SECURITY DEFINER
      BEGIN
        IF login NOT REGEXP '^baton_[A-Za-z0-9._+-]+$' THEN
          SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not the login of a replica';
        END IF;
        SELECT CONCAT('CREATE USER IF NOT EXISTS ', QUOTE(login), ' IDENTIFIED WITH ', plugin,
                      ' AS ',
                      IF(plugin = 'mysql_native_password', QUOTE(authentication_string),
                         CONCAT('0x', HEX(authentication_string))),
                      ' PASSWORD EXPIRE NEVER ACCOUNT LOCK')
          INTO @baton_sql FROM mysql.user WHERE user = 'baton.keeper' AND host = 'localhost';
        PREPARE step FROM @baton_sql;
        EXECUTE step;
        SET @baton_sql = CONCAT('GRANT REPLICATION SLAVE ON *.* TO ', QUOTE(login));
        PREPARE step FROM @baton_sql;
        EXECUTE step;
        SET @baton_sql =
          CONCAT('ALTER USER ', QUOTE(login), ' ACCOUNT ', IF(admitted, 'UNLOCK', 'LOCK'));
        PREPARE step FROM @baton_sql;
        EXECUTE step;
        DEALLOCATE PREPARE step;
      END
      """;

  /**
   * What {@code init} decides by.
   *
   * @param obstacles each setting that rules the server out, with its fix
   * @param installed Baton's schema and account are there
   * @param sourceUuid the server that its default channel last reached; null with no such channel
   * @param term the latest in its heartbeat table
   */
  public record Findings(
      List<String> obstacles,
      String uuid,
      long serverId,
      GtidSet executed,
      boolean writable,
      boolean installed,
      boolean hasAccount,
      @Nullable String sourceUuid,
      boolean receiving,
      long term,
      boolean gtids,
      long beatAt) {}

  private Installer() {}

  public static Findings examine(Session admin, String user, @Nullable Path optionFile)
      throws SQLException {
    Version version = Version.of(admin.row("SELECT @@version AS version").text("version"));
    String unsupported = version.unsupported();
    if (unsupported != null) {
      return new Findings(
          List.of(unsupported),
          "",
          0,
          GtidSet.EMPTY,
          false,
          false,
          false,
          null,
          false,
          0,
          false,
          0);
    }
    Row server =
        admin.row(
            """
            SELECT @@server_uuid AS uuid, @@server_id AS id, @@global.gtid_executed AS executed,
              @@read_only OR @@offline_mode AS ro, @@log_bin AS log_bin,
              @@log_replica_updates AS log_replica_updates, @@gtid_mode AS gtid_mode,
                   @@replica_parallel_workers <= 1 OR @@replica_preserve_commit_order AS ordered,
              @@performance_schema AS performance_schema,
              EXISTS (SELECT 1 FROM mysql.user WHERE user = ? AND host = '%') AS account,
              EXISTS (SELECT 1 FROM mysql.tables_priv WHERE user = ? AND db = 'baton'
                      AND table_name = 'heartbeat') AS installed
            """,
            user, user);
    List<String> obstacles = new ArrayList<>();
    for (String needed : List.of("log_bin", "log_replica_updates", "performance_schema")) {
      if (!server.flag(needed)) {
        obstacles.add(needed + " must be ON");
      }
    }
    if (!server.flag("gtid_mode") && !server.flag("ordered")) {
      obstacles.add(
          "without GTIDs, replica_preserve_commit_order must be ON where there are parallel workers");
    }
    if (version.is57()) {
      Optional.ofNullable(BootSettings.obstacle(optionFile)).ifPresent(obstacles::add);
    } else if (!admin.row("SELECT @@persisted_globals_load AS loads").flag("loads")) {
      obstacles.add("persisted_globals_load must be ON");
    }
    for (Row log : admin.rows(version.binlogStatus())) {
      if (!log.text("Binlog_Do_DB").isEmpty() || !log.text("Binlog_Ignore_DB").isEmpty()) {
        obstacles.add(
            "binlog-do-db and binlog-ignore-db must be removed: what is not logged is lost in a failover");
      }
    }
    List<Row> channel = admin.rows(Channels.STATUS);
    boolean installed = server.flag("installed");
    List<Heartbeats.Marker> latest = installed ? Heartbeats.markers(admin) : List.of();
    return new Findings(
        obstacles,
        server.text("uuid"),
        server.number("id"),
        server.gtids("executed"),
        !server.flag("ro"),
        installed,
        server.flag("account"),
        channel.isEmpty() ? null : channel.get(0).text("Source_UUID"),
        !channel.isEmpty() && Channels.parse(channel.get(0)).receiver() != Channel.Receiver.STOPPED,
        latest.isEmpty() ? 0 : latest.get(0).term(),
        server.flag("gtid_mode"),
        latest.isEmpty() ? 0 : latest.get(0).writtenAt());
  }

  /** On the primary; the replicas get all of it through replication. */
  public static void createAccounts(Session admin, String user, Secret password)
      throws SQLException {
    admin.execute(
        "CREATE USER IF NOT EXISTS ?@'%' IDENTIFIED BY ? PASSWORD EXPIRE NEVER",
        user, password.reveal());
    admin.execute(
        "CREATE USER IF NOT EXISTS " + KEEPER + " IDENTIFIED BY ? ACCOUNT LOCK",
        Logins.password(password).reveal());
    admin.execute(
        """
        CREATE DATABASE IF NOT EXISTS baton;
        CREATE TABLE IF NOT EXISTS baton.heartbeat (
          term BIGINT, slot INT, beats BIGINT NOT NULL, written_at DATETIME(6) NOT NULL,
          mark BIGINT NOT NULL, PRIMARY KEY (term, slot)
        ) ENGINE = InnoDB COMMENT 'Baton heartbeat, format 1';
        CREATE TABLE IF NOT EXISTS baton.rewound (id INT PRIMARY KEY, salvage VARCHAR(255) NOT NULL)
          ENGINE = InnoDB COMMENT 'The last rewind of this server alone, format 1';
        CREATE TABLE IF NOT EXISTS baton.salvaged (
          digest CHAR(64) CHARSET ascii PRIMARY KEY, salvage VARCHAR(255) NOT NULL
        ) ENGINE = InnoDB COMMENT 'Salvaged transactions that were applied, format 1';
        GRANT CREATE USER, REPLICATION SLAVE ON *.* TO %1$s WITH GRANT OPTION;
        GRANT SELECT ON mysql.user TO %1$s;
        GRANT EXECUTE ON baton.* TO %1$s;
        CREATE OR REPLACE DEFINER = %1$s VIEW baton.logins AS
          SELECT user AS login FROM mysql.user
          WHERE LEFT(user, 6) = 'baton_' AND host = '%%' AND account_locked = 'N';
        DROP PROCEDURE IF EXISTS baton.set_login;
        DROP PROCEDURE IF EXISTS baton.set_login_password
        """
            .formatted(KEEPER));
    admin.execute("CREATE DEFINER = " + KEEPER + " " + SET_LOGIN);
    admin.execute("CREATE DEFINER = " + KEEPER + " " + Credentials.SET_PASSWORD);
    for (String grant :
        List.of(
            String.join(", ", COMMON_PRIVILEGES) + " ON *.*",
            "SELECT ON performance_schema.*",
            "SELECT ON mysql.slave_worker_info",
            "SELECT ON baton.logins",
            "EXECUTE ON PROCEDURE baton.set_login",
            "EXECUTE ON PROCEDURE baton.set_login_password",
            "INSERT, DELETE ON baton.rewound",
            "INSERT ON baton.salvaged",
            // Last, since it marks the installation as whole.
            "SELECT, INSERT, UPDATE ON baton.heartbeat")) {
      admin.execute("GRANT " + grant + " TO ?@'%'", user);
    }
  }

  /** Loads the semi-sync plugins, and makes the server boot unable to write or acknowledge. */
  public static void prepareServer(Session admin, String user, @Nullable Path optionFile)
      throws SQLException {
    Dialect before = Dialect.of(admin);
    grantLocally(admin, user, "%", privileges(before.version()));
    grantLocally(admin, "baton.keeper", "localhost", List.of(before.version().adminPrivilege()));
    // The old and the new plugins do not mix.
    boolean old =
        before.version().is57()
            || before.source().equals("master")
            || before.replica().equals("slave");
    List<String> missing = new ArrayList<>();
    if (before.source().isEmpty()) {
      missing.add(old ? "master" : "source");
    }
    if (before.replica().isEmpty()) {
      missing.add(old ? "slave" : "replica");
    }
    for (String side : missing) {
      Logins.unlogged(
          admin,
          same ->
              same.execute(
                  "INSTALL PLUGIN rpl_semi_sync_" + side + " SONAME 'semisync_" + side + ".so'"));
    }
    if (!before.version().is57()) {
      Clones.loadPlugin(admin);
    }
    BootSettings.apply(admin, optionFile);
  }

  /** All that Baton's account needs on a server of this version. */
  static List<String> privileges(Version version) {
    List<String> privileges = new ArrayList<>(COMMON_PRIVILEGES);
    privileges.addAll(version.privileges());
    if (!version.is57()) {
      // To give and to take a clone, and to undo the boot settings.
      privileges.addAll(List.of("BACKUP_ADMIN", "CLONE_ADMIN", "PERSIST_RO_VARIABLES_ADMIN"));
    }
    return privileges;
  }

  /** Their names depend on the version, so a logged grant would stop a replica of another. */
  private static void grantLocally(Session admin, String user, String host, List<String> privileges)
      throws SQLException {
    List<String> missing = new ArrayList<>(privileges);
    admin
        .rows(
            "SELECT PRIVILEGE_TYPE AS held FROM information_schema.USER_PRIVILEGES WHERE GRANTEE = ?",
            "'" + user + "'@'" + host + "'")
        .forEach(row -> missing.remove(row.text("held")));
    if (!missing.isEmpty()) {
      Logins.unlogged(
          admin,
          same ->
              same.execute("GRANT " + String.join(", ", missing) + " ON *.* TO ?@?", user, host));
    }
  }
}
