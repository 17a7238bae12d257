package dev.baton.policies.command;

import dev.baton.policies.recorded.ScheduledEvent;
import dev.baton.policies.value.GtidSet;
import java.util.List;
import java.util.Set;

/**
 * A logged write on the primary. It may wait for an acknowledgement, and then cannot be killed, so
 * it never runs on the locked connection.
 */
public sealed interface Write {

  /** A heartbeat of this term, to serve as a barrier. */
  record Mark(long term, Set<Goal> goals) implements Write {}

  /** Commits heartbeats that only an old primary has, under their GTIDs, so that it can rejoin. */
  record Absorb(long term, GtidSet gtids) implements Write {}

  record EnableEvents(long term, List<ScheduledEvent> events) implements Write {}
}
