package dev.baton.policies.routine;

import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which binary logs are still needed. Any member may become the source of any other. */
public final class Retention {
  private Retention() {}

  /**
   * What a member will never ask for again. Only what it has executed counts: a relay log can be
   * dropped, and what lies beyond the floor of a missed term shares its numbers with other writes.
   */
  public static GtidSet secured(ClusterRecord record, NodeName node, GtidSet executed) {
    Standing.Absence absence = record.standing(node).absence();
    return absence == null ? executed : executed.intersect(absence.floor());
  }

  /** Why a member's own logs must all stay, or null if they need not. */
  public static @Nullable String objection(ClusterRecord record, NodeName node) {
    Standing standing = record.standing(node);
    if (standing.absence() != null || standing.state() == Standing.State.QUARANTINED) {
      return "it has not rejoined, and a rewind reads them";
    }
    return record.marks(node).onLeave() ? "it is out of service" : null;
  }

  /** The other members that lack any of these transactions of the server's. */
  public static List<NodeName> needing(
      NodeName server, GtidSet logged, Map<NodeName, GtidSet> secured) {
    return secured.keySet().stream()
        .filter(
            node ->
                !node.equals(server) && !secured.getOrDefault(node, GtidSet.EMPTY).contains(logged))
        .toList();
  }
}
