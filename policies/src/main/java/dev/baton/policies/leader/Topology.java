package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which source each replica should have. */
final class Topology {
  private Topology() {}

  /** Null if every possible source has purged something that it needs. */
  static @Nullable NodeName sourceFor(World world, NodeName node, Snapshot snapshot) {
    NodeName upstream = world.member(node).upstream();
    if (upstream != null
        && !world.quorum().wants(node)
        && relays(world, upstream, node)
        && serves(world, upstream, snapshot)) {
      return upstream;
    }
    if (serves(world, world.primary(), snapshot)) {
      return world.primary();
    }
    for (NodeName other : world.replicas()) {
      if (relays(world, other, node) && serves(world, other, snapshot)) {
        return other;
      }
    }
    return null;
  }

  /** A running receiver is proof enough; its snapshot may be older than the source's purge. */
  static boolean serves(World world, NodeName source, Snapshot replica) {
    Snapshot snapshot = world.snapshot(source);
    return snapshot != null
        && (replica.receivesFrom(world.member(source)) || Fitness.canServe(snapshot, replica));
  }

  /** Whether the primary's writes flow through this replica, without passing the given node. */
  static boolean relays(World world, NodeName replica, NodeName node) {
    Set<NodeName> passed = new HashSet<>(Set.of(node));
    for (NodeName link = replica; !world.primary().equals(link); ) {
      Snapshot snapshot = link == null || !passed.add(link) ? null : world.snapshot(link);
      if (link == null
          || snapshot == null
          || snapshot.offline()
          || !snapshot.applying()
          || snapshot.receiver() != Channel.Receiver.RUNNING
          || world.record().standing(link).absence() != null
          || Fitness.unfitToFeed(world, link, snapshot) != null) {
        return false;
      }
      link = world.sourceOf(snapshot);
    }
    return true;
  }
}
