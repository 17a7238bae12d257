package dev.baton.policies.host;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;

/**
 * When a daemon need not wait for the sessions of those ahead of it in the election to expire. The
 * epoch fences a leader that was only slow, so a mistake costs no more than a change of leader.
 */
public final class Overtaking {
  /** The others' last reports may be those before ZooKeeper itself stalled. */
  private static final long OUTLIVED_MILLIS = 300;

  private Overtaking() {}

  /** All who are ahead of this node, if it has lost the primary and each of them is silent. */
  public static List<NodeName> passable(
      NodeName self, List<NodeName> queue, Map<NodeName, Heard> reports, long now) {
    Heard own = reports.get(self);
    if (own == null
        || !own.isPunctual(now)
        || !own.report().sight().isLost()
        || !queue.contains(self)) {
      return List.of();
    }
    List<NodeName> ahead = queue.subList(0, queue.indexOf(self));
    return ahead.stream()
            .map(reports::get)
            .allMatch(
                theirs ->
                    theirs != null
                        && !theirs.isPunctual(now)
                        && own.at() - theirs.at() >= OUTLIVED_MILLIS)
        ? ahead
        : List.of();
  }
}
