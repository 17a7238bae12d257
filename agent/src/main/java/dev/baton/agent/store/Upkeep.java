package dev.baton.agent.store;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/** What taking on a cluster and leaving it ask of ZooKeeper. */
public final class Upkeep {
  private static final int ROUND_TRIPS = 5;
  private static final Retry WHILE_RECORD_CHANGES =
      Retry.of(
          "dismiss",
          RetryConfig.custom()
              .maxAttempts(10)
              .waitDuration(Duration.ofMillis(20))
              .retryExceptions(
                  KeeperException.BadVersionException.class, KeeperException.NoNodeException.class)
              .build());

  /** How ZooKeeper treats this process. */
  public record Timing(int sessionMillis, long roundTripMillis) {}

  /** What an observer sees of its own server: a snapshot, or why there is none. */
  public record Sighting(Member member, @Nullable Snapshot snapshot, @Nullable String trouble) {}

  private final ClusterStore store;
  private final Zoo zoo;
  private final Layout layout;

  public Upkeep(ClusterStore store) {
    this.store = store;
    this.zoo = store.zoo();
    this.layout = zoo.layout();
  }

  /** The median of a few calls that go through the ensemble's leader and change nothing. */
  public Timing timing() {
    return zoo.call(
        client -> {
          long[] millis = new long[ROUND_TRIPS];
          for (int i = 0; i < ROUND_TRIPS; i++) {
            long began = Threads.uptime();
            client.sync().forPath("/");
            client.checkExists().forPath("/");
            millis[i] = Threads.uptime() - began;
          }
          Arrays.sort(millis);
          return new Timing(
              client.getZookeeperClient().getLastNegotiatedSessionTimeoutMs(),
              millis[ROUND_TRIPS / 2]);
        });
  }

  /** Deletes a member while the record shows it as removed; once taken back it may be an acker. */
  public void dismiss(NodeName node) {
    zoo.once(
        client ->
            WHILE_RECORD_CHANGES.executeCallable(
                () -> {
                  Znode record = ClusterStore.fetch(client, layout.record()).orElse(null);
                  // Read second: the leader forgets a removal only once the member is gone.
                  if (client.checkExists().forPath(layout.member(node)) == null) {
                    return List.of();
                  }
                  if (record == null || !record.as(ClusterRecord.class).marks(node).removed()) {
                    throw Failure.failed("somebody put " + node + " back in service meanwhile");
                  }
                  return client
                      .transaction()
                      .forOperations(
                          client
                              .transactionOp()
                              .check()
                              .withVersion(record.stat().getVersion())
                              .forPath(layout.record()),
                          client.transactionOp().delete().forPath(layout.member(node)));
                }));
  }

  /**
   * The record goes first, which ends the leadership and every agent's duties. The history stays.
   */
  public void erase(Collection<NodeName> members) {
    store.delete(layout.record());
    members.forEach(node -> store.delete(layout.member(node)));
    store.delete(layout.settings());
    store.delete(layout.pause());
  }

  /** Shows this sighting for as long as the session lasts, and gives every observer's. */
  public List<Sighting> exchange(Sighting own) {
    String parent = layout.root() + "/observers";
    return zoo.call(
        client -> {
          client
              .create()
              .orSetData()
              .creatingParentsIfNeeded()
              .withMode(CreateMode.EPHEMERAL)
              .forPath(parent + "/" + own.member().name(), Json.encode(own));
          List<Sighting> sightings = new ArrayList<>();
          for (String child : ClusterStore.children(client, parent)) {
            ClusterStore.fetch(client, parent + "/" + child)
                .ifPresent(znode -> sightings.add(znode.as(Sighting.class)));
          }
          return sightings;
        });
  }
}
