package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Goal;
import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.observed.Writer;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Intent;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Operation.Plan;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The way into a promotion from a working primary, with a way back until the term is recorded. */
final class Switchover {
  /** Waiting for less lag than this gains nothing. */
  private static final long NEGLIGIBLE_LAG_MILLIS = 20;

  /** How long to go on waiting while an acceptable lag still falls. */
  private static final long FALLING_MILLIS = 5_000;

  /** Each record sets every daemon to work, which is better done while writes still flow. */
  private static final long LULL_MILLIS = 50;

  private static final long RING_MILLIS = 15_000;

  private Switchover() {}

  static Decision begin(Cycle cycle, Intent intent, Plan plan) {
    return cycle.enter(
        cycle.world().record(),
        Cycle.begin(intent).withPlan(plan),
        Phase.CATCH_UP,
        "waiting for " + plan.candidate() + " to catch up");
  }

  static Decision resume(Cycle cycle, Operation operation) {
    World world = cycle.world();
    if (operation.phase() == Phase.ABORT) {
      return goBack(cycle, operation);
    }
    NodeName candidate = operation.planned().candidate();
    for (NodeName node : List.of(world.primary(), candidate)) {
      // The budget cuts the connection of a command that is still waiting.
      boolean budgetSpent = operation.phase() == Phase.PAUSE && pauseLeft(world, operation) <= 0;
      if (world.observation(node).unreachable() && !budgetSpent) {
        return abort(cycle, operation, node + ": " + world.observation(node).failure());
      }
    }
    if (operation.phase() == Phase.PAUSE) {
      return pause(cycle, operation);
    }
    if (world.paused()) {
      return abort(cycle, operation, "the cluster was paused");
    }
    if (world.members().keySet().stream().anyMatch(world::isUnread)) {
      return cycle.act(Reason.waiting("reading the servers"));
    }
    String objection = Preflight.objection(world, candidate);
    if (objection != null) {
      return abort(cycle, operation, candidate + " " + objection);
    }
    long patience = world.settings().millis(Setting.CATCH_UP);
    if (world.since(operation.steps().get(0).at()) > patience) {
      return abort(
          cycle,
          operation,
          "the lag of "
              + candidate
              + " did not fall under "
              + Durations.format(lagLimit(operation))
              + " within "
              + Durations.format(patience));
    }
    return operation.phase() == Phase.CATCH_UP
        ? catchUp(cycle, operation)
        : prepare(cycle, operation);
  }

  private static Decision catchUp(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Long lag = measureLag(cycle, operation);
    Writer.Barrier barrier =
        world.observations().writer(world.primary()).barrierUnder(world.record().revision());
    if (operation.request().policy() == Policy.AVAILABILITY_FIRST
        && lag == null
        && barrier != null
        && world.now() - barrier.at() > world.settings().millis(Setting.BUDGET)) {
      return Failover.insteadOf(cycle, operation);
    }
    if (lag == null) {
      return cycle.act(Reason.waiting("measuring the lag of " + operation.planned().candidate()));
    }
    if (lag > lagLimit(operation)) {
      return measureAgain(cycle, operation, lag);
    }
    // Recorded first: an attach whose outcome is unknown may leave the old primary acknowledging.
    Quorum quorum = world.quorum().withStray(world.primary(), operation.planned().waitCount() > 0);
    return cycle.enter(
        world.record().with(quorum),
        operation.withLag(lag, 0),
        Phase.PREPARE,
        "the lag is " + Durations.format(lag) + "; preparing " + operation.planned().candidate());
  }

  private static Decision prepare(Cycle cycle, Operation operation) {
    World world = cycle.world();
    Snapshot primary = world.reigning();
    if (primary == null || !primary.open()) {
      return abort(cycle, operation, world.primary() + " stopped taking writes");
    }
    long preparing = world.since(operation.step().at());
    if (operation.planned().waitCount() > 0 && !ringIsClosed(cycle, operation, primary)) {
      Channel channel = primary.channel();
      Channel.Fault fault = channel == null ? null : channel.receiverFault();
      return preparing < RING_MILLIS
          ? cycle.act(Reason.waiting("attaching " + world.primary() + " as the first acker"))
          : abort(
              cycle,
              operation,
              world.primary()
                  + " cannot replicate from "
                  + operation.planned().candidate()
                  + (fault == null ? "" : " (" + fault + ")"));
    }
    Snapshot surveyed = world.observation(world.primary()).settledSince(operation.since());
    Survey survey = surveyed == null ? null : surveyed.survey();
    if (survey == null) {
      cycle.order(world.primary(), Order.SURVEY);
      return cycle.act(Reason.waiting("looking for long writes"));
    }
    if (!survey.obstacles().isEmpty()) {
      return abort(cycle, operation, Preflight.obstacles(world, survey));
    }
    Long lag = measureLag(cycle, operation);
    if (lag == null) {
      return cycle.act(Reason.waiting("measuring the lag of " + operation.planned().candidate()));
    }
    boolean falling =
        lag > NEGLIGIBLE_LAG_MILLIS && lag < operation.lagMillis() && preparing < FALLING_MILLIS;
    if (falling || lag > lagLimit(operation)) {
      return measureAgain(cycle, operation, lag);
    }
    ClusterRecord next = world.record();
    if (!next.reign().eventsDue()) {
      next = next.with(next.reign().withEvents(survey.enabledEvents()));
    }
    String xa =
        survey.preparedXa().isEmpty() ? "" : "; prepared XA: " + Spelling.list(survey.preparedXa());
    return cycle.enter(next, operation, Phase.PAUSE, "pausing writes on " + world.primary() + xa);
  }

  /**
   * The old primary's receiver follows the candidate, so that the first commit there finds an
   * acker. Its applier stays off: with the source side of semi-sync on, it would hang.
   */
  private static boolean ringIsClosed(Cycle cycle, Operation operation, Snapshot primary) {
    World world = cycle.world();
    NodeName candidate = operation.planned().candidate();
    Member source = world.member(candidate);
    Channel channel = primary.channel();
    if (channel != null && primary.receivesFrom(source) && primary.semiSync().acking()) {
      cycle.watch(world.primary());
      return !channel.read().file().isEmpty();
    }
    boolean connecting =
        channel != null
            && channel.pointsAt(source)
            && primary.semiSync().ackEnabled()
            && (channel.receiver() != Channel.Receiver.STOPPED || channel.receiverFailed());
    if (connecting) {
      cycle.watch(world.primary());
    } else if (Attachment.admitted(cycle, world.primary(), candidate)) {
      // The candidate has applied a barrier, so all that it logs from here on is the primary's own.
      Snapshot theirs = cycle.fresh(candidate, operation);
      Observation seen = world.observation(candidate);
      Command rotate =
          theirs == null ? null : LogRotation.beforePromotion(world, candidate, theirs);
      if (rotate != null && !seen.changedSince(operation.since()) && seen.failures() == 0) {
        cycle.order(candidate, rotate);
      } else if (theirs != null) {
        BinlogPosition at = world.reign().byPosition() ? Relocation.endOf(theirs) : null;
        cycle.order(
            world.primary(),
            new Command.Follow(source, true, true, Attachment.tlsOf(world, candidate), at));
      }
    }
    return false;
  }

  /** How long a marker took from the primary to the candidate's tables; null while on its way. */
  private static @Nullable Long measureLag(Cycle cycle, Operation operation) {
    World world = cycle.world();
    NodeName candidate = operation.planned().candidate();
    Writer.Barrier barrier =
        world.observations().writer(world.primary()).barrierUnder(world.record().revision());
    if (barrier == null) {
      cycle.write(new Write.Mark(world.reign().term(), Set.of(new Goal.MeasureLag())));
      return null;
    }
    Snapshot snapshot = world.settled(candidate);
    if (snapshot != null && snapshot.executed().contains(barrier.gtids())) {
      return Math.max(0, world.observation(candidate).answeredAt() - barrier.at());
    }
    cycle.hurry(
        candidate,
        List.of(
            Atlas.drain(
                world,
                Objects.requireNonNull(world.snapshot(candidate)),
                barrier.gtids(),
                Promotion.DRAIN_SLICE_MILLIS)));
    return null;
  }

  private static Decision measureAgain(Cycle cycle, Operation operation, long lag) {
    return cycle.amend(
        cycle.world().record().withOperation(operation.withLag(lag, cycle.nextRevision())),
        "the lag of " + operation.planned().candidate() + " is " + Durations.format(lag));
  }

  /** More lag than the pause can absorb would only lead to an abort. */
  private static long lagLimit(Operation operation) {
    Request request = operation.request();
    return request.policy() == Policy.AVAILABILITY_FIRST
        ? pauseLimit(request)
        : Math.min(request.maxLagMillis(), pauseLimit(request));
  }

  /** The way back is part of the budget. */
  private static long pauseLimit(Request request) {
    return request.maxPauseMillis() - Math.min(1_000, request.maxPauseMillis() / 4);
  }

  private static long pauseLeft(World world, Operation operation) {
    return pauseLimit(operation.request()) - world.since(operation.step().at());
  }

  private static Decision pause(Cycle cycle, Operation operation) {
    World world = cycle.world();
    NodeName candidate = operation.planned().candidate();
    long left = pauseLeft(world, operation);
    Snapshot primary = world.observation(world.primary()).settledSince(operation.since());
    // An earlier leader may have set read-only mode and not lived to close the XA sessions.
    boolean frozen =
        primary != null
            && primary.readOnly()
            && world.observation(world.primary()).changedSince(operation.since());
    Snapshot snapshot = world.snapshot(candidate);
    if (left <= 0) {
      return abort(
          cycle,
          operation,
          (frozen ? candidate + " did not drain" : world.primary() + " did not become read-only")
              + " within the pause budget of "
              + Durations.format(operation.request().maxPauseMillis()));
    }
    if (!frozen && world.since(operation.step().at()) < LULL_MILLIS) {
      return cycle.act(Reason.waiting("letting the daemons read the record"));
    }
    if (primary == null || !frozen) {
      // Acknowledgements still flow, so the commits that it waits for can finish.
      cycle.hurry(world.primary(), List.of(new Command.MakeReadOnly(left)));
      return cycle.act(Reason.waiting("making " + world.primary() + " read-only"));
    }
    if (snapshot != null && !primary.executed().contains(snapshot.executed())) {
      return abort(cycle, operation, candidate + " has transactions that the primary lacks");
    }
    return Promotion.drain(
        cycle, operation, primary.executed(), Math.min(left, Promotion.DRAIN_SLICE_MILLIS));
  }

  /** Recorded before the old primary reopens, so that no leader can still promote the candidate. */
  private static Decision abort(Cycle cycle, Operation operation, String why) {
    return cycle.enter(cycle.world().record(), operation, Phase.ABORT, why);
  }

  private static Decision goBack(Cycle cycle, Operation operation) {
    World world = cycle.world();
    String why = operation.step().note();
    if (!operation.passed(Phase.PAUSE)) {
      Snapshot primary = world.settled(world.primary());
      if (primary != null && !primary.deaf() && world.observation(world.primary()).failures() < 2) {
        cycle.order(world.primary(), new Command.StopReceiver());
        return cycle.act(Reason.waiting("detaching " + world.primary()));
      }
      return world.observation(world.primary()).changing()
          ? cycle.act(Reason.waiting("detaching " + world.primary()))
          : cycle.finish(world.record(), operation, Outcome.REFUSED, why);
    }
    if (Promotion.opened(cycle, operation)) {
      return cycle.finish(
          world.record(),
          operation,
          Outcome.ABORTED,
          why + "; " + world.primary() + " takes writes again");
    }
    return Promotion.awaitOpening(cycle);
  }
}
