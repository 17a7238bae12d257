package dev.baton.agent.store;

import dev.baton.agent.Failure;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;

/** What {@code rolling-ddl} and {@code binlog purge} keep between runs. */
public final class RoutineStore {
  /** What a member had safely executed when its daemon last saw it. */
  record Bookmark(GtidSet executed) {}

  /**
   * The replica that a rolling change has taken out of service.
   *
   * @param subject the index and its table
   * @param scheduler its event scheduler is to be switched on again
   */
  public record Turn(NodeName node, String subject, boolean scheduler) {}

  private final Zoo zoo;
  private final String root;

  public RoutineStore(ClusterStore store) {
    this.zoo = store.zoo();
    this.root = zoo.layout().root();
  }

  public void bookmark(NodeName node, GtidSet executed) {
    put(root + "/bookmark-" + node, new Bookmark(executed));
  }

  public Optional<GtidSet> bookmark(NodeName node) {
    return get(root + "/bookmark-" + node, Bookmark.class).map(Bookmark::executed);
  }

  /** Held until this process's session ends. The wait outlasts that of a killed run. */
  public void lockRolling(long millis) {
    InterProcessMutex lock = new InterProcessMutex(zoo.client(), root + "/rolling-lock");
    if (!zoo.once(client -> lock.acquire(millis, TimeUnit.MILLISECONDS))) {
      throw Failure.refused("another rolling-ddl is running; wait for it");
    }
  }

  public Optional<Turn> turn() {
    return get(root + "/rolling", Turn.class);
  }

  public void begin(Turn turn) {
    put(root + "/rolling", turn);
  }

  public void endTurn() {
    zoo.call(client -> Optional.ofNullable(client.delete().quietly().forPath(root + "/rolling")));
  }

  private void put(String path, Object value) {
    zoo.call(client -> client.create().orSetData().forPath(path, Json.encode(value)));
  }

  private <T> Optional<T> get(String path, Class<T> type) {
    return zoo.call(client -> ClusterStore.fetch(client, path)).map(znode -> znode.as(type));
  }
}
