package dev.baton.policies.command;

import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;

/** What a barrier is for. */
public sealed interface Goal {

  /** To drop an acker that has been silenced. */
  record Remove(NodeName node) implements Goal {}

  /** To count a restarted acker as a witness again. */
  record Renew(NodeName node, Incarnation incarnation) implements Goal {}

  /** To record a wait count that the primary is already set to. */
  record Raise(int waitCount) implements Goal {}

  /** To measure how long a write takes to be applied on a switchover's candidate. */
  record MeasureLag() implements Goal {}
}
