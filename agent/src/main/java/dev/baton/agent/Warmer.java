package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.WarmUp;
import dev.baton.agent.store.Mirror;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Readies each run of this host's server for the clients that a promotion would bring at once. */
final class Warmer {
  private static final Logger LOG = LoggerFactory.getLogger(Warmer.class);
  private static final long TICK_MILLIS = 1_000;

  /** Once every other member's login is ready. */
  private static final long LOOK_MILLIS = 5_000;

  /** FLUSH PRIVILEGES empties the server's cache of logins, and nothing shows that it has. */
  private static final long LOGINS_MILLIS = 600_000;

  private final Endpoint endpoint;
  private final Mirror mirror;
  private final LocalServer server;
  private final Map<String, Long> cachedAt = new HashMap<>();
  private long lookedAt;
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
    if (snapshot == null || !snapshot.readOnly() || record == null || record.operation() != null) {
      return;
    }
    try {
      if (!snapshot.incarnation().equals(warmed)) {
        warmed = snapshot.incarnation();
        cachedAt.clear();
        WarmUp.fillTransactionPool(endpoint);
      }
      cacheLogins();
    } catch (SQLException error) {
      LOG.debug("not warmed: {}", Errors.explain(endpoint, error));
    }
  }

  private void cacheLogins() throws SQLException, InterruptedException {
    Set<NodeName> members = mirror.view().members().keySet();
    long now = Threads.uptime();
    if (cachedAt.size() >= members.size() - 1 && now - lookedAt < LOOK_MILLIS) {
      return;
    }
    lookedAt = now;
    Set<String> admitted = server.logins();
    cachedAt
        .entrySet()
        .removeIf(
            login -> !admitted.contains(login.getKey()) || now - login.getValue() > LOGINS_MILLIS);
    for (NodeName node : members) {
      if (admitted.contains(node.login()) && cachedAt.putIfAbsent(node.login(), now) == null) {
        WarmUp.cacheLogin(endpoint, node);
      }
    }
  }
}
