package dev.baton.policies.routine;

import dev.baton.policies.leader.Assessment;
import dev.baton.policies.leader.NodeChanges;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** When a rolling change may take a replica out of service, and when it must give it back. */
public final class Rolling {
  private Rolling() {}

  /**
   * Null if it may begin. A member that missed the change would differ for good, so all must be
   * well, but for the one that an interrupted run left {@code out}.
   */
  public static @Nullable String objection(World world, @Nullable NodeName out) {
    Assessment assessment = Assessment.of(world);
    if (world.paused()) {
      return "the cluster is paused; run 'baton resume' first";
    }
    if (!assessment.problems().isEmpty()) {
      return assessment.problems().get(0);
    }
    for (Map.Entry<NodeName, List<String>> node : assessment.nodeProblems().entrySet()) {
      if (!node.getKey().equals(out) && !node.getValue().isEmpty()) {
        return node.getKey() + ": " + node.getValue().get(0);
      }
    }
    int needed = world.quorum().asked();
    for (NodeName node : world.replicas()) {
      if (out == null && NodeChanges.otherAckers(world, node) < needed) {
        return "without "
            + node
            + " too few replicas would acknowledge; add a member, or lower semi_sync.wait_count";
      }
    }
    return null;
  }

  /** Why the work on this node must stop now, or null. A failover may be waiting for it. */
  public static @Nullable String emergency(World world, NodeName node) {
    if (!world.record().leavesAlone(node)) {
      return "somebody put " + node + " back in service";
    }
    if (!world.record().marks(node).isFor(Marks.Purpose.MAINTENANCE)) {
      return "somebody is rebuilding or removing " + node;
    }
    if (world.reigning() == null) {
      return "the primary " + world.primary() + " is lost";
    }
    return NodeChanges.otherAckers(world, node) < world.quorum().asked()
            && world.record().operation() == null
        ? "too few other replicas acknowledge"
        : null;
  }
}
