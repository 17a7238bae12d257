package dev.baton.agent.mysql;

import dev.baton.policies.observed.Vitals;
import java.sql.SQLException;
import java.util.List;

/** A reading cheap enough to take for every check of a load balancer. */
public final class VitalSigns {
  private VitalSigns() {}

  public static Vitals read(Session session, boolean withChannel) throws SQLException {
    List<List<Row>> results =
        session.batch(
            "SELECT @@read_only AS ro, @@offline_mode AS offline"
                + (withChannel ? "; " + Channels.STATUS : ""));
    Row server = results.get(0).get(0);
    Row channel = withChannel && !results.get(1).isEmpty() ? results.get(1).get(0) : null;
    return new Vitals(
        session.incarnation(),
        !server.flag("ro"),
        server.flag("offline"),
        channel != null
            && channel.flag("Replica_SQL_Running")
            && !channel.text("Replica_IO_Running").equals("No"));
  }
}
