package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Between operations: brings each server back to what the record says of it. */
final class Repair {

  private static final long HEAD_START_MILLIS = 20;
  private static final long LATEST_HANG_UP_MILLIS = 250;

  private Repair() {}

  static Decision decide(Cycle cycle) {
    World world = cycle.world();
    Snapshot primary = world.reigning();
    if (primary == null || world.reign().shutdown() != null) {
      Demotion.ofAllReplicas(cycle);
      return cycle.act(Reason.waiting(world.primary() + " is out of the leader's reach"));
    }
    if (primary.offline()) {
      return Promotion.reopen(cycle);
    }
    Decision decision = Leaves.tidy(cycle);
    decision = decision != null ? decision : Ackers.amend(cycle, primary);
    decision = decision != null ? decision : Haste.clearLeftover(cycle);
    if (decision != null) {
      return decision;
    }
    List<String> work = new ArrayList<>();
    if (Ackers.enforce(cycle, primary)) {
      work.add("semi-sync");
    }
    for (NodeName node : world.replicas()) {
      Replica replica = new Replica(cycle, node, primary);
      decision = replica.tend();
      if (decision != null) {
        return decision;
      }
      if (replica.unsettled()) {
        work.add(node.toString());
      }
    }
    if (tendPrimary(cycle, primary)) {
      work.add(world.primary().toString());
    }
    return cycle.act(
        work.isEmpty()
            ? Reason.idle(world.primary() + " is the primary")
            : Reason.waiting("attending to " + Spelling.list(work)));
  }

  /**
   * Keeps what a failover will need to know, and will no longer be able to ask. It touches no
   * server, so it goes on while paused; it stays out of a promotion's own pause.
   */
  static @Nullable Decision notePrimary(Cycle cycle) {
    World world = cycle.world();
    Snapshot primary = world.reigning();
    if (primary == null || primary.offline() || world.record().closesWrites()) {
      return null;
    }
    Decision weakened = Ackers.noteWeakening(cycle, primary);
    return weakened != null ? weakened : noteReign(cycle, primary);
  }

  private static @Nullable Decision noteReign(Cycle cycle, Snapshot primary) {
    World world = cycle.world();
    Reign reign = world.reign();
    Report report = world.report(world.primary());
    Snapshot reported = report == null ? null : report.snapshot();
    boolean sameRun = reported != null && reported.incarnation().equals(reign.incarnation());
    String boot = report != null && sameRun ? report.hostBoot() : reign.hostBoot();
    Reign next =
        reign
            .withDurability(primary.durability(), boot)
            .withFloor(reign.floor().union(primary.executed().without(reign.uuid())));
    Survey survey = primary.survey();
    if (survey != null && (!reign.eventsDue() || eventsAreEnabled(world, survey))) {
      next = next.withEvents(survey.enabledEvents());
    }
    return next.equals(reign)
        ? null
        : cycle.amend(world.record().with(next), "noting the state of " + world.primary());
  }

  /** An event that was dropped meanwhile never shows up, so a completed attempt counts too. */
  private static boolean eventsAreEnabled(World world, Survey survey) {
    return survey.enabledEvents().containsAll(world.reign().events())
        || world
            .observations()
            .writer(world.primary())
            .enabledEventsBefore(
                world.reign().term(), world.observation(world.primary()).askedAt());
  }

  /**
   * Switching semi-sync off blocks every login on the old primary, and so every client that tries
   * it first, for up to a second. A replica that hangs up after that has begun ends it at once.
   */
  private static boolean mustHangUpLater(World world, Snapshot primary) {
    Operation operation = world.record().operation();
    NodeName source = world.sourceOf(primary);
    Snapshot theirs = source == null ? null : world.snapshot(source);
    if (operation == null || source == null || theirs == null || !theirs.semiSync().source()) {
      return false;
    }
    Observation seen = world.observation(source);
    boolean begun = seen.changing() && world.now() - seen.changedAt() >= HEAD_START_MILLIS;
    return !begun && world.since(operation.step().at()) < LATEST_HANG_UP_MILLIS;
  }

  /** True while the primary has something left to do. */
  private static boolean tendPrimary(Cycle cycle, Snapshot primary) {
    World world = cycle.world();
    NodeName node = world.primary();
    boolean eventsDue = world.reign().eventsDue() && primary.open();
    if (eventsDue) {
      if (!world
          .observations()
          .writer(node)
          .enabledEventsBefore(world.reign().term(), Long.MAX_VALUE)) {
        cycle.write(new Write.EnableEvents(world.reign().term(), world.reign().events()));
      }
      cycle.watch(node);
    }

    // The channel itself stays, so that its options survive until it is a replica again.
    if (!primary.deaf()) {
      if (!mustHangUpLater(world, primary)) {
        cycle.order(node, new Command.StopReceiver());
      }
    } else if (primary.applying()) {
      cycle.order(node, new Command.StopApplier());
    } else if (world.reign().byPosition()
        && world.reign().leftover() == null
        && primary.channel() != null
        && !primary.channel().read().file().isEmpty()) {
      cycle.order(node, new Command.ForgetPosition());
    } else if (primary.survey() == null) {
      cycle.order(node, Order.SURVEY);
    } else {
      return eventsDue || world.observation(node).changing();
    }
    return true;
  }
}
