package dev.baton.it.net;

import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Waiting;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Baton on its default settings, with a three-member ensemble. */
final class BatonContender implements Contender {
  private Arena arena;
  private Watcher watcher;

  @Override
  public void start(Arena arena) {
    this.arena = arena;
    arena.ensemble.startWithFirstLeading();
    arena.sandbox.startServers();
    arena.sandbox.replicate();
    arena.ensemble.awaitWhole();
    arena.sandbox.startBaton();
    watcher = arena.keep(new Watcher(arena.sandbox));
    awaitRest();
  }

  Watcher watcher() {
    return watcher;
  }

  void awaitRest() {
    long began = System.currentTimeMillis();
    Waiting.until(
        "the leader is off the primary's host, and all is well",
        () ->
            watcher.allReportedSince(began)
                && watcher.leader().filter(leader -> !leader.equals(watcher.primary())).isPresent()
                && watcher.status().healthy());
    watcher.newOperations();
  }

  @Override
  public void switchOver(Host from, Host to) {
    arena.except(to).get(1).run("switchover", "--to", to.name(), "--yes");
  }

  @Override
  public Map<String, Long> steps() {
    Waiting.until(
        "the operation has ended",
        () -> watcher.isConnected() && watcher.record().operation() == null);
    List<PastOperation> ended = watcher.newOperations();
    PastOperation last = ended.get(ended.size() - 1);
    long began = Instant.parse(last.startedAt()).toEpochMilli();
    Map<String, Long> steps = new LinkedHashMap<>();
    last.steps().stream()
        .dropWhile(step -> !List.of("pause", "fence").contains(step.phase()))
        .forEach(
            step ->
                steps.putIfAbsent(
                    step.phase().equals("settle") ? "first commit" : step.phase(),
                    began + step.atMs()));
    return steps;
  }
}
