package dev.baton.policies.sim;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Report;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** ZooKeeper: the record, the operator's nodes, and the sessions with what hangs on them. */
final class Store {
  private static final long SESSION_MILLIS = 2_000;

  final NavigableMap<Long, Request> requests = new TreeMap<>();
  final List<HistoryEntry> history = new ArrayList<>();

  /** The daemons with a session, in order of election. */
  final List<Daemon> queue = new ArrayList<>();

  private final Cluster cluster;
  private final Map<NodeName, Heard> reports = new TreeMap<>();
  private Map<NodeName, Heard> reportsCopy;
  private Set<NodeName> contenders;
  private long tickets;

  ClusterRecord record;
  Map<NodeName, Member> members;
  Settings settings = Settings.DEFAULTS;
  Pause pause;
  boolean up = true;

  Store(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Conditional on the version, for which the identity of the last record stands. */
  boolean write(Daemon writer, ClusterRecord expected, ClusterRecord next) {
    @SuppressWarnings("ReferenceEquality")
    boolean current = record == expected;
    if (current && writer.connected()) {
      record = next;
      cluster.invariants.recorded(next);
      cluster.notifyDaemons();
      return true;
    }
    return false;
  }

  void ask(Request request) {
    requests.put(tickets++, request);
  }

  void publish(NodeName node, Report report) {
    reports.put(node, new Heard(report, cluster.time.now));
    reportsCopy = null;
  }

  Map<NodeName, Heard> reports() {
    if (reportsCopy == null) {
      reportsCopy = Sorted.copy(reports);
    }
    return reportsCopy;
  }

  Set<NodeName> contenders() {
    if (contenders == null) {
      contenders = Sorted.copy(queue.stream().map(daemon -> daemon.host.name).toList());
    }
    return contenders;
  }

  /** Goes to the back of the election. */
  void enqueue(Daemon daemon) {
    queue.removeIf(other -> other.host == daemon.host);
    queue.add(daemon);
    contenders = null;
  }

  boolean elects(Daemon daemon) {
    return !queue.isEmpty() && queue.get(0) == daemon;
  }

  /** Sessions do not age while the ensemble is down. */
  void tick() {
    for (int i = queue.size() - 1; i >= 0; i--) {
      Daemon daemon = queue.get(i);
      if (!up || daemon.connected()) {
        daemon.pingedAt = cluster.time.now;
      } else if (cluster.time.now - daemon.pingedAt >= SESSION_MILLIS) {
        expire(daemon);
      }
    }
  }

  void expire(Daemon daemon) {
    queue.remove(daemon);
    reports.remove(daemon.host.name);
    reportsCopy = null;
    contenders = null;
  }

  /** Brings back an old record, with no sessions and no requests. */
  void restore(ClusterRecord backup) {
    List.copyOf(queue).forEach(this::expire);
    requests.clear();
    record = backup.withEpoch(backup.epoch());
  }
}
