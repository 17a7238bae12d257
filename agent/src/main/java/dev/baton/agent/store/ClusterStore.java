package dev.baton.agent.store;

import dev.baton.agent.Signal;
import dev.baton.agent.config.HostConfig;
import dev.baton.policies.observed.Report;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.CuratorWatcher;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;

/** What commands and agents read and write. Only a {@link Mandate} amends the record. */
public final class ClusterStore {
  private final Zoo zoo;
  private final Layout layout;

  public ClusterStore(Zoo zoo) {
    this.zoo = zoo;
    this.layout = zoo.layout();
  }

  public Zoo zoo() {
    return zoo;
  }

  /** The cluster now. The record is read last, so no report can have seen a later one. */
  public View read() {
    return zoo.call(
        client -> {
          List<String> paths = new ArrayList<>();
          for (String parent : List.of(layout.reports(), layout.members(), layout.election())) {
            children(client, parent).forEach(child -> paths.add(parent + "/" + child));
          }
          paths.addAll(List.of(layout.settings(), layout.pause(), layout.record()));
          return view(client, paths);
        });
  }

  /** A view of these nodes' reports alone. */
  public View readReports(Collection<NodeName> nodes) {
    return zoo.call(client -> view(client, nodes.stream().map(layout::report).toList()));
  }

  private View view(CuratorFramework client, List<String> paths) throws Exception {
    NavigableMap<String, Znode> znodes = new TreeMap<>();
    for (String path : paths) {
      fetch(client, path).ifPresent(znode -> znodes.put(path, znode));
    }
    return new View(layout, znodes);
  }

  /** The latest record, even if this client's server trails the ensemble. */
  public Optional<ClusterRecord> latestRecord() {
    return zoo.call(
        client -> {
          client.sync().forPath(layout.record());
          return fetch(client, layout.record()).map(znode -> znode.as(ClusterRecord.class));
        });
  }

  /** The record, with {@code changed} raised when it next changes. */
  public ClusterRecord watchRecord(Signal changed) {
    CuratorWatcher watcher = event -> changed.raise();
    byte[] bytes =
        zoo.call(client -> client.getData().usingWatcher(watcher).forPath(layout.record()));
    return Json.decode(bytes, ClusterRecord.class, layout.record());
  }

  /**
   * Writes a first record, or replaces the one in {@code seen}; deposes any leader. False, with
   * nothing written, if there is another by now.
   */
  public boolean adopt(ClusterRecord record, View seen) {
    return zoo.once(
        client -> {
          for (String path :
              List.of(
                  layout.epoch(),
                  layout.history(),
                  layout.reports(),
                  layout.requests(),
                  layout.election())) {
            if (client.checkExists().forPath(path) == null) {
              client.create().creatingParentsIfNeeded().forPath(path);
            }
          }
          byte[] bytes = Json.encode(record);
          try {
            client
                .transaction()
                .forOperations(
                    client.transactionOp().setData().forPath(layout.epoch()),
                    seen.recordVersion() < 0
                        ? client.transactionOp().create().forPath(layout.record(), bytes)
                        : client
                            .transactionOp()
                            .setData()
                            .withVersion(seen.recordVersion())
                            .forPath(layout.record(), bytes));
            return true;
          } catch (KeeperException.BadVersionException
              | KeeperException.NodeExistsException raced) {
            return false;
          }
        });
  }

  public Keyring keyring(HostConfig config) {
    return new Keyring(config, zoo);
  }

  public void join(Member member) {
    put(layout.member(member.name()), member);
  }

  public void pause(Pause pause) {
    put(layout.pause(), pause);
  }

  public void resume() {
    delete(layout.pause());
  }

  /** Fails rather than overwrite another operator's change. */
  public void set(Setting setting, String text) {
    zoo.once(
        client -> {
          Stat stat = client.checkExists().forPath(layout.settings());
          Settings before =
              fetch(client, layout.settings())
                  .map(znode -> znode.as(Settings.class))
                  .orElse(Settings.DEFAULTS);
          byte[] bytes = Json.encode(new Znode.Overrides(before.with(setting, text).overrides()));
          return stat == null
              ? client.create().forPath(layout.settings(), bytes)
              : client.setData().withVersion(stat.getVersion()).forPath(layout.settings(), bytes);
        });
  }

  /**
   * Queues a request and gives its ticket. It lapses with this session unless the leader takes it.
   */
  public long submit(Request request) {
    return Layout.sequence(
        zoo.once(
            client ->
                client
                    .create()
                    .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                    .forPath(layout.requests() + "/ticket-", Json.encode(request))));
  }

  /** Takes a request out of the queue, now or when ZooKeeper is back. */
  public void withdraw(long ticket) {
    String path = String.format(Locale.ROOT, "%s/ticket-%010d", layout.requests(), ticket);
    zoo.once(
        client -> {
          client.delete().quietly().guaranteed().inBackground().forPath(path);
          return path;
        });
  }

  public void publish(NodeName node, Report report) {
    String path = layout.report(node);
    byte[] bytes = Json.encode(report);
    zoo.once(
        client -> {
          try {
            return client.setData().forPath(path, bytes);
          } catch (KeeperException.NoNodeException expired) {
            return client.create().withMode(CreateMode.EPHEMERAL).forPath(path, bytes);
          }
        });
  }

  /** The operations on file, newest first. */
  public List<Long> historyIds() {
    return zoo.call(client -> children(client, layout.history())).stream()
        .map(Long::valueOf)
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  public Optional<HistoryEntry> history(long id) {
    return zoo.call(client -> fetch(client, layout.history(id)))
        .map(znode -> znode.as(HistoryEntry.class));
  }

  public void pruneHistory(int keep) {
    historyIds().stream().skip(keep).forEach(id -> delete(layout.history(id)));
  }

  private void put(String path, Object value) {
    zoo.call(
        client ->
            client
                .create()
                .orSetData()
                .creatingParentsIfNeeded()
                .forPath(path, Json.encode(value)));
  }

  void delete(String path) {
    zoo.call(
        client -> {
          client.delete().quietly().forPath(path);
          return path;
        });
  }

  static List<String> children(CuratorFramework client, String path) throws Exception {
    try {
      return client.getChildren().forPath(path);
    } catch (KeeperException.NoNodeException none) {
      return List.of();
    }
  }

  static Optional<Znode> fetch(CuratorFramework client, String path) throws Exception {
    try {
      Stat stat = new Stat();
      byte[] bytes = client.getData().storingStatIn(stat).forPath(path);
      return Optional.of(new Znode(path, bytes, stat));
    } catch (KeeperException.NoNodeException none) {
      return Optional.empty();
    }
  }
}
