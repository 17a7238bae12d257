package dev.baton.agent.mysql;

import dev.baton.agent.config.HostConfig;
import dev.baton.policies.observed.Inspection;
import dev.baton.policies.observed.Variables;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@code doctor} judges. It needs nothing that {@code init} makes, and changes nothing.
 */
public final class Inspections {
  private static final String TABLES =
      """
      SELECT TABLE_SCHEMA AS db, TABLE_NAME AS tab, ENGINE AS engine FROM information_schema.TABLES WHERE TABLE_TYPE = 'BASE TABLE' AND %1$s ORDER BY 1, 2;
      SELECT TABLE_SCHEMA AS db, TABLE_NAME AS tab FROM information_schema.STATISTICS WHERE NON_UNIQUE = 0 AND %1$s
      GROUP BY TABLE_SCHEMA, TABLE_NAME, INDEX_NAME HAVING MAX(NULLABLE) = ''
      """
          .formatted(Table.OF_USERS);

  private Inspections() {}

  /** {@code optionFile} is where a server of 5.7 has its boot settings, if that is on this host. */
  public static Inspection read(Session session, String user, @Nullable Path optionFile)
      throws SQLException {
    Variables live = variables(session);
    Version version = Version.of(live.text("version"));
    if (version.unsupported() != null) {
      throw new SQLException(version.unsupported());
    }
    List<List<Row>> tables = session.batch(TABLES);
    Set<String> keyed = tables.get(1).stream().map(Table::sqlName).collect(Collectors.toSet());
    List<Row> channel = session.rows(Channels.STATUS);
    Set<String> held = privileges(session, user);
    return new Inspection(
        version.series(),
        live,
        BootSettings.read(session, optionFile),
        version.is57()
            ? Set.of()
            : names(
                session,
                "SELECT VARIABLE_NAME AS name FROM performance_schema.variables_info WHERE VARIABLE_SOURCE = 'DYNAMIC'"),
        held.isEmpty()
            ? null
            : Installer.privileges(version).stream()
                .filter(privilege -> !held.contains(privilege))
                .toList(),
        plugins(session),
        tables.get(0).stream().map(Table::sqlName).filter(table -> !keyed.contains(table)).toList(),
        tables.get(0).stream()
            .filter(table -> table.text("engine").matches("MyISAM|MEMORY|CSV|ARCHIVE|MRG_MYISAM"))
            .map(Table::sqlName)
            .toList(),
        filters(Stream.concat(session.rows(version.binlogStatus()).stream(), channel.stream())),
        version.is57()
                || held.contains("XA_RECOVER_ADMIN")
                || !session.endpoint().user().equals(user)
            ? session.rows("XA RECOVER CONVERT XID").stream().map(Inspections::xid).toList()
            : List.of(),
        session.row("SELECT @@global.gtid_executed AS executed").gtids("executed"),
        channel.isEmpty() ? null : Channels.parse(channel.get(0)));
  }

  static Variables variables(Session session) throws SQLException {
    return variables(session.rows("SHOW GLOBAL VARIABLES"));
  }

  static Variables variables(List<Row> rows) {
    return new Variables(
        rows.stream()
            .collect(
                Collectors.toMap(
                    row -> row.text("Variable_name"),
                    row -> row.text("Value"),
                    (first, again) -> first)));
  }

  static Set<String> plugins(Session session) throws SQLException {
    return names(
        session,
        "SELECT PLUGIN_NAME AS name FROM information_schema.PLUGINS WHERE PLUGIN_STATUS = 'ACTIVE'");
  }

  /** What Baton's account may do to everything. */
  public static Set<String> privileges(Session session, String user) throws SQLException {
    return names(
        session,
        "SELECT PRIVILEGE_TYPE AS name FROM information_schema.USER_PRIVILEGES WHERE GRANTEE = ?",
        "'" + user + "'@'%'");
  }

  /** The login with which one node replicates from another. */
  public static Endpoint replicationLogin(HostConfig config, NodeName replica, Member source) {
    return Endpoint.of(config, source).asReplica(replica);
  }

  /** Whether this session's account may read the binary log. */
  public static boolean mayReplicate(Session session) throws SQLException {
    return privileges(session, session.endpoint().user()).contains("REPLICATION SLAVE");
  }

  private static Set<String> names(Session session, String sql, Object... values)
      throws SQLException {
    return session.rows(sql, values).stream()
        .map(row -> row.text("name"))
        .collect(Collectors.toSet());
  }

  private static List<String> filters(Stream<Row> statuses) {
    return statuses
        .flatMap(
            status ->
                Stream.concat(
                        Stream.of("Binlog_Do_DB", "Binlog_Ignore_DB"), Channels.FILTERS.stream())
                    .filter(column -> !status.text(column).isEmpty())
                    .map(
                        column ->
                            column.toLowerCase(Locale.ROOT).replace('_', '-')
                                + "="
                                + status.text(column)))
        .toList();
  }

  private static String xid(Row row) {
    String hex = row.text("data").substring(2);
    int branch = 2 * (int) row.number("gtrid_length");
    return "X'"
        + hex.substring(0, branch)
        + "',X'"
        + hex.substring(branch)
        + "',"
        + row.text("formatID");
  }
}
