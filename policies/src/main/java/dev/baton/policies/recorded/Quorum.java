package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Who holds acknowledged writes.
 *
 * <p>Membership: a replica that can acknowledge to the primary is in {@code ackers}, and the real
 * wait count is at least {@code waitCount}. Coverage: each write acknowledged above the floor is
 * held by {@code waitCount} of the ackers.
 *
 * @param waitCount W, the number of copies that is proved
 * @param asked the wait count that the primary is set to; never below W
 * @param strays nodes that may still have acknowledging switched on, but not toward this primary.
 *     They could reach the next one, so each promotion counts them among the ackers again.
 */
public record Quorum(int waitCount, int asked, Map<NodeName, Acker> ackers, Set<NodeName> strays) {
  public Quorum {
    ackers = Sorted.copy(ackers);
    strays = Sorted.copy(strays);
  }

  /** Any W ackers include one of this many witnesses. */
  public int witnessesNeeded() {
    return Math.max(1, ackers.size() - waitCount + 1);
  }

  /** Whether Baton may make this node acknowledge. */
  public boolean wants(NodeName node) {
    Acker acker = ackers.get(node);
    return acker != null && !acker.leaving();
  }

  public Quorum withCounts(int nextWaitCount, int nextAsked) {
    return new Quorum(nextWaitCount, nextAsked, ackers, strays);
  }

  public Quorum withAcker(NodeName node, @Nullable Acker acker) {
    return new Quorum(waitCount, asked, Sorted.with(ackers, node, acker), strays);
  }

  public Quorum withStray(NodeName node, boolean stray) {
    Set<NodeName> changed = new TreeSet<>(strays);
    if (stray) {
      changed.add(node);
    } else {
      changed.remove(node);
    }
    return new Quorum(waitCount, asked, ackers, changed);
  }
}
