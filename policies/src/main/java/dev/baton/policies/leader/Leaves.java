package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.host.SelfFence;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.value.NodeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets go of a node that is taken out of service. {@link Ackers} first takes it out of the ackers,
 * in the same order as any other.
 */
final class Leaves {
  private Leaves() {}

  /** Gives the record that detaches the node, or null after ordering whatever is due before it. */
  static @Nullable Decision detach(Cycle cycle, NodeName node) {
    World world = cycle.world();
    ClusterRecord record = world.record();
    Marks marks = record.marks(node);
    Marks.Leave leave = marks.leave();
    if (leave == null || leave.detached() || world.quorum().ackers().containsKey(node)) {
      return null;
    }
    ClusterRecord next =
        record.withMarks(
            node, marks.withLeave(new Marks.Leave(leave.purpose(), true, leave.from())));
    if (leave.purpose() != Marks.Purpose.REMOVAL) {
      return cycle.amend(next, node + " is left alone");
    }
    Snapshot snapshot = world.settled(node);
    if (snapshot != null && !snapshot.deaf()) {
      cycle.order(node, new Command.StopReceiver());
      return null;
    }
    if (!isShutOutEverywhere(cycle, node)
        || (snapshot == null && !world.observation(node).unreachable())) {
      return null;
    }
    if (snapshot != null && !record.hasOwnLogin(node)) {
      // Else each promotion would count it among the ackers again.
      next = next.withStanding(node, record.standing(node).following(snapshot.incarnation()));
    }
    return cycle.amend(
        next.with(world.quorum().withStray(node, false)), node + " is shut out of every member");
  }

  /** Repair has nothing more to ask of it, and would only start what its removal stops. */
  static boolean isBeingShutOut(World world, NodeName node) {
    return world.record().marks(node).isFor(Marks.Purpose.REMOVAL)
        && !world.quorum().ackers().containsKey(node);
  }

  /**
   * Membership: a stray that is forgotten could acknowledge to any member that still admits it,
   * once that member is the primary. A node that was seen silenced need not wait for those that are
   * away.
   */
  private static boolean isShutOutEverywhere(Cycle cycle, NodeName node) {
    World world = cycle.world();
    boolean done = true;
    for (NodeName other : world.members().keySet()) {
      if (other.equals(node) || world.record().marks(other).isFor(Marks.Purpose.REMOVAL)) {
        continue;
      }
      Snapshot snapshot = world.settled(other);
      Survey survey = snapshot == null ? null : snapshot.survey();
      if (survey != null
          && !survey.logins().contains(node.login())
          && !survey.readers().contains(node.login())) {
        continue;
      }
      // Changing a login lifts super_read_only for a moment, which would wake an enabled event.
      boolean untouchable =
          world.observation(other).unreachable()
              || world.record().leavesAlone(other)
              || (survey != null
                  && !other.equals(world.primary())
                  && !survey.enabledEvents().isEmpty());
      if (untouchable) {
        done &= !world.quorum().strays().contains(node);
      } else {
        done = false;
        cycle.order(
            other,
            survey == null ? Order.SURVEY : new Order(List.of(new Command.ShutOut(node)), true));
      }
    }
    return done;
  }

  /** Drops what the record still says of a removed node, and the marks of one that was promoted. */
  static @Nullable Decision tidy(Cycle cycle) {
    World world = cycle.world();
    ClusterRecord record = world.record();
    for (NodeName node : record.marks().keySet()) {
      ClusterRecord next = record.withMarks(node, Marks.NONE);
      if (node.equals(world.primary()) && !Sprint.isOn(world, node)) {
        return cycle.amend(next, node + " is the primary, so its rows are the cluster's");
      }
      if (record.marks(node).removed() && !world.members().containsKey(node)) {
        // A superseded primary that wakes up must still find itself so, for its agent to fence it.
        return cycle.amend(
            SelfFence.isSuperseded(node, record) ? next : next.withStanding(node, null),
            node + " is no longer a member");
      }
    }
    return null;
  }
}
