package dev.baton.orchestrator.http;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.History;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Status;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * {@code status} as Prometheus text. Every daemon describes the whole cluster, so the alerts
 * survive the loss of any. Names hold no character that a label would have to escape.
 */
final class Metrics {
  /** Anybody may ask, and must not be able to load ZooKeeper by it. */
  private static final long REUSE_MILLIS = 500;

  private static final int RECENT_OPERATIONS = 10;

  private final HostConfig config;
  private final Zoo zoo;
  private final StringBuilder text = new StringBuilder();
  private long writtenAt = Threads.uptime() - REUSE_MILLIS;

  Metrics(HostConfig config, Zoo zoo) {
    this.config = config;
    this.zoo = zoo;
  }

  synchronized String text() {
    if (Threads.uptime() - writtenAt >= REUSE_MILLIS) {
      text.setLength(0);
      write();
      writtenAt = Threads.uptime();
    }
    return text.toString();
  }

  private void write() {
    Overview overview = null;
    List<PastOperation> recent = List.of();
    try {
      if (zoo.isConnected()) {
        ClusterStore store = new ClusterStore(zoo);
        recent = History.latest(store, RECENT_OPERATIONS);
        overview = Overview.read(config, store);
      }
    } catch (Failure unreadable) {
      // The first metric says so.
    }
    Status status = overview == null ? null : Status.of(config.cluster(), overview);
    one(
        "record_readable",
        "This daemon can read the cluster's record in ZooKeeper.",
        status != null);
    one("healthy", "The cluster is healthy.", status != null && status.healthy());
    one(
        "failover_ready",
        "A failover would go ahead now.",
        status != null && status.failover().ready());
    one(
        "failover_lossless",
        "It would lose nothing.",
        status != null && status.failover().lossless());
    if (overview != null && status != null) {
      cluster(overview.world(), status, recent);
      members(overview.world(), status.nodes());
    }
    process();
  }

  private void cluster(World world, Status status, List<PastOperation> recent) {
    Snapshot primary = world.reigning();
    one("primary_writable", "The primary is open for writes.", primary != null && primary.open());
    one("leader", "This daemon leads.", config.node().equals(status.leader()));
    one("paused", "The cluster is paused.", status.paused());
    one("term", "Rises with each new primary.", status.term());
    one(
        "copies",
        "The copies off the primary that each write is proved to have.",
        status.waitCount());
    one("copies_wanted", "semi_sync.wait_count.", world.settings().waitCount());
    one("operation_running", "A promotion is under way.", status.operation() != null);
    one("operations_total", "Operations begun or refused.", world.record().tally().operations());
    one(
        "last_automatic_failover_timestamp_seconds",
        "When the last automatic failover ended; 0 for never.",
        world.record().tally().lastFailoverAt() / 1_000);
    one(
        "last_pause_seconds",
        "How long the last promotion kept writes closed.",
        recent.stream()
            .map(PastOperation::pauseMs)
            .filter(Objects::nonNull)
            .findFirst()
            .map(millis -> millis / 1_000.0)
            .orElse(null));
  }

  private void members(World world, List<Status.Node> nodes) {
    each(nodes, "up", "Its mysqld answers.", node -> world.snapshot(node.name()) != null);
    each(nodes, "daemon_up", "Its daemon reports.", node -> world.report(node.name()) != null);
    each(nodes, "primary", "It is the primary.", node -> node.name().equals(world.primary()));
    each(nodes, "quarantined", "It is quarantined.", node -> node.role().equals("quarantined"));
    each(
        nodes,
        "out_of_service",
        "It is in maintenance, or being rebuilt or removed.",
        node -> world.record().marks(node.name()).onLeave());
    each(nodes, "acker", "It is a recorded acker.", Status.Node::acker);
    each(
        nodes,
        "replicating",
        "Its receiver and its applier run.",
        node ->
            node.name().equals(world.primary())
                ? null
                : "running".equals(node.receiver()) && "running".equals(node.applier()));
    each(
        nodes,
        "lag_seconds",
        "The age of the oldest heartbeat that it lacks.",
        Status.Node::lagSeconds);
    each(
        nodes,
        "problems",
        "How many problems 'baton status' lists for it.",
        node -> node.problems().size());
  }

  private void process() {
    ProcessHandle.current()
        .info()
        .totalCpuDuration()
        .ifPresent(
            cpu -> own("process_cpu_seconds_total", "Processor time.", cpu.toMillis() / 1_000.0));
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
        if (line.startsWith("VmRSS:")) {
          own(
              "process_resident_memory_bytes",
              "Resident memory.",
              1_024 * Long.parseLong(line.replaceAll("\\D", "")));
        }
      }
    } catch (IOException hidden) {
      // A service manager may hide /proc; the metric is then absent.
    }
  }

  private void one(String name, String help, @Nullable Object value) {
    own("baton_" + name, help, value);
  }

  private void own(String name, String help, @Nullable Object value) {
    describe(name, help);
    sample(name, "", value);
  }

  private void each(
      List<Status.Node> nodes,
      String name,
      String help,
      Function<Status.Node, @Nullable Object> value) {
    describe("baton_member_" + name, help);
    nodes.forEach(
        node ->
            sample("baton_member_" + name, ",member=\"" + node.name() + '"', value.apply(node)));
  }

  private void describe(String name, String help) {
    String type = name.endsWith("_total") ? "counter" : "gauge";
    text.append("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n");
  }

  /** What is unknown is left out. */
  private void sample(String name, String labels, @Nullable Object value) {
    if (value != null) {
      text.append(
          name
              + "{cluster=\""
              + config.cluster()
              + "\",node=\""
              + config.node()
              + '"'
              + labels
              + "} ");
      text.append(value instanceof Boolean flag ? (flag ? "1" : "0") : value).append('\n');
    }
  }
}
