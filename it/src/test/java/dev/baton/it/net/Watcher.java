package dev.baton.it.net;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Status;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What Baton's commands read and write, through a session that is already open. */
final class Watcher implements AutoCloseable {
  private final Sandbox sandbox;
  private final HostConfig config;
  private final Zoo zoo;
  private final ClusterStore store;
  private final Mirror mirror;
  private final Mirror reports;
  private long lastOperation;

  Watcher(Sandbox sandbox) {
    this.sandbox = sandbox;
    config = HostConfig.read(sandbox.hosts().get(0).configFile());
    zoo = new Zoo(config);
    store = new ClusterStore(zoo);
    mirror = new Mirror(zoo);
    reports = Mirror.ofReports(zoo);
    Waiting.until("ZooKeeper has a record", () -> record() != null);
  }

  /** The last one seen, so it is known while ZooKeeper is down too. */
  ClusterRecord record() {
    return mirror.view().record();
  }

  long term() {
    return record().reign().term();
  }

  Host primary() {
    return host(record().primary());
  }

  List<Host> replicas() {
    Host primary = primary();
    return sandbox.hosts().stream().filter(host -> !host.equals(primary)).toList();
  }

  Optional<Host> leader() {
    return mirror.view().contenders().stream().findFirst().map(this::host);
  }

  boolean isAcker(Host host) {
    return record().quorum().ackers().containsKey(new NodeName(host.name()));
  }

  Host host(NodeName name) {
    return sandbox.host(name.value());
  }

  /** Whether every daemon stands for election, and has reported after this epoch millisecond. */
  boolean allReportedSince(long time) {
    View view = mirror.view();
    return zoo.isConnected()
        && view.members().keySet().stream()
            .allMatch(
                node -> reports.view().reportedAt(node) > time && view.contenders().contains(node));
  }

  Status status() {
    return Status.of(config.cluster(), Overview.read(config, store));
  }

  void set(Setting setting, String value) {
    store.set(setting, value);
  }

  boolean isConnected() {
    return zoo.isConnected();
  }

  /** Queues the request, and does not wait. */
  void askForSwitchover(Host to) {
    store.submit(
        Request.of(
            Request.Kind.SWITCHOVER, term(), new NodeName(to.name()), mirror.view().settings()));
  }

  /** A request that stayed queued would pass for growth in every daemon's mirror. */
  void withdrawRequests() {
    mirror.view().requests().keySet().forEach(store::withdraw);
  }

  /** Completes as soon as an operation is recorded in this phase or beyond it. */
  CompletableFuture<Void> whenPassed(Operation.Phase phase) {
    CompletableFuture<Void> passed = new CompletableFuture<>();
    mirror.onRecordChange(
        () -> {
          Operation operation = record().operation();
          if (operation != null && operation.passed(phase)) {
            passed.complete(null);
          }
        });
    return passed;
  }

  /** The operations that have ended since the last call, oldest first. */
  List<PastOperation> newOperations() {
    List<PastOperation> ended =
        store.historyIds().stream()
            .filter(id -> id > lastOperation)
            .sorted()
            .map(id -> PastOperation.of(store.history(id).orElseThrow()))
            .toList();
    ended.forEach(operation -> lastOperation = operation.id());
    return ended;
  }

  @Override
  public void close() {
    mirror.close();
    reports.close();
    zoo.close();
  }
}
