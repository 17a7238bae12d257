package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What each replica is good for. */
final class Fitness {
  /** Seen with work to do and doing none for this long, an applier counts as stalled. */
  static final long STALL_MILLIS = 2_000;

  private Fitness() {}

  /** Memory: it has forgotten nothing that it acknowledged. */
  static boolean isWitness(World world, NodeName node, Snapshot snapshot) {
    Acker acker = world.quorum().ackers().get(node);
    return acker != null
        && snapshot.incarnation().equals(acker.incarnation())
        && !world.observation(node).forgot(world.reign().uuid());
  }

  /** A copy that is partial or an hour late cannot stand in for the primary's. */
  static boolean canAck(Snapshot snapshot) {
    return !snapshot.filtered() && !snapshot.delayed();
  }

  /** Baton may start its applier, or it runs. */
  static boolean canApply(World world, NodeName node, Snapshot snapshot) {
    Channel channel = snapshot.channel();
    boolean givenUp =
        Haste.isOn(world) || (node.equals(world.primary()) && world.reign().leftover() != null);
    return channel != null
        && !givenUp
        && (channel.applying()
            || (!channel.applierFailed() && !world.record().standing(node).applierHeld()));
  }

  /** What it will have executed once it has done all that it can by itself. */
  static GtidSet reach(World world, NodeName node, Snapshot snapshot) {
    return canApply(world, node, snapshot) ? snapshot.held() : snapshot.executed();
  }

  /** Why its binary log may not feed others, or null if it may. */
  static @Nullable String unfitToFeed(World world, NodeName node, Snapshot snapshot) {
    GtidSet errant = Lineage.errant(world, node, snapshot);
    String unfit = incomplete(world, node, snapshot);
    unfit = unfit != null ? unfit : doubt(world, node);
    return unfit != null || errant.isEmpty() ? unfit : "has errant " + Lineage.describe(errant);
  }

  /** Why its rows may differ from the primary's, or null if nothing says so. */
  static @Nullable String doubt(World world, NodeName node) {
    Marks.Unverified doubt = world.record().marks(node).unverified();
    return doubt == null ? null : "is unverified (" + doubt.reason() + ")";
  }

  private static @Nullable String incomplete(World world, NodeName node, Snapshot snapshot) {
    if (world.record().leavesAlone(node)) {
      return "is out of service";
    }
    if (snapshot.filtered()) {
      return "filters what it replicates or logs";
    }
    return snapshot.delayed() ? "is a delayed replica" : Lineage.divergence(world, node, snapshot);
  }

  /** Why it may not be promoted, or null if it may. */
  static @Nullable String unfitToLead(
      World world, NodeName node, Snapshot snapshot, boolean despiteErrant) {
    if (world.member(node).neverPromote()) {
      return "is marked never-promote";
    }
    if (world.record().marks(node).onLeave()) {
      return "is out of service";
    }
    Standing standing = world.record().standing(node);
    if (standing.receiverHeld() || standing.applierHeld()) {
      return "has replication stopped by an operator";
    }
    Report report = world.report(node);
    if (report != null && report.diskFull()) {
      return "has no room for its binary log";
    }
    return despiteErrant ? incomplete(world, node, snapshot) : unfitToFeed(world, node, snapshot);
  }

  /**
   * The operator's preferences, best first: priority, the primary's zone, then the oldest version,
   * since replication from a newer server to an older one is not supported.
   */
  static Comparator<NodeName> preference(World world, Map<NodeName, Snapshot> snapshots) {
    String zone = world.member(world.primary()).zone();
    return Comparator.<NodeName>comparingInt(node -> -world.member(node).priority())
        .thenComparing(node -> !world.member(node).zone().equals(zone))
        .thenComparingInt(node -> Objects.requireNonNull(snapshots.get(node)).series())
        .thenComparing(node -> world.member(node).upstream() != null);
  }

  /** Whether a source's binary log still has everything that a replica lacks. */
  static boolean canServe(Snapshot source, Snapshot replica) {
    return replica.held().contains(source.purged());
  }
}
