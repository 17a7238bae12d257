package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets a candidate that is far behind apply its backlog without syncing each commit.
 *
 * <p>If it crashes meanwhile, its log and its tables may keep different transactions, and its GTIDs
 * would not show it. So the sprint is on record first, and stays there until a flush is seen.
 */
final class Sprint {
  /** A shorter backlog is applied before the flush would have paid for itself. */
  private static final long LEAST_BACKLOG = 1_000;

  private Sprint() {}

  /** Gives the record that must come first, or null after ordering whatever is due. */
  static @Nullable Decision begin(Cycle cycle, Operation operation) {
    World world = cycle.world();
    NodeName node = operation.planned().candidate();
    Snapshot snapshot = world.settled(node);
    if (snapshot == null
        || snapshot.durability() != Durability.HOST_CRASH
        || world.reign().byPosition()
        || operation.request().policy() == Policy.AVAILABILITY_FIRST
        || world.reign().floor().minus(snapshot.executed()).count() < LEAST_BACKLOG) {
      return null;
    }
    if (isOn(world, node)) {
      if (world.observation(node).failures() == 0) {
        cycle.hurry(node, List.of(new Command.Relax()));
      }
      return null;
    }
    return cycle.amend(
        marked(world, node, snapshot.incarnation()), node + " applies its backlog without syncing");
  }

  static boolean isOn(World world, NodeName node) {
    return world.record().marks(node).unsynced() != null;
  }

  /** Ends each sprint that has arrived or lost its purpose, whatever else is under way. */
  static @Nullable Decision end(Cycle cycle) {
    World world = cycle.world();
    for (NodeName node : world.members().keySet()) {
      Incarnation run = world.record().marks(node).unsynced();
      Snapshot snapshot = world.snapshot(node);
      if (run == null || snapshot == null) {
        continue;
      }
      if (!snapshot.incarnation().equals(run)) {
        String doubt = "it went down with commits not yet synced";
        return cycle.amend(
            marked(world, node, null).withUnverified(node, doubt),
            node + " is unverified: " + doubt);
      }
      if (world.settled(node) != null
          && world.observation(node).finding() instanceof Finding.Synced) {
        return cycle.amend(marked(world, node, null), node + " is synced again");
      }
      if (!hasFurtherToGo(world, node, snapshot) && !world.paused()) {
        cycle.hurry(node, List.of(new Command.Sync()));
      }
    }
    return null;
  }

  private static boolean hasFurtherToGo(World world, NodeName node, Snapshot snapshot) {
    Operation operation = world.record().operation();
    return operation != null
        && operation.phase() == Operation.Phase.PROMOTE
        && operation.planned().candidate().equals(node)
        && !snapshot.executed().contains(world.reign().floor());
  }

  private static ClusterRecord marked(World world, NodeName node, @Nullable Incarnation run) {
    return world.record().withMarks(node, world.record().marks(node).withUnsynced(run));
  }
}
