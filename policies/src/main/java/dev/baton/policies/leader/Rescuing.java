package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.Landmark;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the replicas prove too little, has the dead primary's agent bring them the rest of its log.
 */
final class Rescuing {
  private static final String NEEDLESS = "the replicas now prove enough";

  private Rescuing() {}

  /** The agent that watched this run end is still there, so its host has kept every logged byte. */
  static boolean isPossible(World world) {
    Report report = world.report(world.primary());
    Ending ending = report == null ? null : report.ending();
    return ending != null
        && ending.of().equals(world.reign().incarnation())
        && ending.kind() != Ending.Kind.STOPPING;
  }

  /** Null when there is nothing more to gain, and the floor may be chosen. */
  static @Nullable Decision step(
      Cycle cycle, Operation operation, Map<NodeName, Snapshot> present) {
    World world = cycle.world();
    Rescue rescue = world.reign().rescue();
    if (rescue == null || isNeededAfterAll(world, rescue)) {
      boolean worthwhile =
          operation.plan() == null
              && isPossible(world)
              && !Haste.isOverdue(world, operation)
              && !Evidence.weigh(world, present, false).doubts().isEmpty();
      NodeName carrier = worthwhile ? carrier(world, operation, present) : null;
      return carrier == null
          ? null
          : order(cycle, carrier, Objects.requireNonNull(present.get(carrier)));
    }
    return switch (rescue.stage()) {
      case ORDERED -> await(cycle, operation, rescue, present);
      case WITHDRAWN -> reclaim(cycle, rescue);
      case ENDED -> null;
    };
  }

  /**
   * A direct follower needs no donor, as all that it lacks is in that log. The candidate is best.
   */
  private static @Nullable NodeName carrier(
      World world, Operation operation, Map<NodeName, Snapshot> present) {
    Outlook outlook =
        Succession.choose(
            world,
            operation.request().acceptingLoss(),
            present,
            operation.intent().ticket() == null);
    NodeName best = outlook instanceof Outlook.Ready ready ? ready.plan().candidate() : null;
    return present.keySet().stream()
        .filter(node -> canCarry(world, node, Objects.requireNonNull(present.get(node))))
        .min(Comparator.comparing(node -> !node.equals(best)))
        .orElse(null);
  }

  private static boolean canCarry(World world, NodeName node, Snapshot snapshot) {
    Channel channel = snapshot.channel();
    return channel != null
        && !node.equals(world.primary())
        && channel.pointsAt(world.member(world.primary()))
        && !channel.read().file().isEmpty()
        && world.record().standing(node).absence() == null
        && Fitness.unfitToFeed(world, node, snapshot) == null
        && Fitness.canApply(world, node, snapshot);
  }

  private static @Nullable Decision order(Cycle cycle, NodeName carrier, Snapshot snapshot) {
    World world = cycle.world();
    Channel channel = Objects.requireNonNull(snapshot.channel());
    Reason waiting =
        Reason.waiting(
            carrier + " applies its relay log, to take the rest from " + world.primary());
    // An earlier primary may still have the source side of semi-sync on, which hangs its applier.
    Command demotion = Demotion.of(world, carrier, snapshot);
    if (demotion != null) {
      cycle.hurry(carrier, List.of(demotion));
      return cycle.act(waiting);
    }
    if (!snapshot.drained()) {
      cycle.hurry(
          carrier,
          List.of(
              snapshot.applying()
                  ? Atlas.drain(world, snapshot, snapshot.held(), Haste.slice(world))
                  : new Command.StartApplier()));
      return cycle.act(waiting);
    }
    if (snapshot.applying()) {
      // It may hold the row locks of a transaction that it has only half of.
      cycle.hurry(carrier, List.of(new Command.StopApplier()));
      return cycle.act(waiting);
    }
    // Until the applier has followed the receiver into a file, its position is another source's.
    BinlogPosition from =
        channel.applied().file().equals(channel.read().file())
            ? channel.applied()
            : new BinlogPosition(channel.read().file(), BinlogPosition.FIRST_EVENT);
    BinlogPosition end = world.reign().byPosition() ? Relocation.endOf(snapshot) : null;
    Rescue rescue =
        new Rescue(
            Rescue.Stage.ORDERED,
            cycle.nextRevision(),
            carrier,
            snapshot.incarnation(),
            from,
            end,
            null);
    return cycle.amend(
        world
            .record()
            .with(
                holding(world, carrier, snapshot, Lineage.legitimate(world, carrier, snapshot))
                    .with(rescue)),
        "the daemon of " + world.primary() + " is to ship its log from " + from + " to " + carrier);
  }

  /** The reign with these in its floor, and on record as being in the carrier's log. */
  private static Reign holding(World world, NodeName carrier, Snapshot snapshot, GtidSet held) {
    Reign reign = world.reign().withFloor(world.reign().floor().union(held));
    Positions positions = reign.positions();
    return positions == null
        ? reign
        : reign.with(
            positions.withDonor(
                new Landmark(
                    reign.term(),
                    false,
                    carrier,
                    snapshot.uuid(),
                    Relocation.endOf(snapshot),
                    held)));
  }

  private static Decision await(
      Cycle cycle, Operation operation, Rescue rescue, Map<NodeName, Snapshot> present) {
    World world = cycle.world();
    Report report = world.report(world.primary());
    Delivery outcome = report == null ? null : report.delivered();
    if (outcome == null || outcome.revision() != rescue.revision()) {
      String failure = whyToStop(world, operation, rescue, present);
      if (failure == null) {
        return cycle.act(Reason.waiting("shipping the end of the log of " + world.primary()));
      }
      outcome = new Delivery(rescue.revision(), 0, null, failure);
    }
    return cycle.amend(
        world
            .record()
            .with(
                world
                    .reign()
                    .with(rescue.in(Rescue.Stage.WITHDRAWN, cycle.nextRevision(), outcome))),
        "taking " + rescue.carrier() + " back");
  }

  private static @Nullable String whyToStop(
      World world, Operation operation, Rescue rescue, Map<NodeName, Snapshot> present) {
    if (!isPossible(world)) {
      return "the daemon of " + world.primary() + " is gone";
    }
    if (world.observation(rescue.carrier()).unreachable()) {
      return rescue.carrier() + " is out of reach";
    }
    if (Haste.isOverdue(world, operation)) {
      return "failover.budget ran out";
    }
    return isNeedless(world, rescue, present) ? NEEDLESS : null;
  }

  /**
   * A witness that was only slow must not cost the shipping of a large write that nobody was told
   * of. The carrier must have all that is required, as that witness may be lost next. By position
   * it goes on: a carrier that is cut short is known by a bound alone.
   */
  private static boolean isNeedless(World world, Rescue rescue, Map<NodeName, Snapshot> present) {
    Evidence evidence = Evidence.weigh(world, present, false);
    Snapshot carrier = present.get(rescue.carrier());
    return !world.reign().byPosition()
        && evidence.doubts().isEmpty()
        && carrier != null
        && carrier.executed().contains(evidence.required());
  }

  /** The witness must be lost this time: one that is always slow would end every rescue. */
  private static boolean isNeededAfterAll(World world, Rescue rescue) {
    Delivery outcome = rescue.outcome();
    return rescue.stage() == Rescue.Stage.ENDED
        && outcome != null
        && NEEDLESS.equals(outcome.failure())
        && !Evidence.weigh(world, Succession.inReach(world, false), false).doubts().isEmpty();
  }

  /** A carrier that is out of reach is taken back by the next connection to it. */
  private static Decision reclaim(Cycle cycle, Rescue rescue) {
    World world = cycle.world();
    Observation seen = world.observation(rescue.carrier());
    Snapshot snapshot =
        seen.changedSince(rescue.revision()) ? seen.settledSince(rescue.revision()) : null;
    if (snapshot == null && !seen.unreachable()) {
      cycle.hurry(rescue.carrier(), List.of(new Command.Reclaim()));
      return cycle.act(Reason.waiting("taking " + rescue.carrier() + " back"));
    }
    Delivery outcome = Objects.requireNonNull(rescue.outcome());
    Reign reign = world.reign();
    if (snapshot == null || !snapshot.incarnation().equals(rescue.run())) {
      outcome = new Delivery(outcome.revision(), 0, null, rescue.carrier() + " was lost meanwhile");
    } else {
      Positions positions = reign.positions();
      BinlogPosition reached = outcome.reached();
      GtidSet held =
          positions != null && reached != null
              ? positions.opening().through(reached)
              : Lineage.legitimate(world, rescue.carrier(), snapshot);
      reign = holding(world, rescue.carrier(), snapshot, held);
    }
    Operation operation = Objects.requireNonNull(world.record().operation());
    String shipped =
        outcome.transactions()
            + " transactions were rescued from "
            + world.primary()
            + " to "
            + rescue.carrier();
    return cycle.enter(
        world
            .record()
            .with(reign.with(rescue.in(Rescue.Stage.ENDED, cycle.nextRevision(), outcome))),
        operation,
        Operation.Phase.FENCE,
        outcome.failure() == null
            ? shipped + ", which completes its log"
            : "the rescue stopped: " + outcome.failure());
  }
}
