package dev.baton.agent.mysql;

import dev.baton.policies.value.Incarnation;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * What is fixed for one run of one server. Semi-sync variables are named after the plugin that is
 * loaded, whatever the version.
 *
 * @param source "source" or "master"; empty if neither plugin is loaded
 * @param replica "replica" or "slave"; likewise
 */
record Dialect(Version version, Incarnation incarnation, String source, String replica) {

  static Dialect of(Session session) throws SQLException {
    // Both figures come from the statement's one start time, so their difference never wavers.
    List<List<Row>> results =
        session.batch(
            """
            SELECT @@version AS version, @@server_uuid AS uuid,
              UNIX_TIMESTAMP() - CAST(VARIABLE_VALUE AS SIGNED) AS started
            FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Uptime';
            SELECT PLUGIN_NAME AS name FROM information_schema.PLUGINS
            WHERE PLUGIN_NAME LIKE 'rpl_semi_sync_%' AND PLUGIN_STATUS = 'ACTIVE'
            """);
    Row server = results.get(0).get(0);
    List<String> plugins = results.get(1).stream().map(row -> row.text("name")).toList();
    return new Dialect(
        Version.of(server.text("version")),
        new Incarnation(server.text("uuid"), server.number("started")),
        loaded(plugins, "source", "master"),
        loaded(plugins, "replica", "slave"));
  }

  private static String loaded(List<String> plugins, String... sides) {
    return Stream.of(sides)
        .filter(side -> plugins.contains("rpl_semi_sync_" + side))
        .findFirst()
        .orElse("");
  }

  boolean hasSemiSync() {
    return !source.isEmpty() && !replica.isEmpty();
  }

  String sourceVariable(String name) {
    return "rpl_semi_sync_"
        + source
        + "_"
        + name.replace("replica", source.equals("master") ? "slave" : "replica");
  }

  String ackVariable() {
    return "rpl_semi_sync_" + replica + "_enabled";
  }

  String sourceStatus(String name) {
    return "Rpl_semi_sync_" + source + "_" + name;
  }

  String ackStatus() {
    return "Rpl_semi_sync_" + replica + "_status";
  }
}
