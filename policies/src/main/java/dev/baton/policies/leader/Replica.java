package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Replay;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.recorded.Standing.State;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The repair of one replica: demote it, judge it, attach it. An operator's stop is never undone.
 */
final class Replica {
  /** A receiver that was just started is read often for this long, to see it connect. */
  private static final long CONNECTING_MILLIS = 2_000;

  private final Cycle cycle;
  private final World world;
  private final NodeName node;
  private final Snapshot primary;
  private final Standing standing;
  private boolean unsettled;

  Replica(Cycle cycle, NodeName node, Snapshot primary) {
    this.cycle = cycle;
    this.world = cycle.world();
    this.node = node;
    this.primary = primary;
    this.standing = world.record().standing(node);
  }

  /** Whether Baton has more to do here soon. Known after {@link #tend}. */
  boolean unsettled() {
    return unsettled;
  }

  /** Gives a change to the record, or null after ordering whatever is due. */
  @Nullable Decision tend() {
    if (world.record().leavesAlone(node) || Leaves.isBeingShutOut(world, node)) {
      Snapshot snapshot = world.settled(node);
      Command fence = snapshot == null ? null : Demotion.of(world, node, snapshot);
      return fence != null ? run(fence) : Leaves.detach(cycle, node);
    }
    Decision decision = repair();
    return decision != null || unsettled ? decision : Leaves.detach(cycle, node);
  }

  private @Nullable Decision repair() {
    Snapshot snapshot = world.settled(node);
    if (snapshot == null) {
      Observation seen = world.observation(node);
      unsettled = seen.changing() || (seen.snapshot() == null && !seen.unreachable());
      return null;
    }
    if (!world.record().standings().containsKey(node)) {
      return amend(firstStanding(snapshot), "joins");
    }
    if (standing.state() == State.FOLLOWING
        && !snapshot.incarnation().equals(standing.incarnation())) {
      Standing next = snapshot.channel() == null ? standing.withHolds(false, false) : standing;
      return amend(next.attaching(), "has restarted");
    }
    Standing held = withHolds(standing, snapshot, standing.state() == State.FOLLOWING);
    if (!held.equals(standing)) {
      return amend(held, "was stopped by an operator");
    }
    if (standing.pendingRewind() != null) {
      Command command = Rewinding.stillness(world, node, snapshot);
      return command == null ? null : run(command);
    }
    Command demotion = Demotion.of(world, node, snapshot);
    if (demotion != null) {
      return run(demotion);
    }
    if (world.reign().byPosition()) {
      return byPosition(snapshot);
    }
    if (standing.absence() != null
        || standing.state() == State.QUARANTINED
        || Lineage.divergence(world, node, snapshot) != null) {
      return judge(snapshot);
    }
    return attach(snapshot);
  }

  private @Nullable Decision byPosition(Snapshot snapshot) {
    Replay replay = world.reign().replay(node);
    Standing.Absence absence = standing.absence();
    if (replay != null) {
      unsettled = true;
      return Repointing.tend(cycle, node, snapshot, replay);
    }
    if (absence == null) {
      NodeName source = Topology.sourceFor(world, node, snapshot);
      Decision noted =
          source == null ? null : Relocation.noteMismatch(cycle, node, snapshot, source);
      noted = noted != null ? noted : Repointing.fallBack(cycle, node);
      return noted != null ? noted : attach(snapshot);
    }
    if (standing.state() == State.FOLLOWING) {
      return amend(standing.attaching(), "is to be judged");
    }
    Rejoining.Next next = Rejoining.next(cycle, node, snapshot, absence);
    return next.command() != null ? run(next.command()) : next.decision();
  }

  private Standing firstStanding(Snapshot snapshot) {
    Channel channel = snapshot.channel();
    if (channel == null) {
      // There is no stop of an operator's to respect.
      return standing.following(snapshot.incarnation()).attaching();
    }
    boolean acksUnderOtherLogin =
        snapshot.semiSync().mayAck() && !channel.login().equals(node.login());
    return acksUnderOtherLogin
        ? withHolds(standing, snapshot, true)
        : standing.following(snapshot.incarnation());
  }

  /** An operator's START REPLICA counts in any phase: a failover may be waiting for that node. */
  static @Nullable Decision releaseHolds(Cycle cycle) {
    World world = cycle.world();
    for (Map.Entry<NodeName, Standing> entry : world.record().standings().entrySet()) {
      Standing standing = entry.getValue();
      Snapshot snapshot = world.settled(entry.getKey());
      Standing next = snapshot == null ? standing : withHolds(standing, snapshot, false);
      if (!next.equals(standing)) {
        return cycle.amend(
            world.record().withStanding(entry.getKey(), next),
            entry.getKey() + " was started by an operator");
      }
    }
    return null;
  }

  /**
   * In a run that Baton attached, a thread that has stopped without a fault was stopped by hand.
   */
  private static Standing withHolds(Standing standing, Snapshot snapshot, boolean attached) {
    Channel channel = snapshot.channel();
    boolean receiver =
        snapshot.receiver() == Channel.Receiver.STOPPED
            && (channel == null || !channel.receiverFailed());
    boolean applier = !snapshot.applying() && (channel == null || !channel.applierFailed());
    return attached
        ? standing.withHolds(receiver, applier)
        : standing.withHolds(
            receiver && standing.receiverHeld(), applier && standing.applierHeld());
  }

  /** A node is compared only once it can receive nothing more from a superseded primary. */
  private @Nullable Decision judge(Snapshot snapshot) {
    if (standing.state() == State.FOLLOWING) {
      return amend(standing.attaching(), "is to be judged");
    }
    if (!snapshot.deaf()) {
      return run(new Command.StopReceiver());
    }
    String divergence = Lineage.divergence(world, node, snapshot);
    if (divergence == null) {
      return amend(standing.withAbsence(null).in(State.ATTACHING), "rejoins");
    }
    // Its rows are not the cluster's, so it takes no reads either.
    Command command = Rewinding.stillness(world, node, snapshot);
    if (command != null) {
      return run(command);
    }
    Decision rewind = Rewinding.order(cycle, node, snapshot);
    if (rewind != null) {
      return rewind;
    }
    if (standing.state() != State.QUARANTINED) {
      return amend(standing.in(State.QUARANTINED), "is quarantined: it " + divergence);
    }
    absorbHeartbeats(snapshot);
    return null;
  }

  /** For those that cannot be rewound, such as heartbeats in statement format. */
  private void absorbHeartbeats(Snapshot snapshot) {
    if (snapshot.survey() == null || primary.survey() == null) {
      unsettled = true;
      cycle.order(snapshot.survey() == null ? node : world.primary(), Order.SURVEY);
      return;
    }
    Write.Absorb heartbeats = strandedHeartbeats(snapshot, snapshot.survey(), primary.survey());
    if (heartbeats != null && primary.open()) {
      unsettled = true;
      cycle.write(heartbeats);
      cycle.watch(world.primary());
    }
  }

  /**
   * Each heartbeat adds one to its term's count. If the counts differ by as many as the old primary
   * has extra transactions, those are all heartbeats. The primary's count is read after its
   * executed set, so a race can only make the difference too small.
   */
  private Write.@Nullable Absorb strandedHeartbeats(Snapshot snapshot, Survey own, Survey theirs) {
    Standing.Absence absence = standing.absence();
    if (absence == null
        || !absence.primary().equals(node)
        || !Lineage.lostOwn(world.reign().floor(), snapshot).isEmpty()) {
      return null;
    }
    GtidSet extra = snapshot.held().minus(primary.executed());
    Long mine = own.beats().get(absence.term());
    long known = theirs.beats().getOrDefault(absence.term(), 0L);
    // Only recent terms are surveyed; a missing row means "none" only if it would have been listed.
    boolean listed = world.reign().term() - absence.term() < Survey.TERMS;
    return mine != null
            && listed
            && !extra.isEmpty()
            && extra.count() == mine - known
            && extra.equals(extra.only(absence.uuid()))
        ? new Write.Absorb(absence.term(), extra)
        : null;
  }

  private @Nullable Decision attach(Snapshot snapshot) {
    boolean attaching = standing.state() == State.ATTACHING;
    // Its own agent's fence can land after the leader has taken it back.
    if (snapshot.offline()) {
      return run(new Command.GoOnline());
    }
    NodeName source = Topology.sourceFor(world, node, snapshot);
    boolean acks = world.quorum().wants(node);
    if (source == null) {
      // Nobody can feed it, but it must still be silenced when it leaves the ackers.
      if (!acks && snapshot.semiSync().mayAck()) {
        return attaching
            ? run(new Command.StopReceiver())
            : amend(standing.attaching(), "is silenced");
      }
      return null;
    }
    Attachment.Next next = Attachment.next(world, node, snapshot, source, acks);
    Command command = next.command();
    if (command != null) {
      if (!attaching) {
        return amend(standing.attaching(), "is to follow " + source);
      }
      unsettled = true;
      return command instanceof Command.Follow && !Attachment.admitted(cycle, node, source)
          ? null
          : run(command);
    }
    if (!next.done()) {
      return null;
    }
    boolean receives = snapshot.receiver() == Channel.Receiver.RUNNING;
    if (!receives && !standing.receiverHeld()) {
      Attachment.admitted(cycle, node, source);
    }
    boolean connected = receives && (!acks || snapshot.semiSync().acking());
    if (!connected && world.now() - world.observation(node).changedAt() < CONNECTING_MILLIS) {
      unsettled = !standing.receiverHeld();
      cycle.watch(node);
    }
    if (attaching) {
      return amend(standing.following(snapshot.incarnation()), "follows " + source);
    }
    Command rotate = LogRotation.routinely(world, node, snapshot);
    if (rotate != null) {
      cycle.order(node, rotate);
    }
    return admitEveryone(snapshot);
  }

  /** Any replica may be the next primary, so each has every login ready. */
  private @Nullable Decision admitEveryone(Snapshot snapshot) {
    Survey survey = snapshot.survey();
    // Changing a login lifts super_read_only for a moment, which would wake an enabled event.
    if (survey == null || !survey.enabledEvents().isEmpty()) {
      return null;
    }
    Set<NodeName> missing = new TreeSet<>(world.members().keySet());
    missing.removeIf(
        other ->
            other.equals(node)
                || world.record().standing(other).absence() != null
                || world.record().marks(other).isFor(Marks.Purpose.REMOVAL)
                || survey.logins().contains(other.login()));
    return missing.isEmpty() ? null : run(new Command.LetIn(missing));
  }

  private @Nullable Decision run(Command command) {
    unsettled = true;
    cycle.order(node, command);
    return null;
  }

  private Decision amend(Standing next, String what) {
    return cycle.amend(world.record().withStanding(node, next), node + " " + what);
  }
}
