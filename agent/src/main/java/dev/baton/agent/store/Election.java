package dev.baton.agent.store;

import dev.baton.agent.Signal;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;

/** One daemon's place in the queue for leadership. To give way, close it and join again. */
public final class Election implements AutoCloseable {
  private final Zoo zoo;
  private final LeaderLatch latch;

  public Election(Zoo zoo, NodeName self, Signal changed) {
    this.zoo = zoo;
    latch = new LeaderLatch(zoo.client(), zoo.layout().election(), self.value());
    latch.addListener(
        new LeaderLatchListener() {
          @Override
          public void isLeader() {
            changed.raise();
          }

          @Override
          public void notLeader() {
            changed.raise();
          }
        });
    zoo.once(
        client -> {
          latch.start();
          return latch;
        });
  }

  public boolean isWon() {
    return latch.hasLeadership();
  }

  /** A latch does not notice that its znode was deleted, or was never made. */
  public boolean isInQueue() {
    String path = latch.getOurPath();
    return path != null
        && zoo.once(client -> Optional.ofNullable(client.checkExists().forPath(path))).isPresent();
  }

  /** Costs ZooKeeper nothing, but the view may trail. */
  public boolean isSeenIn(View view) {
    String path = latch.getOurPath();
    return path != null && view.has(path);
  }

  /** Takes these out of the queue. One that is alive finds itself missing, and joins again. */
  public void pass(List<NodeName> ahead) {
    String queue = zoo.layout().election();
    zoo.once(
        client -> {
          for (String child : ClusterStore.children(client, queue)) {
            String path = queue + "/" + child;
            if (ClusterStore.fetch(client, path)
                .filter(place -> ahead.contains(new NodeName(place.text())))
                .isPresent()) {
              client.delete().quietly().forPath(path);
            }
          }
          return ahead;
        });
  }

  @Override
  public void close() {
    try {
      latch.close();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
