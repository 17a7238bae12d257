package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The promotion under way. A successor resumes it from here alone.
 *
 * @param since the revision that began this phase; only what was read after it counts
 * @param plan in a failover, present once the old primary can no longer acknowledge
 * @param lagMillis in a switchover, the candidate's last measured lag; negative before the first
 */
public record Operation(
    Intent intent, long since, @Nullable Plan plan, long lagMillis, List<Step> steps) {

  /** How long a routine reading gives way to a phase that closes writes. */
  public static final long HUSH_MILLIS = 150;

  /**
   * Why it began.
   *
   * @param ticket the operator's place in the request queue; null when Baton began it
   */
  public record Intent(
      long id,
      @Nullable Long ticket,
      Request request,
      NodeName from,
      @Nullable Diagnosis diagnosis) {}

  /**
   * Who takes over.
   *
   * @param donors the nodes that the candidate may fetch missing transactions from
   * @param followers the nodes seen to hold nothing beyond the floor
   * @param passedOver earlier candidates that made no progress
   * @param leftBehind what the promotion gives up, or null if it is lossless
   * @param hasty it has stopped waiting for relay logs to be applied
   */
  public record Plan(
      NodeName candidate,
      int waitCount,
      Set<NodeName> donors,
      Set<NodeName> followers,
      Set<NodeName> passedOver,
      @Nullable String leftBehind,
      boolean hasty) {
    public Plan {
      donors = Sorted.copy(donors);
      followers = Sorted.copy(followers);
      passedOver = Sorted.copy(passedOver);
    }

    public Plan passingOver() {
      Set<NodeName> more = new TreeSet<>(passedOver);
      more.add(candidate);
      return new Plan(candidate, waitCount, donors, followers, more, leftBehind, hasty);
    }

    public Plan inHaste() {
      return new Plan(candidate, waitCount, donors, followers, passedOver, leftBehind, true);
    }
  }

  /** The start of a phase, in epoch milliseconds. */
  public record Step(Phase phase, long at, String note) {}

  /** A switchover goes through the first three, a failover the next two; both then open. */
  public enum Phase {
    CATCH_UP,
    PREPARE,
    PAUSE,
    FENCE,
    PROMOTE,
    OPEN,
    SETTLE,
    ABORT;

    public boolean closesWrites() {
      return this != CATCH_UP && this != PREPARE && this != SETTLE;
    }
  }

  public Step step() {
    return steps.get(steps.size() - 1);
  }

  public Phase phase() {
    return step().phase();
  }

  public Request request() {
    return intent.request();
  }

  public boolean passed(Phase phase) {
    return steps.stream().anyMatch(step -> step.phase() == phase);
  }

  public Plan planned() {
    return Objects.requireNonNull(plan);
  }

  public Operation withPlan(Plan next) {
    return new Operation(intent, since, next, lagMillis, steps);
  }

  public Operation withLag(long millis, long revision) {
    return new Operation(intent, revision, plan, millis, steps);
  }
}
