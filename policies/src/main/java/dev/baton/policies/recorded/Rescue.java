package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * Delegates one session on a replica to the dead primary's agent, to ship the end of its log.
 *
 * @param revision the record that began this stage
 * @param run the carrier's mysqld
 * @param from in the dead primary's log; the carrier has every transaction that ends by there
 * @param carrierEnd without GTIDs, where the carrier's own log ended, to count what has arrived
 * @param outcome set once the delegation is withdrawn
 */
public record Rescue(
    Stage stage,
    long revision,
    NodeName carrier,
    Incarnation run,
    BinlogPosition from,
    @Nullable BinlogPosition carrierEnd,
    @Nullable Delivery outcome) {
  /** The agent may write only in the first. */
  public enum Stage {
    ORDERED,
    WITHDRAWN,
    ENDED
  }

  public Rescue in(Stage next, long nextRevision, Delivery result) {
    return new Rescue(next, nextRevision, carrier, run, from, carrierEnd, result);
  }

  /** The floor now holds all that the primary ever logged. */
  public boolean completed() {
    return stage == Stage.ENDED && outcome != null && outcome.failure() == null;
  }
}
