package dev.baton.policies.leader;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Intent;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes operators' requests, and previews them with the same checks. */
public final class Requests {
  private static final long FIRST_READING_MILLIS = 3_000;

  private Requests() {}

  /** What the request would lead to now. Changes nothing. */
  public static Outlook preview(World world, Request request) {
    String refusal = refusal(world, request);
    if (refusal != null) {
      return Outlook.blocked(refusal);
    }
    return request.kind() == Request.Kind.SWITCHOVER
        ? Preflight.check(world, request)
        : Succession.anticipate(world, request, true);
  }

  /** The replicas that could not follow this candidate at once, because of what it has purged. */
  public static List<NodeName> detoured(World world, NodeName candidate) {
    Snapshot source = world.snapshot(candidate);
    List<NodeName> detoured = new ArrayList<>();
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = world.snapshot(node);
      if (source != null && snapshot != null && !Fitness.canServe(source, snapshot)) {
        detoured.add(node);
      }
    }
    return detoured;
  }

  static @Nullable Decision take(Cycle cycle) {
    World world = cycle.world();
    NavigableMap<Long, Request> waiting =
        world.requests().tailMap(world.record().tally().lastTicket(), false);
    if (waiting.isEmpty() || !hasLookedAround(world)) {
      return null;
    }
    Operation running = world.record().operation();
    if (running != null && running.phase() == Phase.SETTLE) {
      return null;
    }
    long ticket = waiting.firstKey();
    Request request = Objects.requireNonNull(waiting.get(ticket));
    Intent intent = cycle.intent(ticket, request, null);
    if (request.change() != null) {
      return NodeChanges.take(cycle, intent, request.change());
    }
    if (request.repoint() != null) {
      return Repointing.take(cycle, intent, request.repoint());
    }
    Outlook outlook = preview(world, request);
    if (!(outlook instanceof Outlook.Ready ready)) {
      return cycle.refuse(intent, String.join("; ", outlook.blockers()));
    }
    if (request.kind() == Request.Kind.SWITCHOVER) {
      return Switchover.begin(cycle, intent, ready.plan());
    }
    if (running == null) {
      return Failover.begin(cycle, intent);
    }
    return isFailingOver(running)
        ? Failover.takeOver(cycle, running, intent)
        : Failover.interrupt(cycle, running, intent, world.primary() + " is out of reach");
  }

  /** A new leader must not refuse a request only because it has read nothing yet. */
  private static boolean hasLookedAround(World world) {
    return world.now() - world.leadingSince() >= FIRST_READING_MILLIS
        || world.members().keySet().stream()
            .map(world::observation)
            .allMatch(seen -> seen.snapshot() != null || seen.unreachable());
  }

  private static @Nullable String refusal(World world, Request request) {
    String stale = Staleness.of(world);
    if (stale != null) {
      return stale;
    }
    if (world.paused()) {
      return "the cluster is paused; run 'baton resume' first";
    }
    if (request.term() != world.reign().term()) {
      return "the primary changed meanwhile; it is now " + world.primary();
    }
    NodeName to = request.to();
    if (to != null && !world.members().containsKey(to)) {
      return to + " is not a member";
    }
    if (world.primary().equals(to)) {
      return to + " is the primary already";
    }
    Operation running = world.record().operation();
    if (running == null || running.phase() == Phase.SETTLE) {
      return null;
    }
    // Waiting to open a primary that never returns must not keep the operator from replacing it.
    boolean givesWay = isFailingOver(running) || world.observation(world.primary()).unreachable();
    return givesWay && request.kind() == Request.Kind.FAILOVER
        ? null
        : "a " + Spelling.of(running.request().kind()) + " is under way; see 'baton status'";
  }

  private static boolean isFailingOver(Operation operation) {
    return operation.phase() == Phase.FENCE || operation.phase() == Phase.PROMOTE;
  }
}
