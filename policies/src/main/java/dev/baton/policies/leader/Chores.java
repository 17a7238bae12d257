package dev.baton.policies.leader;

import dev.baton.policies.command.Route;
import dev.baton.policies.host.SelfFence;
import dev.baton.policies.observed.Outside;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Agenda;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Chore.Kind;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** When the recorded chores run, and what waits for them. {@link Scheduling} records them. */
public final class Chores {
  private Chores() {}

  /** What may start now: hooks one at a time, in order, and alerts likewise beside them. */
  public static List<Chore> toStart(World world) {
    List<Chore> start = new ArrayList<>();
    for (boolean alerts : new boolean[] {false, true}) {
      Chore next = next(world, alerts);
      if (next != null && !isRunning(world, alerts) && outside(world).failure(next) == null) {
        start.add(next);
      }
    }
    return start;
  }

  private static @Nullable Chore next(World world, boolean alerts) {
    for (Chore chore : world.record().agenda().due()) {
      if ((chore.kind() == Kind.ALERT) == alerts) {
        boolean early =
            (chore.kind() == Kind.ROUTE || chore.kind() == Kind.AFTER_PROMOTION) && !isOpen(world);
        return early || Staleness.of(world) != null ? null : chore;
      }
    }
    return null;
  }

  private static boolean isRunning(World world, boolean alerts) {
    return outside(world).running().stream().anyMatch(c -> (c.kind() == Kind.ALERT) == alerts);
  }

  /** Where writes belong; null while proxies are to be left to their own checks. */
  public static @Nullable Route route(World world) {
    ClusterRecord record = world.record();
    if (!(isOpen(world) || isOpening(world))
        || (world.paused() && record.operation() == null)
        || Staleness.of(world) != null) {
      return null;
    }
    List<NodeName> others = new ArrayList<>();
    List<NodeName> superseded = new ArrayList<>();
    for (NodeName node : world.replicas()) {
      (SelfFence.isSuperseded(node, record) ? superseded : others).add(node);
    }
    return new Route(world.reign().term(), world.primary(), others, superseded);
  }

  /**
   * Clients reconnect meanwhile. One that is too quick finds the server read-only, as it did the
   * last.
   */
  private static boolean isOpening(World world) {
    Operation operation = world.record().operation();
    return operation != null
        && operation.phase() == Phase.OPEN
        && world.reigning() != null
        && world.record().agenda().due().stream().noneMatch(Chores::precedesOpening);
  }

  private static boolean isOpen(World world) {
    Snapshot primary = world.reigning();
    Operation operation = world.record().operation();
    return primary != null
        && primary.open()
        && (operation == null || operation.phase() == Phase.OPEN || !world.record().closesWrites());
  }

  /** A hook holds a switchover back before its pause, and a failover before the opening. */
  static @Nullable Decision holdBack(Cycle cycle, Operation operation) {
    if (operation.phase() == Phase.CATCH_UP || operation.phase() == Phase.OPEN) {
      for (Chore chore : cycle.world().record().agenda().due()) {
        if (precedesOpening(chore)) {
          return cycle.act(Reason.waiting("waiting for " + name(chore)));
        }
      }
    }
    return null;
  }

  private static boolean precedesOpening(Chore chore) {
    return chore.kind() == Kind.FENCE || chore.kind() == Kind.BEFORE_PROMOTION;
  }

  /** An operation lasts until traffic has moved and its hooks have ended. */
  static boolean areUnderWay(World world) {
    return next(world, false) != null;
  }

  /** A leader that resigned now would make its successor repeat something. */
  static boolean keepLeader(World world) {
    Chore alert = next(world, true);
    return areUnderWay(world) || (alert != null && world.since(alert.at()) < Alerts.LASTING_MILLIS);
  }

  /** Records that a chore has ended, or that an alert is due. A pause pays only for its own. */
  static @Nullable Decision note(Cycle cycle) {
    World world = cycle.world();
    List<Chore> due = world.record().agenda().due();
    for (Chore chore : due) {
      String failure = outside(world).failure(chore);
      if (failure != null
          && (!world.record().closesWrites()
              || !Alerts.mustWait(world)
              || due.stream().anyMatch(Chores::precedesOpening))) {
        return noteEnded(cycle, chore, chore.ended(world.now(), failure));
      }
    }
    return Alerts.noteHealth(cycle);
  }

  private static Decision noteEnded(Cycle cycle, Chore chore, Chore result) {
    World world = cycle.world();
    Agenda agenda = world.record().agenda();
    Operation operation = world.record().operation();
    List<Chore> due = new ArrayList<>(agenda.due());
    List<Chore> ended = new ArrayList<>(agenda.ended());
    due.remove(chore);
    boolean failed = !result.text().isEmpty();
    if (operation != null && chore.isOf(operation.intent()) && chore.kind() != Kind.ALERT) {
      if (failed && operation.phase() == Phase.CATCH_UP) {
        // Only a switchover can be vetoed: it is the one promotion that nobody is waiting for.
        ClusterRecord next = world.record().with(new Agenda(due, ended, agenda.alarm()));
        return cycle.enter(next, operation, Phase.ABORT, describe(result));
      }
      ended.add(result);
    } else if (failed && chore.kind() != Kind.ALERT) {
      Alerts.add(cycle, due, chore.intent(), "hook-failed", describe(result));
    }
    return cycle.amend(
        world.record().with(new Agenda(due, ended, agenda.alarm())), describe(result));
  }

  public static String name(Chore chore) {
    return switch (chore.kind()) {
      case ROUTE -> "the push to HAProxy";
      case ALERT -> "the alert '" + chore.event() + "'";
      default -> "the hook " + Spelling.of(chore.kind()).replace('-', '_');
    };
  }

  static String describe(Chore ended) {
    return name(ended) + (ended.text().isEmpty() ? " is done" : " failed: " + ended.text());
  }

  static Outside outside(World world) {
    return world.observations().outside();
  }
}
