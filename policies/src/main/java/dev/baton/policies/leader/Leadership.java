package dev.baton.policies.leader;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** The leader's one decision function: the world in, the next record or the next commands out. */
public final class Leadership {
  private static final long SHORTEST_BLIND_TENURE_MILLIS = 5_000;
  private static final long BLIND_MILLIS = 3_000;

  private Leadership() {}

  public static Decision decide(World world) {
    Cycle cycle = new Cycle(world);
    Decision decision = Scheduling.addTo(cycle, next(cycle));
    if (decision instanceof Decision.Act act && world.contenders().size() > 1) {
      Reason.Kind kind = act.reason().kind();
      // Losing the primary's host should not also mean waiting for the leader's session to expire.
      if (kind == Reason.Kind.IDLE
          && world.self().equals(world.primary())
          && !anyChanging(world)
          && !Chores.keepLeader(world)
          && Detection.sights(world).contains(Sight.ALIVE)) {
        return new Decision.Resign(Reason.working("the leader moves off the primary's host"));
      }
      NodeName hidden = hiddenFromLeader(world);
      if (hidden != null && (kind == Reason.Kind.BLOCKED || hidden.equals(world.primary()))) {
        return new Decision.Resign(
            Reason.working(hidden + " is up but out of this leader's reach"));
      }
    }
    return decision;
  }

  private static Decision next(Cycle cycle) {
    World world = cycle.world();
    String stale = Staleness.of(world);
    if (stale != null) {
      return cycle.act(Reason.blocked(stale));
    }
    Decision decision = noteShutdown(cycle);
    if (decision == null) {
      decision = Sprint.end(cycle);
    }
    if (decision == null) {
      decision = Replica.releaseHolds(cycle);
    }
    if (decision == null) {
      decision = Rewinding.noteOutcome(cycle);
    }
    if (decision == null) {
      decision = Ackers.noteForgetting(cycle);
    }
    if (decision == null) {
      decision = Repair.notePrimary(cycle);
    }
    if (decision == null) {
      decision = Chores.note(cycle);
    }
    if (decision == null) {
      decision = Requests.take(cycle);
    }
    if (decision != null) {
      return decision;
    }
    Operation operation = world.record().operation();
    if (operation != null) {
      return resume(cycle, operation);
    }
    if (world.paused()) {
      return cycle.act(Reason.idle("paused"));
    }
    Diagnosis diagnosis = Detection.diagnose(cycle);
    return diagnosis != null ? Failover.consider(cycle, diagnosis) : Repair.decide(cycle);
  }

  private static Decision resume(Cycle cycle, Operation operation) {
    Phase phase = operation.phase();
    if (phase == Phase.FENCE || phase == Phase.PROMOTE) {
      if (cycle.world().paused()) {
        return cycle.act(Reason.idle("paused, with a failover half done"));
      }
      return phase == Phase.FENCE
          ? Failover.fence(cycle, operation)
          : Failover.promote(cycle, operation);
    }
    // A failover follows only from its own diagnosis, never from a switchover's difficulties.
    Diagnosis diagnosis = Detection.diagnose(cycle);
    if (diagnosis != null) {
      World world = cycle.world();
      String summary = world.primary() + " was lost meanwhile: " + diagnosis.description();
      // A primary that may yet return needs this operation, or a failover, to open it.
      if (diagnosis.provesDeath() && diagnosis != Diagnosis.PORT_CLOSED) {
        return cycle.finish(world.record(), operation, HistoryEntry.Outcome.FAILED, summary);
      }
      if (!world.paused() && Failover.couldBegin(world, diagnosis)) {
        Operation.Intent intent = cycle.intent(null, Succession.automaticRequest(world), diagnosis);
        return Failover.interrupt(cycle, operation, intent, summary);
      }
    }
    Decision held = Chores.holdBack(cycle, operation);
    if (held != null) {
      return held;
    }
    return phase == Phase.OPEN || phase == Phase.SETTLE
        ? Promotion.resume(cycle, operation)
        : Switchover.resume(cycle, operation);
  }

  /** The agent that saw a shutdown may be gone by the time that it matters. */
  private static @Nullable Decision noteShutdown(Cycle cycle) {
    World world = cycle.world();
    Reign reign = world.reign();
    Heard heard = world.reports().get(world.primary());
    if (heard == null) {
      return null;
    }
    Ending ending = heard.report().ending();
    if (ending != null && ending.of().equals(reign.incarnation())) {
      return ending.kind() == Ending.Kind.CRASHED || ending.equals(reign.shutdown())
          ? null
          : cycle.amend(
              world.record().with(reign.withShutdown(ending)),
              world.primary() + " is being shut down");
    }
    Snapshot snapshot = heard.report().snapshot();
    boolean runsOn = snapshot != null && snapshot.incarnation().equals(reign.incarnation());
    return reign.shutdown() != null && runsOn
        ? cycle.amend(world.record().with(reign.withShutdown(null)), world.primary() + " runs on")
        : null;
  }

  private static boolean anyChanging(World world) {
    return world.members().keySet().stream().anyMatch(node -> world.observation(node).changing());
  }

  private static @Nullable NodeName hiddenFromLeader(World world) {
    if (world.now() - world.leadingSince() < SHORTEST_BLIND_TENURE_MILLIS) {
      return null;
    }
    NodeName hidden = null;
    for (NodeName node : world.members().keySet()) {
      Observation seen = world.observation(node);
      Report report = world.report(node);
      if (seen.unreachable()
          && seen.troubledFor(world.now()) >= BLIND_MILLIS
          && report != null
          && report.snapshot() != null
          && (hidden == null || node.equals(world.primary()))) {
        hidden = node;
      }
    }
    return hidden;
  }
}
