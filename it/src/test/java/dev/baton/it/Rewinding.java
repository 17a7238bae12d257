package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.salvage.Salvages;
import dev.baton.agent.salvage.Undo;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.recorded.Tail;
import java.sql.SQLException;

/** An agent's part in a rewind, on a server with no daemon. */
final class Rewinding {
  private Rewinding() {}

  /** Closes the server as the leader would, and opens it afterwards. Gives the refusal, if any. */
  static String attempt(Host host, String id, Tail tail) throws SQLException {
    Mysqld mysqld = host.mysqld();
    HostConfig config = HostConfig.read(host.configFile());
    Rewind order = new Rewind(1, id, mysqld.value("SELECT @@server_uuid"), tail, null, null, null);
    mysqld.execute("SET GLOBAL super_read_only = ON, GLOBAL offline_mode = ON");
    String refusal;
    try (Session session = Session.open(Endpoint.of(config, config.member()))) {
      refusal = new Undo(session, new Salvages(config, receipt -> {}), order).run();
    }
    assertThat(mysqld.value("SELECT @@super_read_only AND @@offline_mode")).isEqualTo("1");
    mysqld.execute("SET GLOBAL read_only = OFF, GLOBAL offline_mode = OFF");
    return refusal;
  }
}
