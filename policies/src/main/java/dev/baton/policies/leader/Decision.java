package dev.baton.policies.leader;

import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.value.NodeName;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The next thing to do. It either records or acts, so no command precedes its record. */
public sealed interface Decision {
  Reason reason();

  /** Write this record, with the history entry if any, and then decide again. */
  record Amend(ClusterRecord next, @Nullable HistoryEntry ended, Reason reason)
      implements Decision {}

  /**
   * Send these orders, and this write to the primary, and decide again on the next event.
   *
   * @param dueMillis how long until the next reading or look is due, which no event announces
   */
  record Act(Map<NodeName, Order> orders, @Nullable Write write, long dueMillis, Reason reason)
      implements Decision {}

  /** Let another daemon lead. */
  record Resign(Reason reason) implements Decision {}
}
