package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Marks.Purpose;
import dev.baton.policies.recorded.NodeChange;
import dev.baton.policies.recorded.NodeChange.Action;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes operators' requests about one node. Each only marks it; {@link Leaves} does the rest. */
public final class NodeChanges {
  private NodeChanges() {}

  /** Why the change cannot be made now, or null if it can. */
  public static @Nullable String refusal(World world, NodeName node, NodeChange change) {
    String stale = Staleness.of(world);
    if (stale != null) {
      return stale;
    }
    if (!world.members().containsKey(node)) {
      return node + " is not a member";
    }
    if (change.action() == Action.RETURN) {
      // In any phase: a failover may be waiting for this very node.
      return null;
    }
    if (node.equals(world.primary())) {
      return node + " is the primary; run 'baton switchover' first";
    }
    Operation running = world.record().operation();
    if (running != null
        && running.phase() != Operation.Phase.SETTLE
        && change.action() != Action.REBUILT) {
      return "a " + Spelling.of(running.request().kind()) + " is under way; see 'baton status'";
    }
    Marks marks = world.record().marks(node);
    Marks.Unverified doubt = marks.unverified();
    if (change.action() == Action.MATCHES && doubt != null && doubt.revision() > change.asOf()) {
      return node
          + " became unverified during the comparison ("
          + doubt.reason()
          + "); run it again";
    }
    if (change.action() == Action.MATCHES && marks.isFor(Purpose.REBUILD)) {
      return node + " is being rebuilt";
    }
    if (change.action() == Action.REBUILT && !marks.isFor(Purpose.REBUILD)) {
      return "the rebuild of " + node + " was called off";
    }
    if (change.action() == Action.MAINTAIN
        && marks.onLeave()
        && !marks.isFor(Purpose.MAINTENANCE)) {
      return node
          + " is being rebuilt or removed; finish that, or call it off with 'baton node maintenance "
          + node
          + " off'";
    }
    return change.action().purpose() == null ? null : indispensable(world, node);
  }

  private static @Nullable String indispensable(World world, NodeName node) {
    if (world.paused()) {
      return "the cluster is paused; run 'baton resume' first";
    }
    if (world.reigning() == null) {
      return "the primary " + world.primary() + " is out of reach; see 'baton status'";
    }
    int others = otherAckers(world, node);
    int asked = world.quorum().asked();
    return world.quorum().wants(node) && others < asked && !world.keepsWritingAlone()
        ? "without "
            + node
            + " commits would have "
            + others
            + " of the "
            + asked
            + " ackers that they need; bring another replica back, lower semi_sync.wait_count, or set semi_sync.when_alone to keep-writing"
        : null;
  }

  /** How many replicas could acknowledge in this one's place. */
  public static int otherAckers(World world, NodeName node) {
    int count = 0;
    for (NodeName other : world.replicas()) {
      Snapshot snapshot = world.snapshot(other);
      if (!other.equals(node)
          && snapshot != null
          && snapshot.receiver() == Channel.Receiver.RUNNING
          && Fitness.canAck(snapshot)
          && !world.record().marks(other).onLeave()) {
        count++;
      }
    }
    return count;
  }

  /** Why a rebuild may not copy this node's data, or null if it may. */
  public static @Nullable String unfitToDonate(World world, NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    if (snapshot == null) {
      return "is out of reach";
    }
    if (node.equals(world.primary())) {
      return world.reigning() == null ? "has restarted" : null;
    }
    if (world.record().marks(node).onLeave()) {
      return "is out of service";
    }
    // A former primary that was given less could never fetch its own transactions again.
    if (!snapshot.executed().contains(world.reign().floor())) {
      return "has not caught up with the last promotion";
    }
    return world.record().standing(node).absence() != null
            || snapshot.receiver() != Channel.Receiver.RUNNING
            || !snapshot.applying()
        ? "is not replicating"
        : Fitness.unfitToFeed(world, node, snapshot);
  }

  /** What the node holds outside the cluster's history; nothing if it is out of reach. */
  public static GtidSet outside(World world, NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    return snapshot == null
        ? GtidSet.EMPTY
        : Lineage.stranded(world, node, snapshot).union(Lineage.errant(world, node, snapshot));
  }

  static Decision take(Cycle cycle, Operation.Intent intent, NodeChange change) {
    World world = cycle.world();
    NodeName node = Objects.requireNonNull(intent.request().to());
    String refusal = refusal(world, node, change);
    if (refusal != null) {
      return cycle.refuse(intent, refusal);
    }
    ClusterRecord record = world.record();
    Marks marks = record.marks(node);
    return switch (change.action()) {
      case MAINTAIN, REBUILD, REMOVE -> {
        Purpose purpose = Objects.requireNonNull(change.action().purpose());
        Snapshot snapshot = world.snapshot(node);
        Marks.Leave leave =
            new Marks.Leave(
                purpose,
                marks.detached() && purpose != Purpose.REMOVAL,
                snapshot == null ? null : snapshot.incarnation());
        ClusterRecord next = record.withMarks(node, marks.withLeave(leave));
        // A clone drops the tables first and the GTIDs last.
        yield cycle.grant(
            purpose == Purpose.REBUILD && marks.unverified() == null
                ? next.withUnverified(node, "a rebuild began and has not finished")
                : next,
            intent,
            node + " is taken out of service for " + Spelling.of(purpose));
      }
      case RETURN ->
          cycle.grant(returned(record, node, marks), intent, node + " is back in service");
      case REBUILT ->
          cycle.grant(
              returned(
                  withoutRewind(record, node), node, marks.withUnverified(null).withUnsynced(null)),
              intent,
              node + " was rebuilt");
      case MATCHES ->
          cycle.grant(
              record.withMarks(node, marks.withUnverified(null)),
              intent,
              node + " matches the primary");
      case DIFFERS ->
          cycle.grant(
              record.withUnverified(node, change.finding()),
              intent,
              node + " is unverified: " + change.finding());
    };
  }

  /** Whatever was stopped there during the leave is Baton's to start again. */
  private static ClusterRecord returned(ClusterRecord record, NodeName node, Marks marks) {
    ClusterRecord next = record.withMarks(node, marks.withLeave(null));
    return marks.detached() && record.standings().containsKey(node)
        ? next.withStanding(node, record.standing(node).attaching().withHolds(false, false))
        : next;
  }

  /** An order to rewind was meant for the data that the clone has replaced. */
  private static ClusterRecord withoutRewind(ClusterRecord record, NodeName node) {
    Standing.Absence absence = record.standing(node).absence();
    return absence == null
        ? record
        : record.withStanding(node, record.standing(node).withAbsence(absence.with(null)));
  }
}
