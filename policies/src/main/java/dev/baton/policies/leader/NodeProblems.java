package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is wrong with one node, each with the way out where there is one. */
final class NodeProblems {
  private NodeProblems() {}

  static List<String> of(World world, NodeName node) {
    List<String> problems = new ArrayList<>();
    Marks marks = world.record().marks(node);
    if (marks.unverified() != null) {
      problems.add(
          Fitness.doubt(world, node) + "; run 'baton node verify " + node + "', or rebuild it");
    }
    Marks.Leave leave = marks.leave();
    if (leave != null) {
      problems.add(ofLeave(node, leave));
      return problems;
    }
    Report report = world.report(node);
    if (report == null) {
      problems.add("its daemon is not reporting");
    } else {
      problems.addAll(report.problems());
      if (report.diskFull()) {
        problems.add("the disk of its binary log is full");
      }
      if (report.commitsStuck()) {
        problems.add(Diagnosis.COMMITS_STUCK.description());
      }
    }
    Snapshot snapshot = world.snapshot(node);
    if (snapshot == null) {
      problems.add(Objects.requireNonNullElse(world.observation(node).failure(), "out of reach"));
    } else if (node.equals(world.primary())) {
      ofPrimary(world, snapshot, problems);
    } else {
      ofReplica(world, node, snapshot, problems);
    }
    return problems;
  }

  private static String ofLeave(NodeName node, Marks.Leave leave) {
    String state =
        switch (leave.purpose()) {
          case MAINTENANCE ->
              "is in maintenance; 'baton node maintenance " + node + " off' ends that";
          case REBUILD ->
              "is being rebuilt; if that was interrupted, run 'baton node rebuild "
                  + node
                  + "' again";
          case REMOVAL ->
              "is being removed; if that was interrupted, run 'baton node remove "
                  + node
                  + "' again";
        };
    return leave.detached() ? state : state + " (Baton has yet to let go of it)";
  }

  private static void ofPrimary(World world, Snapshot snapshot, List<String> problems) {
    if (world.reign().leftover() != null) {
      problems.add("has a relay log from before its promotion, which its daemon has yet to save");
    }
    if (world.reigning() == null) {
      problems.add("has restarted, and stays read-only until a failover reopens or replaces it");
    } else if (snapshot.offline()) {
      problems.add("is fenced");
    } else if (!snapshot.writable() && world.record().operation() == null) {
      problems.add("was made read-only by hand; SET GLOBAL read_only=OFF undoes that");
    }
  }

  private static void ofReplica(
      World world, NodeName node, Snapshot snapshot, List<String> problems) {
    Standing standing = world.record().standing(node);
    String divergence = Lineage.divergence(world, node, snapshot);
    if (divergence != null && standing.state() == Standing.State.QUARANTINED) {
      problems.add(
          Rewinding.isCleared(world, node)
              ? divergence
              : "is quarantined: it " + divergence + Rewinding.prospect(standing, node));
      return;
    }
    if (world.reign().replay(node) != null) {
      problems.add("is being repointed");
      return;
    }
    if (divergence != null && world.reign().byPosition()) {
      problems.add(divergence + "; see 'baton repoint --help', or rebuild it");
      return;
    }
    if (!snapshot.readOnly()) {
      problems.add("is not read-only");
    }
    if (snapshot.offline()) {
      problems.add("is in offline_mode");
    }
    GtidSet errant = Lineage.errant(world, node, snapshot).union(unaccounted(world, node));
    if (!errant.isEmpty()) {
      problems.add("has errant " + Lineage.describe(errant) + " that the primary lacks");
    }
    if (standing.receiverHeld() || standing.applierHeld()) {
      problems.add("was stopped by an operator; START REPLICA there resumes it");
      return;
    }
    Channel channel = snapshot.channel();
    NodeName source =
        world.reigning() == null ? world.primary() : Topology.sourceFor(world, node, snapshot);
    if (source == null) {
      problems.add(
          "needs transactions that every source has purged; restore it from another member");
    } else if (channel == null) {
      problems.add("is not attached yet");
    } else {
      if (channel.receiver() != Channel.Receiver.RUNNING) {
        problems.add("is not receiving" + because(channel.receiverFault()));
      } else if (!channel.pointsAt(world.member(source))) {
        problems.add(
            "replicates from " + channel.host() + ":" + channel.port() + ", not " + source);
      } else if (world.quorum().wants(node) && !snapshot.semiSync().acking()) {
        problems.add("is not acknowledging yet");
      }
      if (!channel.applying()) {
        problems.add("is not applying" + because(channel.applierFault()));
      }
    }
    Sight sight = world.sight(node);
    if (sight != null && sight.isLost()) {
      problems.add("cannot reach the primary");
    }
  }

  /**
   * A failover has to trust all that a follower received, but a live primary can be asked. This
   * exposes what a replica fetched elsewhere just as it was being repointed.
   */
  private static GtidSet unaccounted(World world, NodeName node) {
    Snapshot primary = world.reigning();
    if (primary == null
        || world.reign().byPosition()
        || world.record().standing(node).absence() != null) {
      return GtidSet.EMPTY;
    }
    long asked = world.observation(world.primary()).askedAt();
    return world
        .observation(node)
        .executedBefore(asked)
        .without(primary.uuid())
        .minus(primary.executed());
  }

  private static String because(Channel.@Nullable Fault fault) {
    return fault == null ? "" : " (" + fault + ")";
  }
}
