package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Servers.channel;
import static dev.baton.it.Servers.endOfLog;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Clones;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.salvage.OwnLogs;
import dev.baton.agent.salvage.Receipt;
import dev.baton.agent.salvage.Salvages;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A killed coordinator makes no checkpoint, so its status trails what its workers have done. */
class KilledApplierIT {
  @Test
  void onlyTheUnappliedIsSavedAndAResetKeepsTheDelay() throws SQLException {
    try (Sandbox sandbox = new Sandbox()) {
      Cluster.startPairByPosition(sandbox);
      Host source = sandbox.hosts().get(0);
      Host replica = sandbox.hosts().get(1);
      sandbox.hosts().forEach(Host::killDaemon);
      source.mysqld().execute("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
      replica
          .mysqld()
          .execute(
              "STOP REPLICA", "SET GLOBAL replica_checkpoint_period = 3600000", "START REPLICA");
      BinlogPosition from = endOfLog(source);
      for (int id = 1; id <= 3; id++) {
        source.mysqld().execute("INSERT INTO shop.orders VALUES (" + id + ")");
      }
      eventually(
          () -> assertThat(replica.mysqld().column("SELECT id FROM shop.orders")).hasSize(3));
      String coordinator =
          "SELECT processlist_id FROM performance_schema.threads WHERE name = 'thread/sql/replica_sql'";
      replica.mysqld().execute("KILL " + replica.mysqld().value(coordinator));
      eventually(() -> assertThat(channel(replica)).containsEntry("Replica_SQL_Running", "No"));
      assertThat(Long.parseLong(channel(replica).get("Exec_Source_Log_Pos")))
          .isLessThan(endOfLog(source).offset());
      source.mysqld().execute("INSERT INTO shop.orders VALUES (4)");
      String end = "" + endOfLog(source).offset();
      eventually(() -> assertThat(channel(replica)).containsEntry("Read_Source_Log_Pos", end));
      Faults.stopReceivers(List.of(replica));
      HostConfig config = HostConfig.read(replica.configFile());

      try (Session session = Session.open(Endpoint.of(config, config.member()))) {
        Receipt saved =
            new OwnLogs(session)
                .save(new Salvages(config, receipt -> {}), "db2-1-1", Tail.relayed(from), null);
        assertThat(saved.contents().transactions()).isEqualTo(1);

        replica
            .mysqld()
            .execute(
                "RESET REPLICA",
                "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 600, SOURCE_LOG_FILE = 'binlog.000001'");
        Clones.forgetPosition(session);
      }

      assertThat(channel(replica))
          .containsEntry("SQL_Delay", "600")
          .containsEntry("Source_Log_File", "");
    }
  }
}
