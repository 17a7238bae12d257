package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What the servers present at a failover prove about the old primary's acknowledged writes.
 *
 * @param required must be on the next primary
 * @param doubts why an acknowledged write might be missing from {@code required}; none if proved
 * @param oldLogComplete the old primary is present, with everything that it ever committed
 */
record Evidence(GtidSet required, List<String> doubts, boolean oldLogComplete) {

  /**
   * Weighs servers that can no longer receive or acknowledge.
   *
   * @param sealed an earlier round has already recorded the floor
   */
  static Evidence weigh(World world, Map<NodeName, Snapshot> present, boolean sealed) {
    GtidSet required = world.reign().floor();
    Set<NodeName> witnesses = new TreeSet<>();
    for (Map.Entry<NodeName, Snapshot> node : present.entrySet()) {
      if (!sealed && Fitness.isWitness(world, node.getKey(), node.getValue())) {
        witnesses.add(node.getKey());
        required = required.union(Lineage.legitimate(world, node.getKey(), node.getValue()));
      }
    }
    Snapshot old = present.get(world.primary());
    if (old != null && isComplete(world, old, present)) {
      // Enough witnesses make its unacknowledged tail optional.
      boolean needed = !sealed && !doubts(world, witnesses, present).isEmpty();
      return new Evidence(needed ? required.union(old.executed()) : required, List.of(), true);
    }
    return new Evidence(required, sealed ? List.of() : doubts(world, witnesses, present), false);
  }

  private static List<String> doubts(
      World world, Set<NodeName> witnesses, Map<NodeName, Snapshot> present) {
    Quorum quorum = world.quorum();
    NodeName old = world.primary();
    Rescue rescue = world.reign().rescue();
    if (rescue != null && rescue.completed()) {
      return List.of();
    }
    if (quorum.waitCount() == 0) {
      return List.of("only " + old + " is known to hold every acknowledged write (wait count 0)");
    }
    List<String> doubts = new ArrayList<>();
    if (witnesses.size() < quorum.witnessesNeeded()) {
      List<String> missing = new ArrayList<>();
      for (NodeName acker : quorum.ackers().keySet()) {
        if (!witnesses.contains(acker)) {
          missing.add(acker + " " + whyNoWitness(world, acker, present.get(acker)));
        }
      }
      doubts.add(
          witnesses.size()
              + " of the "
              + quorum.witnessesNeeded()
              + " witnesses needed are present ("
              + Spelling.list(missing)
              + "), so an acknowledged write may be missing");
    }
    Ending shutdown = world.reign().shutdown();
    if (shutdown != null && !anyReadToEnd(world, shutdown, witnesses, present)) {
      doubts.add(
          old
              + " was shut down, which acknowledges waiting commits, and no replica is known to have all its log");
    }
    return doubts;
  }

  private static String whyNoWitness(World world, NodeName node, @Nullable Snapshot snapshot) {
    if (snapshot == null) {
      return "is out of reach";
    }
    Incarnation recorded = Objects.requireNonNull(world.quorum().ackers().get(node)).incarnation();
    return recorded != null && !recorded.equals(snapshot.incarnation())
        ? "has restarted"
        : "may lack what it acknowledged";
  }

  private static boolean anyReadToEnd(
      World world, Ending shutdown, Set<NodeName> witnesses, Map<NodeName, Snapshot> present) {
    Snapshot old = present.get(world.primary());
    if (old != null && !old.uuid().equals(world.reign().uuid())) {
      // A replica's position may by now be in the log of the server that replaced it.
      return false;
    }
    BinlogPosition end = shutdown.logEnd();
    for (NodeName witness : witnesses) {
      Channel channel = Objects.requireNonNull(present.get(witness)).channel();
      if (end != null
          && channel != null
          && channel.pointsAt(world.member(world.primary()))
          && channel.read().reaches(end)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isComplete(World world, Snapshot old, Map<NodeName, Snapshot> present) {
    Reign reign = world.reign();
    if (old.incarnation().equals(reign.incarnation())) {
      return true;
    }
    // A restore from backup keeps the UUID; only what others hold can expose it.
    for (Map.Entry<NodeName, Snapshot> other : present.entrySet()) {
      if (world.record().standing(other.getKey()).absence() == null
          && !old.executed().contains(other.getValue().held().only(reign.uuid()))) {
        return false;
      }
    }
    Report report = world.report(world.primary());
    // A report from before the restart says nothing of a reboot.
    Snapshot reported = report == null ? null : report.snapshot();
    boolean sameBoot =
        report != null
            && reported != null
            && reported.incarnation().equals(old.incarnation())
            && !reign.hostBoot().isEmpty()
            && report.hostBoot().equals(reign.hostBoot());
    // It may have been weakened for good since the leader last looked.
    Durability durability = Collections.min(List.of(reign.durability(), old.durability()));
    return old.uuid().equals(reign.uuid())
        && old.executed().contains(reign.floor())
        && (durability == Durability.HOST_CRASH
            || (durability == Durability.MYSQLD_CRASH && sameBoot));
  }
}
