package dev.baton.policies.leader;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** Sorts what a replica holds into the cluster's history and what lies outside it. */
final class Lineage {
  private Lineage() {}

  /**
   * Transactions that came from this term's primary, or are in the floor. A witness's are never
   * given up, even if something else about it is wrong.
   */
  static GtidSet legitimate(World world, NodeName node, Snapshot snapshot) {
    GtidSet held = snapshot.held();
    GtidSet legitimate =
        held.intersect(world.reign().floor()).union(held.only(world.reign().uuid()));
    Snapshot primary = world.reigning();
    if (primary != null) {
      legitimate = legitimate.union(held.intersect(primary.executed()));
    }
    boolean fedByPrimary =
        world.record().standing(node).absence() == null
            && world.primary().equals(world.sourceOf(snapshot));
    return fedByPrimary ? legitimate.union(snapshot.received()) : legitimate;
  }

  /** What a superseded primary wrote beyond the floor that its successor opened with. */
  static GtidSet stranded(World world, NodeName node, Snapshot snapshot) {
    Standing.Absence absence = world.record().standing(node).absence();
    if (absence == null) {
      return GtidSet.EMPTY;
    }
    GtidSet legitimate = legitimate(world, node, snapshot);
    GtidSet outside = snapshot.held().minus(legitimate);
    // Numbers beyond that floor may have been used again, so that they only look legitimate. With a
    // later term row the node has been rebuilt, and its numbers are the new ones.
    GtidSet namesakes = legitimate.minus(absence.floor());
    if (snapshot.term() > absence.term()) {
      // Or, in the same run, it has found a later primary by itself.
      boolean sameRun = snapshot.incarnation().equals(world.record().standing(node).incarnation());
      namesakes = sameRun ? namesakes.only(absence.uuid()) : GtidSet.EMPTY;
    }
    // Nobody else reuses an old primary's own numbers; the cluster has them only as its heartbeats.
    return absence.primary().equals(node)
        ? outside.union(namesakes.without(absence.uuid()))
        : outside.only(absence.uuid()).union(namesakes);
  }

  /** It holds, or without GTIDs may hold, what a failover left behind. */
  static boolean isOffCourse(World world, NodeName node, Snapshot snapshot) {
    return world.reign().byPosition()
        ? world.record().standing(node).absence() != null
        : !stranded(world, node, snapshot).isEmpty();
  }

  /** What somebody wrote on a replica, or fed to it from elsewhere. */
  static GtidSet errant(World world, NodeName node, Snapshot snapshot) {
    return snapshot
        .held()
        .minus(legitimate(world, node, snapshot))
        .minus(stranded(world, node, snapshot));
  }

  /** A receiver drops events that bear its own server id, so these can never be fetched again. */
  static GtidSet lostOwn(GtidSet floor, Snapshot snapshot) {
    return floor.only(snapshot.uuid()).minus(snapshot.executed());
  }

  /** Why the node cannot follow the cluster's history, or null if it can. */
  static @Nullable String divergence(World world, NodeName node, Snapshot snapshot) {
    if (world.record().standing(node).pendingRewind() != null) {
      return "is being rewound";
    }
    Positions positions = world.reign().positions();
    if (positions != null) {
      // Its position is in a log that the cluster has left, so only the logs themselves can tell.
      String unjudged =
          world.record().standing(node).absence() == null
              ? null
              : "has yet to be found in the primary's log";
      return positions.unplaced().getOrDefault(node, unjudged);
    }
    GtidSet stranded = stranded(world, node, snapshot);
    if (!stranded.isEmpty()) {
      return "holds " + describe(stranded) + " that the failover left behind";
    }
    GtidSet lost = lostOwn(world.reign().floor(), snapshot);
    return lost.isEmpty() ? null : "has lost " + describe(lost) + " that it wrote as primary";
  }

  static String describe(GtidSet gtids) {
    String text = gtids.toString();
    return gtids.count()
        + (gtids.count() == 1 ? " transaction (" : " transactions (")
        + (text.length() > 2_000 ? text.substring(0, 2_000) + "..." : text)
        + ")";
  }
}
