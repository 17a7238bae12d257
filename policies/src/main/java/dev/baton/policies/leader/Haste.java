package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Leftover;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Availability first: how long a promotion waits for what it could save, and what it may give up.
 */
final class Haste {
  /** A slow start must not cost a relay log that is all but applied. */
  private static final long GRACE_MILLIS = 100;

  private Haste() {}

  /** What is left of the budget; endless under reliability first. */
  private static long left(World world, Operation operation) {
    if (operation.request().policy() != Policy.AVAILABILITY_FIRST) {
      return Long.MAX_VALUE;
    }
    return world.settings().millis(Setting.BUDGET) - world.since(began(operation));
  }

  /** When writes stopped, as far as Baton knows. */
  private static long began(Operation operation) {
    return operation.steps().stream()
        .filter(step -> step.phase() == Operation.Phase.FENCE)
        .findFirst()
        .orElse(operation.steps().get(0))
        .at();
  }

  static boolean isOverdue(World world, Operation operation) {
    return left(world, operation) <= 0;
  }

  /** A wait that ends with the budget. */
  static long slice(World world) {
    long left = left(world, Objects.requireNonNull(world.record().operation()));
    return Math.min(Math.max(left, GRACE_MILLIS), Promotion.DRAIN_SLICE_MILLIS);
  }

  /** The failover under way has given up every relay log, and counts only what is applied. */
  static boolean isOn(World world) {
    Operation operation = world.record().operation();
    Operation.Plan plan = operation == null ? null : operation.plan();
    return operation != null
        && plan != null
        && plan.hasty()
        && (operation.phase() == Operation.Phase.FENCE
            || operation.phase() == Operation.Phase.PROMOTE);
  }

  static boolean shouldGiveUpWaiting(World world, Operation operation, Snapshot candidate) {
    return isOverdue(world, operation)
        && world.since(operation.step().at()) >= GRACE_MILLIS
        && !operation.planned().hasty()
        && !candidate.executed().contains(world.reign().floor())
        && excess(world, operation, candidate) == null;
  }

  /**
   * Why opening this candidate as it stands could lose more than the limit, or null. Whatever is
   * lost, known or not, was written after the last heartbeat that it has applied.
   */
  static @Nullable String excess(World world, Operation operation, Snapshot candidate) {
    long limit = world.settings().millis(Setting.MAX_LOSS);
    long span = began(operation) - candidate.beatAt() / 1_000;
    return operation.request().acceptLoss() || span <= limit
        ? null
        : "up to "
            + Durations.format(span)
            + " of writes could be lost, and failover.max_loss is "
            + Durations.format(limit);
  }

  /** What a new primary must keep from its applier, and save. */
  static @Nullable Leftover leftover(Cycle cycle, NodeName candidate, Snapshot snapshot) {
    World world = cycle.world();
    if (candidate.equals(world.primary()) || snapshot.drained()) {
      return candidate.equals(world.primary()) ? world.reign().leftover() : null;
    }
    Tail tail =
        world.reign().byPosition()
            ? Tail.relayed(Objects.requireNonNull(snapshot.channel()).applied())
            : Tail.of(snapshot.executed(), snapshot.received().minus(snapshot.executed()));
    return new Leftover(
        cycle.nextRevision(),
        candidate + "-" + (world.reign().term() + 1) + "-" + cycle.nextRevision(),
        tail);
  }

  /** The relay log goes only once it is saved, and the order only once the relay log is gone. */
  static @Nullable Decision clearLeftover(Cycle cycle) {
    World world = cycle.world();
    Leftover leftover = world.reign().leftover();
    Snapshot primary = world.settled(world.primary());
    Report report = world.report(world.primary());
    Delivery saved = report == null ? null : report.delivered();
    if (leftover == null
        || primary == null
        || saved == null
        || saved.revision() != leftover.revision()
        || saved.failure() != null) {
      return null;
    }
    if (!primary.drained()) {
      if (primary.deaf() && !primary.applying()) {
        cycle.order(world.primary(), new Command.ForgetPosition());
      }
      return null;
    }
    return cycle.amend(
        world.record().with(world.reign().withoutLeftover()),
        saved.transactions()
            + " unapplied transactions are saved as salvage "
            + leftover.salvage());
  }
}
