package dev.baton.agent.store;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link View} up to date. While ZooKeeper is away the last one stays. */
public final class Mirror implements AutoCloseable {
  private final Zoo zoo;
  private final List<Runnable> onAnyChange = new CopyOnWriteArrayList<>();
  private final List<Runnable> onRecordChange = new CopyOnWriteArrayList<>();
  private final String root;
  private final ConnectionStateListener onConnection = (client, state) -> changed(state);
  private volatile View view;
  private volatile boolean loaded;
  private boolean closed;
  private @Nullable CuratorCache cache;

  private Mirror(Zoo zoo, String root) {
    this.zoo = zoo;
    this.root = root;
    this.view = new View(zoo.layout(), new TreeMap<>());
    zoo.client().getConnectionStateListenable().addListener(onConnection);
    reload();
  }

  /** Of everything but the reports. */
  public Mirror(Zoo zoo) {
    this(zoo, zoo.layout().live());
  }

  public static Mirror ofReports(Zoo zoo) {
    return new Mirror(zoo, zoo.layout().reports());
  }

  /** Until then its view is empty. */
  public boolean isLoaded() {
    return loaded;
  }

  public View view() {
    return view;
  }

  public void onAnyChange(Runnable listener) {
    onAnyChange.add(listener);
  }

  public void onRecordChange(Runnable listener) {
    onRecordChange.add(listener);
  }

  /**
   * A cache skips what a lost connection made it miss, and trusts versions that a restore repeats.
   */
  private synchronized void changed(ConnectionState state) {
    if (state.isConnected() && !closed) {
      reload();
    }
  }

  private synchronized void reload() {
    dropCache();
    NavigableMap<String, Znode> znodes = new ConcurrentSkipListMap<>();
    AtomicBoolean whole = new AtomicBoolean(true);
    CuratorCache next =
        CuratorCache.builder(zoo.client(), root)
            .withExceptionHandler(error -> whole.set(false))
            .build();
    next.listenable()
        .addListener(
            CuratorCacheListener.builder()
                .forCreatesAndChanges((old, data) -> put(znodes, data))
                .forDeletes(
                    data -> {
                      znodes.remove(data.getPath());
                      announce(data.getPath());
                    })
                .forInitialized(
                    () -> {
                      // With one member missing, a cluster of three would pass for one of two.
                      if (whole.get()) {
                        backdate(znodes.values());
                        view = new View(zoo.layout(), znodes);
                        loaded = true;
                        announce(zoo.layout().record());
                      }
                    })
                .build());
    next.start();
    cache = next;
  }

  /** A dead agent's last report is no news. ZooKeeper's clock says how much older it is. */
  private static void backdate(Collection<Znode> znodes) {
    long newest = znodes.stream().mapToLong(znode -> znode.stat().getMtime()).max().orElse(0);
    znodes.forEach(znode -> znode.backdate(newest - znode.stat().getMtime()));
  }

  private void put(Map<String, Znode> znodes, ChildData data) {
    znodes.put(data.getPath(), new Znode(data.getPath(), data.getData(), data.getStat()));
    announce(data.getPath());
  }

  private void announce(String path) {
    onAnyChange.forEach(Runnable::run);
    if (path.equals(zoo.layout().record())) {
      onRecordChange.forEach(Runnable::run);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    zoo.client().getConnectionStateListenable().removeListener(onConnection);
    dropCache();
  }

  private void dropCache() {
    if (cache != null) {
      cache.close();
    }
  }
}
