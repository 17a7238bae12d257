package dev.baton.agent;

import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.RoutineStore;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notes how far this server has come, so that a purge knows what it needs while it is away. */
final class Bookmarker {
  private static final Logger LOG = LoggerFactory.getLogger(Bookmarker.class);
  private static final long INTERVAL_MILLIS = 10_000;

  /** A minute's worth. By then the kernel has written what a server did not sync itself. */
  private static final int READINGS = 7;

  private final NodeName self;
  private final Zoo zoo;
  private final LocalServer server;
  private final Deque<GtidSet> recent = new ArrayDeque<>();

  Bookmarker(NodeName self, Zoo zoo, LocalServer server) {
    this.self = self;
    this.zoo = zoo;
    this.server = server;
  }

  void round() throws InterruptedException {
    Thread.sleep(INTERVAL_MILLIS);
    Snapshot snapshot = server.reading().snapshot();
    if (snapshot == null) {
      recent.clear();
      return;
    }
    GtidSet executed = snapshot.executed();
    recent.addLast(executed);
    GtidSet old =
        recent.size() == READINGS ? recent.removeFirst().intersect(executed) : GtidSet.EMPTY;
    try {
      if (zoo.isConnected()) {
        new RoutineStore(new ClusterStore(zoo))
            .bookmark(self, snapshot.durability() == Durability.HOST_CRASH ? executed : old);
      }
    } catch (Failure lost) {
      LOG.debug("bookmark not delivered: {}", lost.getMessage());
    }
  }
}
