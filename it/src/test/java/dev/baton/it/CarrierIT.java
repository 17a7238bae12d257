package dev.baton.it;

import static dev.baton.it.Servers.endOfLog;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Carrier;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Session;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.value.BinlogPosition;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A rescue whose session is cut begins again, on the same order. */
class CarrierIT {
  @Test
  void aSecondAttemptByPositionShipsTheRestThoughItHasGtids() throws SQLException {
    try (Sandbox sandbox = new Sandbox()) {
      Cluster.startPairByPosition(sandbox);
      Host source = sandbox.hosts().get(0);
      Host carrier = sandbox.hosts().get(1);
      sandbox.hosts().forEach(Host::killDaemon);
      carrier.mysqld().execute("STOP REPLICA");
      source.mysqld().execute("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
      for (Host host : sandbox.hosts()) {
        host.mysqld()
            .execute(
                "SET GLOBAL enforce_gtid_consistency = ON",
                "SET GLOBAL gtid_mode = OFF_PERMISSIVE",
                "SET GLOBAL gtid_mode = ON_PERMISSIVE");
      }
      BinlogPosition from = endOfLog(source);
      List<Path> logs = List.of(source.mysqld().data().resolve(from.file()));
      HostConfig config = HostConfig.read(carrier.configFile());

      try (Session session = Session.open(Endpoint.of(config, config.member()))) {
        Rescue order =
            new Rescue(
                Rescue.Stage.ORDERED,
                1,
                config.node(),
                session.incarnation(),
                from,
                endOfLog(carrier),
                null);
        source.mysqld().execute("INSERT INTO shop.orders VALUES (1)");
        Carrier.lock(session, order).ship(logs);
        source
            .mysqld()
            .execute("INSERT INTO shop.orders VALUES (2)", "INSERT INTO shop.orders VALUES (3)");
        try (Session again = Session.open(Endpoint.of(config, config.member()))) {
          assertThat(Carrier.lock(again, order).ship(logs).failure()).isNull();
        }
      }

      assertThat(carrier.mysqld().column("SELECT id FROM shop.orders"))
          .containsExactly("1", "2", "3");
    }
  }
}
