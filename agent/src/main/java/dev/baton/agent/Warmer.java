package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.WarmUp;
import dev.baton.agent.store.Mirror;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.Incarnation;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Readies each run of this host's server for the clients that a promotion would bring at once. */
final class Warmer {
  private static final Logger LOG = LoggerFactory.getLogger(Warmer.class);
  private static final long TICK_MILLIS = 1_000;

  private final Endpoint endpoint;
  private final Mirror mirror;
  private final LocalServer server;
  private @Nullable Incarnation warmed;

  Warmer(Endpoint endpoint, Mirror mirror, LocalServer server) {
    this.endpoint = endpoint;
    this.mirror = mirror;
    this.server = server;
  }

  void round() throws InterruptedException {
    Thread.sleep(TICK_MILLIS);
    Snapshot snapshot = server.reading().snapshot();
    ClusterRecord record = mirror.view().record();
    if (snapshot == null
        || !snapshot.readOnly()
        || snapshot.incarnation().equals(warmed)
        || record == null
        || record.operation() != null) {
      return;
    }
    warmed = snapshot.incarnation();
    try {
      WarmUp.fillTransactionPool(endpoint);
    } catch (SQLException error) {
      LOG.debug("not warmed: {}", Errors.explain(endpoint, error));
    }
  }
}
