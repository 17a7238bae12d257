package dev.baton.orchestrator.http;

import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.NodeName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The replicas' lag over the last hour, in this daemon's memory. */
final class LagLog {
  private static final long INTERVAL_MILLIS = 5_000;
  private static final int KEPT = 720;

  /** A node whose lag is unknown is left out. {@code at} is in epoch milliseconds. */
  record Sample(long at, Map<NodeName, Double> lagSeconds) {}

  private final Mirror mirror;
  private final ClusterStore store;
  private final Map<NodeName, Long> reportedAt = new HashMap<>();
  private final Deque<Sample> samples = new ArrayDeque<>();

  LagLog(Mirror mirror, ClusterStore store) {
    this.store = store;
    this.mirror = mirror;
  }

  void round() throws InterruptedException {
    Thread.sleep(INTERVAL_MILLIS);
    View view = mirror.view();
    ClusterRecord record = view.unreadable() == null ? view.record() : null;
    if (record == null || !store.zoo().isConnected()) {
      add(new Sample(System.currentTimeMillis(), Map.of()));
      return;
    }
    Set<NodeName> replicas = new TreeSet<>(view.members().keySet());
    replicas.remove(record.primary());
    Map<NodeName, Double> lags = new TreeMap<>();
    View reports = store.readReports(replicas);
    reports
        .reports(0)
        .forEach(
            (node, heard) -> {
              Long lag = heard.report().lagMillis();
              Long at = reports.reportedAt(node);
              // The same report again is that of a daemon which has stopped.
              if (!at.equals(reportedAt.put(node, at)) && lag != null) {
                lags.put(node, lag / 1_000.0);
              }
            });
    add(new Sample(System.currentTimeMillis(), lags));
  }

  private synchronized void add(Sample sample) {
    if (samples.size() == KEPT) {
      samples.removeFirst();
    }
    samples.addLast(sample);
  }

  synchronized List<Sample> samples() {
    return List.copyOf(samples);
  }
}
