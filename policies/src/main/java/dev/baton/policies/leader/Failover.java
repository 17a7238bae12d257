package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Intent;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Operation.Plan;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The way into a promotion when the primary is lost: silence the ackers, then fix a floor. */
final class Failover {
  /** How long a quorum waits for other reachable nodes, which would otherwise rejoin afterwards. */
  private static final long STRAGGLER_MILLIS = 250;

  /** The same for a primary that answers. Switching its semi-sync off alone can take a second. */
  private static final long FENCE_MILLIS = 3_000;

  private Failover() {}

  static Decision consider(Cycle cycle, Diagnosis diagnosis) {
    World world = cycle.world();
    String lost = world.primary() + " is lost (" + diagnosis.description() + ")";
    List<String> blockers = blockers(world, diagnosis);
    if (blockers.isEmpty()) {
      return begin(cycle, cycle.intent(null, Succession.automaticRequest(world), diagnosis));
    }
    world.members().keySet().forEach(cycle::watch);
    if (diagnosis.provesDeath()) {
      Demotion.ofAllReplicas(cycle);
    } else if (Repair.decide(cycle) instanceof Decision.Amend repair) {
      // A primary that the leader still reaches may need its ackers changed to go on writing.
      return repair;
    }
    Decision rewind = Rewinding.whileBlocked(cycle);
    if (rewind != null) {
      return rewind;
    }
    return cycle.act(Reason.blocked(lost + ", but " + String.join("; ", blockers)));
  }

  static boolean couldBegin(World world, Diagnosis diagnosis) {
    return blockers(world, diagnosis).isEmpty();
  }

  /** Receivers are stopped only when that can lead somewhere. */
  private static List<String> blockers(World world, Diagnosis diagnosis) {
    // Its own log may make up for whatever the replicas lack.
    if (Rescuing.isPossible(world)
        && Succession.anticipate(world, Succession.automaticRequest(world).acceptingLoss(), false)
            instanceof Outlook.Ready
        && !Evidence.weigh(world, Succession.inReach(world, diagnosis.answers()), false)
            .doubts()
            .isEmpty()) {
      return List.of();
    }
    String cooldown = diagnosis.provesDeath() ? null : cooldown(world);
    return cooldown != null
        ? List.of(cooldown)
        : Succession.anticipateAutomatic(world, diagnosis.answers()).blockers();
  }

  static @Nullable String cooldown(World world) {
    long last = world.record().tally().lastFailoverAt();
    long left = world.settings().millis(Setting.COOLDOWN) - world.since(last);
    return last > 0 && left > 0
        ? "failover.cooldown holds for another " + Durations.format(left)
        : null;
  }

  static Decision begin(Cycle cycle, Intent intent) {
    return begin(cycle, Cycle.begin(intent));
  }

  /** Ends the operation under way, and takes on its duty to open a primary that it had closed. */
  static Decision interrupt(Cycle cycle, Operation running, Intent intent, String why) {
    World world = cycle.world();
    boolean closed =
        running.phase() == Phase.OPEN
            || (running.passed(Phase.PAUSE) && running.phase() != Phase.SETTLE);
    List<Operation.Step> steps =
        closed
            ? List.of(
                new Operation.Step(Phase.ABORT, world.now(), world.primary() + " was left closed"))
            : List.of();
    return Cycle.together(
        cycle.finish(world.record(), running, Outcome.FAILED, why),
        begin(cycle, new Operation(intent, 0, null, -1, steps)));
  }

  private static Decision.Amend begin(Cycle cycle, Operation operation) {
    Intent intent = operation.intent();
    ClusterRecord next = cycle.world().record();
    for (NodeName node : cycle.world().replicas()) {
      next = next.withStanding(node, next.standing(node).attaching());
    }
    Diagnosis diagnosis = intent.diagnosis();
    String why = diagnosis == null ? "an operator asked" : diagnosis.description();
    return cycle.enter(next, operation, Phase.FENCE, "fencing " + intent.from() + ": " + why);
  }

  /** Under availability first, a switchover does not wait for its candidate to catch up. */
  static Decision insteadOf(Cycle cycle, Operation switchover) {
    Intent asked = switchover.intent();
    Intent intent =
        new Intent(
            asked.id(),
            asked.ticket(),
            asked.request().asFailover(switchover.planned().candidate()),
            asked.from(),
            null);
    return begin(cycle, new Operation(intent, 0, null, -1, switchover.steps()));
  }

  /** An operator's request replaces the terms of a failover that is waiting. */
  static Decision takeOver(Cycle cycle, Operation running, Intent asked) {
    Intent intent =
        new Intent(
            running.intent().id(),
            asked.ticket(),
            asked.request(),
            asked.from(),
            running.intent().diagnosis());
    Operation taken = new Operation(intent, 0, running.plan(), -1, running.steps());
    return cycle.enter(cycle.world().record(), taken, Phase.FENCE, "an operator took over");
  }

  static Decision fence(Cycle cycle, Operation operation) {
    World world = cycle.world();
    if (isFalseAlarm(world, operation)) {
      Decision.Amend aborted =
          cycle.finish(
              world.record(), operation, Outcome.ABORTED, world.primary() + " answers again");
      return operation.passed(Phase.ABORT)
          ? Cycle.together(aborted, Promotion.reopen(cycle))
          : aborted;
    }
    Diagnosis diagnosis = operation.intent().diagnosis();
    boolean oldAnswers = diagnosis == null || diagnosis.answers();
    long waited = world.since(operation.step().at());
    Map<NodeName, Snapshot> present = new TreeMap<>();
    boolean straggler = false;
    for (NodeName node : world.members().keySet()) {
      if (world.record().leavesAlone(node)) {
        continue;
      }
      boolean old = node.equals(world.primary());
      Snapshot snapshot = old ? fenceOld(cycle, operation) : silence(cycle, operation, node);
      if (snapshot != null) {
        present.put(node, snapshot);
      } else if (!world.observation(node).unreachable()) {
        // A host that was lost with the last leader has been waited for already.
        boolean lost = world.sight(node) == null && Detection.neverAnswered(world, node);
        straggler |= old ? oldAnswers && waited < FENCE_MILLIS : !lost && waited < STRAGGLER_MILLIS;
      }
    }
    if (straggler) {
      return cycle.act(Reason.waiting("stopping receivers"));
    }
    Decision rescue = Rescuing.step(cycle, operation, present);
    if (rescue != null) {
      return rescue;
    }
    boolean automatic = operation.intent().ticket() == null;
    Outlook outlook = Succession.choose(world, operation.request(), present, automatic);
    List<String> blockers = new ArrayList<>(outlook.blockers());
    if (outlook instanceof Outlook.Ready ready) {
      Snapshot candidate = Objects.requireNonNull(present.get(ready.plan().candidate()));
      String excess =
          ready.plan().leftBehind() == null ? null : Haste.excess(world, operation, candidate);
      if (excess == null) {
        return recordFloor(cycle, operation, ready, present);
      }
      blockers.add(excess);
    }
    Decision rewind = Rewinding.whileBlocked(cycle);
    if (rewind != null) {
      return rewind;
    }
    Rescue tried = world.reign().rescue();
    Delivery outcome = tried == null ? null : tried.outcome();
    if (outcome != null && outcome.failure() != null) {
      blockers.add("the rescue stopped: " + outcome.failure());
    }
    world.members().keySet().forEach(cycle::watch);
    return cycle.act(Reason.blocked("the failover waits: " + String.join("; ", blockers)));
  }

  /** Once a floor is recorded there is no way back: the old primary returns only as a candidate. */
  private static boolean isFalseAlarm(World world, Operation operation) {
    Diagnosis diagnosis = operation.intent().diagnosis();
    if (!mayBeFalseAlarm(operation) || diagnosis == null) {
      return false;
    }
    Set<Sight> sights = Detection.sights(world);
    if (diagnosis.isSilence() && sights.contains(Sight.ALIVE)) {
      return true;
    }
    return world.observation(world.primary()).settledSince(operation.since()) != null
        && world.reigning() != null
        && sights.stream().noneMatch(Sight::isLost);
  }

  private static boolean mayBeFalseAlarm(Operation operation) {
    Diagnosis diagnosis = operation.intent().diagnosis();
    return operation.plan() == null
        && operation.intent().ticket() == null
        && diagnosis != null
        && (diagnosis.isSilence() || diagnosis == Diagnosis.PORT_CLOSED);
  }

  /** The old primary's snapshot, once no commit can be waiting there or begin there. */
  private static @Nullable Snapshot fenceOld(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Snapshot snapshot = cycle.fresh(world.primary(), operation);
    if (snapshot == null || (mayBeFalseAlarm(operation) && world.reigning() != null)) {
      return null;
    }
    if (!Demotion.isFenced(snapshot)) {
      cycle.hurry(world.primary(), List.of(new Command.Fence()));
      return null;
    }
    return silence(cycle, operation, world.primary());
  }

  /** A replica's snapshot, read after it was seen unable to receive or acknowledge. */
  private static @Nullable Snapshot silence(Cycle cycle, Operation operation, NodeName node) {
    Snapshot last = cycle.world().settled(node);
    if (last != null && !last.deaf()) {
      Command rotate = LogRotation.beforePromotion(cycle.world(), node, last);
      cycle.hurry(
          node,
          rotate == null
              ? List.of(new Command.StopReceiver())
              : List.of(new Command.StopReceiver(), rotate));
      return null;
    }
    if (last != null && !last.readOnly() && last.semiSync().source()) {
      // An earlier primary: its waiting commits are not in its executed set yet.
      cycle.hurry(node, List.of(new Command.Fence()));
      return null;
    }
    if (last != null && last.applying() && Haste.isOn(cycle.world())) {
      cycle.hurry(node, List.of(new Command.StopApplier(true)));
      return null;
    }
    return cycle.fresh(node, operation);
  }

  private static Decision recordFloor(
      Cycle cycle, Operation operation, Outlook.Ready ready, Map<NodeName, Snapshot> present) {
    ClusterRecord record = cycle.world().record();
    Plan plan = ready.plan();
    Quorum quorum = record.quorum();
    for (Map.Entry<NodeName, Snapshot> node : present.entrySet()) {
      // The floor now covers what they acknowledged, and they are recorded before they do again.
      boolean acks =
          plan.waitCount() > 0
              && plan.followers().contains(node.getKey())
              && Fitness.canAck(node.getValue());
      Acker acker = acks ? new Acker(node.getValue().incarnation(), false) : null;
      quorum = quorum.withAcker(node.getKey(), acker).withStray(node.getKey(), false);
    }
    return cycle.enter(
        record.with(quorum).with(record.reign().withFloor(ready.floor())),
        operation.withPlan(plan),
        Phase.PROMOTE,
        plan.candidate()
            + " is to reach the floor "
            + Atlas.describeFloor(cycle.world(), ready.floor()));
  }

  static Decision promote(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Plan plan = operation.planned();
    NodeName candidate = plan.candidate();
    GtidSet floor = world.reign().floor();
    if (world.observation(candidate).unreachable()) {
      return chooseAgain(cycle, operation, plan, candidate + " is out of reach");
    }
    Snapshot snapshot = world.snapshot(candidate);
    if (snapshot == null) {
      return cycle.act(Reason.waiting("reading " + candidate));
    }
    if (!floor.contains(snapshot.executed())) {
      return chooseAgain(cycle, operation, plan, candidate + " has more than the floor");
    }
    if (isOvertaken(cycle, operation, snapshot)) {
      return chooseAgain(cycle, operation, plan.passingOver(), candidate + " makes no progress");
    }
    if (Haste.shouldGiveUpWaiting(world, operation, snapshot)) {
      return chooseAgain(
          cycle,
          operation,
          plan.inHaste(),
          "failover.budget is spent; what is not applied is to be saved");
    }
    Decision sprint = Sprint.begin(cycle, operation);
    if (sprint != null) {
      return sprint;
    }
    if (!Fitness.reach(world, candidate, snapshot).contains(floor)) {
      return fetch(cycle, operation, snapshot);
    }
    // Without GTIDs, a position in the candidate's log means nothing until its term is recorded.
    if (snapshot.deaf() && !world.reign().byPosition()) {
      Attachment.driveAckers(cycle, plan);
    }
    if (world.settled(candidate) != null && !snapshot.deaf()) {
      cycle.hurry(candidate, List.of(new Command.StopReceiver()));
      return cycle.act(Reason.waiting("detaching " + candidate + " from its donor"));
    }
    return Promotion.drain(cycle, operation, floor, Haste.slice(world));
  }

  /**
   * By position, progress in a donor's log shows only at its end, so the furthest must be first.
   */
  private static List<NodeName> donorsInTurn(World world, Plan plan) {
    List<NodeName> donors = new ArrayList<>(plan.donors());
    if (world.reign().byPosition()) {
      donors.sort(
          Comparator.comparingLong(
              donor -> {
                Snapshot source = world.snapshot(donor);
                return source == null ? 0 : -Fitness.reach(world, donor, source).count();
              }));
    }
    return donors;
  }

  /** The candidate catches up through the nodes that hold what it lacks. */
  private static Decision fetch(Cycle cycle, Operation operation, Snapshot snapshot) {
    World world = cycle.world();
    Plan plan = operation.planned();
    NodeName candidate = plan.candidate();
    GtidSet missing = world.reign().floor().minus(snapshot.held());
    boolean applies = snapshot.channel() == null || Fitness.canApply(world, candidate, snapshot);
    for (NodeName donor : donorsInTurn(world, plan)) {
      Snapshot source = world.snapshot(donor);
      if (source == null && !world.observation(donor).unreachable()) {
        return cycle.act(Reason.waiting("reading " + donor));
      }
      GtidSet offer = source == null ? GtidSet.EMPTY : Fitness.reach(world, donor, source);
      if (applies
          && source != null
          && Topology.serves(world, donor, snapshot)
          && !offer.intersect(missing).isEmpty()) {
        Decision marking = Relocation.markDonor(cycle, donor);
        if (marking != null) {
          return marking;
        }
        Attachment.prepareDonor(cycle, donor, source);
        if (Attachment.drive(cycle, candidate, donor, false) && world.settled(candidate) != null) {
          // The donor's agent may have taken it offline again since.
          Attachment.admitted(cycle, candidate, donor);
          GtidSet goal = offer.intersect(world.reign().floor());
          cycle.hurry(candidate, List.of(Atlas.drain(world, snapshot, goal, Haste.slice(world))));
        }
        cycle.watch(donor);
        return cycle.act(Reason.waiting(candidate + " catches up through " + donor));
      }
    }
    return chooseAgain(cycle, operation, plan, candidate + " can no longer reach the floor");
  }

  /** A large transaction stalls every applier alike, so only a node that is done counts. */
  private static boolean isOvertaken(Cycle cycle, Operation operation, Snapshot snapshot) {
    World world = cycle.world();
    Plan plan = operation.planned();
    Observation seen = world.observation(plan.candidate());
    GtidSet floor = world.reign().floor();
    boolean idle =
        seen.stalledFor() >= Fitness.STALL_MILLIS
            || (!snapshot.held().contains(floor) && seen.starvedFor() >= Fitness.STALL_MILLIS)
            || seen.failures() > 1;
    if (!idle
        || world.since(operation.step().at()) < Fitness.STALL_MILLIS
        || operation.request().to() != null
        || plan.passedOver().contains(plan.candidate())) {
      return false;
    }
    for (NodeName other : plan.followers()) {
      Snapshot theirs = world.snapshot(other);
      if (theirs != null
          && theirs.executed().contains(floor)
          && Fitness.unfitToLead(world, other, theirs, false) == null) {
        return true;
      }
    }
    return false;
  }

  private static Decision chooseAgain(Cycle cycle, Operation operation, Plan plan, String why) {
    return cycle.enter(cycle.world().record(), operation.withPlan(plan), Phase.FENCE, why);
  }
}
