package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Operation.Plan;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;

/** The one gate to a writable primary: drain, verify semi-sync, record the term, open. */
final class Promotion {
  /** A drain returns the moment that it is done; this only bounds how long nothing is learnt. */
  static final long DRAIN_SLICE_MILLIS = 250;

  private static final long SETTLE_MILLIS = 5_000;

  private Promotion() {}

  /** Brings the candidate to the floor, and records the new term once it is seen to be there. */
  static Decision drain(Cycle cycle, Operation operation, GtidSet floor, long millis) {
    World world = cycle.world();
    Plan plan = operation.planned();
    NodeName candidate = plan.candidate();
    Reason waiting = Reason.waiting(candidate + " applies its relay log");
    Snapshot snapshot = world.settled(candidate);
    if (snapshot == null) {
      return cycle.act(waiting);
    }
    boolean drained =
        snapshot.executed().contains(floor)
            && (snapshot.drained() || !Fitness.canApply(world, candidate, snapshot));
    Command demotion =
        drained && snapshot.readOnly() ? null : Demotion.of(world, candidate, snapshot);
    if (demotion != null) {
      cycle.hurry(candidate, List.of(demotion));
      return cycle.act(waiting);
    }
    if (drained && snapshot.semiSync().isSetTo(plan.waitCount())) {
      return cycle.fresh(candidate, operation) == null || Sprint.isOn(world, candidate)
          ? cycle.act(waiting)
          : recordTerm(cycle, operation, snapshot);
    }
    List<Command> commands = new ArrayList<>();
    if (!drained) {
      if (!snapshot.applying() && Fitness.canApply(world, candidate, snapshot)) {
        commands.add(new Command.StartApplier());
      }
      commands.add(Atlas.drain(world, snapshot, floor, millis));
    }
    commands.add(new Command.SetSemiSync(plan.waitCount()));
    cycle.hurry(candidate, commands);
    return cycle.act(waiting);
  }

  private static Decision recordTerm(Cycle cycle, Operation operation, Snapshot snapshot) {
    World world = cycle.world();
    Reign old = world.reign();
    Plan plan = operation.planned();
    NodeName candidate = plan.candidate();
    ClusterRecord next = world.record();
    for (NodeName node : world.members().keySet()) {
      next =
          next.withStanding(
              node, node.equals(candidate) ? null : nextStanding(world, operation, node, snapshot));
    }
    Reign reign =
        new Reign(
            old.term() + 1,
            candidate,
            snapshot.incarnation(),
            snapshot.executed(),
            snapshot.durability(),
            "",
            null,
            old.events(),
            !old.events().isEmpty(),
            Relocation.opening(world, candidate, snapshot),
            null,
            Haste.leftover(cycle, candidate, snapshot));
    return cycle.enter(
        next.with(reign).with(nextQuorum(world, plan, snapshot)),
        operation,
        Phase.OPEN,
        candidate + " is the primary of term " + reign.term());
  }

  private static Standing nextStanding(
      World world, Operation operation, NodeName node, Snapshot candidate) {
    Reign old = world.reign();
    GtidSet floor = candidate.executed();
    Standing standing =
        node.equals(old.primary()) ? Standing.ofFormer(old) : world.record().standing(node);
    if (operation.planned().followers().contains(node)) {
      standing = standing.withAbsence(null).in(Standing.State.ATTACHING);
    } else if (standing.absence() == null && operation.request().kind() == Request.Kind.FAILOVER) {
      boolean lossless = operation.planned().leftBehind() == null;
      return standing.withAbsence(
          new Standing.Absence(old.term(), old.primary(), old.uuid(), floor, lossless, null));
    }
    Standing.Absence absence = standing.absence();
    if (absence != null) {
      // A promotion that accepts loss can open below an earlier floor.
      return standing.withAbsence(absence.within(floor));
    }
    // A candidate that was rebuilt will use again any numbers of its own that it no longer has.
    Snapshot seen = world.snapshot(node);
    return seen == null || floor.contains(seen.held().only(candidate.uuid()))
        ? standing
        : standing.withAbsence(
            new Standing.Absence(
                old.term(), operation.planned().candidate(), candidate.uuid(), floor));
  }

  /** Membership: whoever may have acknowledging switched on could reach the new primary. */
  private static Quorum nextQuorum(World world, Plan plan, Snapshot candidate) {
    Quorum quorum = world.quorum();
    for (NodeName stray : world.members().keySet()) {
      boolean mayAck = quorum.strays().contains(stray) || !world.record().hasOwnLogin(stray);
      if (mayAck && !quorum.ackers().containsKey(stray)) {
        // It owes nothing to a term that has not opened, so any run of it is a witness.
        Snapshot snapshot = world.snapshot(stray);
        boolean follows = snapshot != null && plan.followers().contains(stray);
        Incarnation run = snapshot == null ? null : snapshot.incarnation();
        quorum = quorum.withAcker(stray, new Acker(run, !follows));
      }
    }
    return quorum
        .withAcker(plan.candidate(), null)
        .withStray(plan.candidate(), candidate.semiSync().mayAck())
        .withCounts(plan.waitCount(), plan.waitCount());
  }

  /** Lifts a fence that the primary put on itself. The record write proves that it still reigns. */
  static Decision.Amend reopen(Cycle cycle) {
    World world = cycle.world();
    Operation running = world.record().operation();
    Request request =
        Request.of(Request.Kind.REOPEN, world.reign().term(), world.primary(), world.settings());
    return cycle.enter(
        world.record(),
        running != null && running.phase() == Phase.SETTLE
            ? running
            : Cycle.begin(cycle.intent(null, request, null)),
        Phase.OPEN,
        world.primary() + " is closed and still the primary");
  }

  static Decision resume(Cycle cycle, Operation operation) {
    return operation.phase() == Phase.OPEN ? open(cycle, operation) : settle(cycle, operation);
  }

  private static Decision open(Cycle cycle, Operation operation) {
    World world = cycle.world();
    if (opened(cycle, operation)) {
      return cycle.enter(
          world.record(), operation, Phase.SETTLE, world.primary() + " takes writes");
    }
    Plan plan = operation.plan();
    if (world.reign().byPosition()
        && plan != null
        && operation.request().kind() == Request.Kind.FAILOVER) {
      Attachment.driveAckers(cycle, plan);
    }
    return awaitOpening(cycle);
  }

  static Decision awaitOpening(Cycle cycle) {
    World world = cycle.world();
    Observation seen = world.observation(world.primary());
    String text = "opening " + world.primary();
    return cycle.act(
        seen.unreachable() && seen.failures() > 1
            ? Reason.blocked(text + ", which is out of reach")
            : Reason.waiting(text));
  }

  /** Opens the recorded primary, never without its semi-sync. True once it is seen to be open. */
  static boolean opened(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Snapshot snapshot = world.settled(world.primary());
    if (snapshot == null || world.reigning() == null) {
      return false;
    }
    if (snapshot.open()) {
      return cycle.fresh(world.primary(), operation) != null;
    }
    int asked = world.quorum().asked();
    List<Command> commands = new ArrayList<>();
    // A replica that missed the end of this server's earlier term still points at it. If the server
    // has lost its tail since, that replica would skip the reused numbers and acknowledge them.
    for (NodeName node : world.replicas()) {
      Standing.Absence absence = world.record().standing(node).absence();
      if (absence != null && absence.uuid().equals(snapshot.uuid())) {
        commands.add(new Command.ShutOut(node));
      }
    }
    if (!snapshot.semiSync().isSetTo(asked)) {
      commands.add(new Command.SetSemiSync(asked));
    }
    commands.add(new Command.Open());
    cycle.hurry(world.primary(), commands);
    return false;
  }

  /** The operation lasts until the replicas follow, so that its caller can rely on them. */
  private static Decision settle(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Decision repair = world.paused() ? cycle.act(Reason.idle("paused")) : Repair.decide(cycle);
    boolean settled = repair.reason().kind() == Reason.Kind.IDLE;
    if ((!settled && world.since(operation.step().at()) < SETTLE_MILLIS)
        || Chores.areUnderWay(world)) {
      return repair;
    }
    ClusterRecord next = world.record();
    Operation.Intent intent = operation.intent();
    boolean moved = !intent.from().equals(world.primary());
    if (moved && intent.ticket() == null) {
      ClusterRecord.Tally tally = next.tally();
      next =
          next.with(new ClusterRecord.Tally(tally.operations(), tally.lastTicket(), world.now()));
    }
    Diagnosis diagnosis = intent.diagnosis();
    String summary =
        (moved ? world.primary() + " took over from " + intent.from() : intent.from() + " reopened")
            + (diagnosis == null ? "" : ": " + diagnosis.description());
    Survey survey = world.observation(world.primary()).lastSurvey();
    if (survey != null && !survey.preparedXa().isEmpty()) {
      summary +=
          "; prepared XA transactions await a decision: " + Spelling.list(survey.preparedXa());
    }
    return cycle.finish(next, operation, Outcome.DONE, summary);
  }
}
