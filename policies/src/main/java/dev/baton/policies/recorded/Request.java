package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * A promotion as it was asked for, by an operator or by a diagnosis.
 *
 * @param term the term that the asker saw; a plan agreed to in one term is void in the next
 * @param to the node to promote, or null for the best
 * @param change for the kind {@code NODE}, what is to become of {@code to}
 */
public record Request(
    Kind kind,
    long term,
    @Nullable NodeName to,
    Policy policy,
    boolean acceptLoss,
    long maxLagMillis,
    long maxPauseMillis,
    @Nullable NodeChange change,
    @Nullable Repoint repoint) {

  /** {@code REOPEN} lifts the fence that a primary put on itself. */
  public enum Kind {
    SWITCHOVER,
    FAILOVER,
    REOPEN,
    NODE,
    REPOINT
  }

  public static Request of(Kind kind, long term, @Nullable NodeName to, Settings settings) {
    return new Request(
        kind,
        term,
        to,
        settings.policy(),
        false,
        settings.millis(Setting.MAX_LAG),
        settings.millis(Setting.MAX_PAUSE),
        null,
        null);
  }

  public Request acceptingLoss() {
    return new Request(kind, term, to, policy, true, maxLagMillis, maxPauseMillis, change, repoint);
  }

  public static Request about(NodeName node, long term, NodeChange change) {
    return new Request(Kind.NODE, term, node, Policy.RELIABILITY_FIRST, false, 0, 0, change, null);
  }

  public static Request toRepoint(NodeName node, long term, Repoint repoint) {
    return new Request(
        Kind.REPOINT, term, node, Policy.RELIABILITY_FIRST, false, 0, 0, null, repoint);
  }

  public Request asFailover(NodeName candidate) {
    return new Request(
        Kind.FAILOVER,
        term,
        candidate,
        policy,
        acceptLoss,
        maxLagMillis,
        maxPauseMillis,
        null,
        null);
  }

  public boolean mayLose() {
    return acceptLoss || policy == Policy.AVAILABILITY_FIRST;
  }
}
