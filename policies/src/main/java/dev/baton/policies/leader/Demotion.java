package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.host.SelfFence;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** Makes a server that is not the primary unable to take writes. */
final class Demotion {
  private static final long READ_ONLY_MILLIS = 2_000;

  private Demotion() {}

  /** The next command toward a read-only server with its source side off; null once it is one. */
  static @Nullable Command of(World world, NodeName node, Snapshot snapshot) {
    boolean superseded = SelfFence.isSuperseded(node, world.record());
    // Nothing that an operator marks lets a superseded primary take writes.
    if (world.record().leavesAlone(node)
        && !(superseded && (snapshot.writable() || snapshot.semiSync().source()))) {
      return null;
    }
    if (superseded ? isFenced(snapshot) : snapshot.readOnly()) {
      // Read-only mode has waited out every commit, so none is left to be told OK.
      return snapshot.semiSync().source() ? new Command.SetSemiSync(0) : null;
    }
    return superseded || snapshot.semiSync().source() || world.observation(node).failures() > 0
        ? new Command.Fence()
        : new Command.MakeReadOnly(READ_ONLY_MILLIS);
  }

  /** An XA commit passes read-only mode, and may be waiting unless the sessions were closed. */
  static boolean isFenced(Snapshot snapshot) {
    return snapshot.readOnly() && (snapshot.offline() || !snapshot.semiSync().source());
  }

  static void ofAllReplicas(Cycle cycle) {
    World world = cycle.world();
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = world.settled(node);
      Command command = snapshot == null ? null : of(world, node, snapshot);
      if (command != null) {
        cycle.order(node, command);
      }
    }
  }
}
