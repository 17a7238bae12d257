package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Landmark;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves a replica to another source without GTIDs, only ever to a position that is proved. */
final class Relocation {
  /** How long an acker may go on applying before its relay log is fetched afresh instead. */
  private static final long HURRY_MILLIS = 200;

  private static final long SLICE_MILLIS = 50;

  /** A source that was only behind soon has what was looked for. */
  private static final long RETRY_MILLIS = 1_000;

  /** Once a mismatch is on record. */
  private static final long RECHECK_MILLIS = 30_000;

  private Relocation() {}

  /** Its channel has a position in the log of the server that is now that member. */
  static boolean isAimedAt(World world, Snapshot snapshot, Member source) {
    Channel channel = snapshot.channel();
    Snapshot theirs = world.snapshot(source.name());
    String reached = Objects.requireNonNull(snapshot.log()).sourceUuid();
    return channel != null
        && channel.pointsAt(source)
        && !channel.autoPosition()
        && !channel.read().file().isEmpty()
        && (reached.isEmpty() || theirs == null || reached.equals(theirs.uuid()));
  }

  static Attachment.Next next(
      World world, NodeName node, Snapshot snapshot, Member source, boolean acks) {
    boolean aimed = isAimedAt(world, snapshot, source);
    if (aimed && snapshot.applying()) {
      // Only its login changes.
      return Attachment.Next.run(new Command.Follow(source, acks, false, Map.of()));
    }
    if (snapshot.receiver() != Channel.Receiver.STOPPED) {
      return Attachment.Next.run(new Command.StopReceiver());
    }
    Finding.Match match = match(world, node, source.name());
    boolean placed = match != null && match.extra() == null;
    // A stopped channel that looks drained may stand inside a transaction, so its relay log stays.
    if (aimed
        && !placed
        && Fitness.canApply(world, node, snapshot)
        && world.observation(node).failures() == 0) {
      return Attachment.Next.run(new Command.StartApplier());
    }
    if (!snapshot.drained() && !(placed && !snapshot.applying())) {
      boolean applies = Fitness.canApply(world, node, snapshot);
      // A commit may be waiting for this acker, and receiving is far faster than applying.
      boolean hurried =
          snapshot.delayed()
              || (acks && world.observation(node).troubledFor(world.now()) >= HURRY_MILLIS);
      boolean expendable = isExpendable(world, node, snapshot, source.name());
      if (applies && !(hurried && expendable && mismatch(world, node, source.name()) == null)) {
        return Attachment.Next.run(
            snapshot.applying()
                ? Atlas.drain(world, snapshot, snapshot.held(), SLICE_MILLIS)
                : new Command.StartApplier());
      }
      if (!expendable) {
        return Attachment.Next.WAIT;
      }
    }
    Channel channel = snapshot.channel();
    // A parallel applier that failed or was killed may have come further than it says.
    BinlogPosition at =
        match != null && placed
            ? match.position()
            : aimed && !snapshot.drained() && channel != null && channel.applierFault() == null
                ? channel.applied()
                : atOpening(world, node, snapshot, source.name());
    if (at != null) {
      return Attachment.Next.run(follow(world, source, acks, at));
    }
    return isDue(world, node, source.name())
        ? Attachment.Next.run(locate(world, node, source))
        : Attachment.Next.WAIT;
  }

  static Command follow(World world, Member source, boolean acks, BinlogPosition at) {
    return new Command.Follow(source, acks, true, Attachment.tlsOf(world, source.name()), at);
  }

  /** Coverage: above the floor, an acker's relay log may be the only copy off the primary. */
  private static boolean isExpendable(
      World world, NodeName node, Snapshot snapshot, NodeName source) {
    Snapshot theirs = world.snapshot(source);
    return theirs != null
        && theirs.executed().contains(snapshot.held())
        && (!world.quorum().ackers().containsKey(node)
            || world.reign().floor().contains(snapshot.held()));
  }

  /** A node that stands exactly where the last term ended goes on where this one began. */
  private static @Nullable BinlogPosition atOpening(
      World world, NodeName node, Snapshot snapshot, NodeName source) {
    List<Landmark> openings = positions(world).openings();
    if (!positions(world).seamless() || !source.equals(world.primary()) || !snapshot.drained()) {
      return null;
    }
    Landmark opening = openings.get(openings.size() - 1);
    Landmark last = openings.get(openings.size() - 2);
    Channel channel = snapshot.channel();
    LogState log = Objects.requireNonNull(snapshot.log());
    BinlogPosition place = null;
    if (node.equals(last.node()) && snapshot.uuid().equals(last.uuid())) {
      place = log.end();
    } else if (channel != null && log.sourceUuid().equals(last.uuid())) {
      place = channel.applied();
    }
    boolean exact = place != null && last.through(place).equals(opening.holds());
    return exact ? opening.position() : null;
  }

  static Command locate(World world, NodeName node, Member source) {
    return new Command.Locate(
        source,
        world.reign().term(),
        trail(world, node),
        trail(world, source.name()),
        positions(world).cuts().get(node));
  }

  /** The leader's trail outlives the node's daemon, and the agent's outlives the leader. */
  static Trail trail(World world, NodeName node) {
    Report report = world.report(node);
    Snapshot reported = report == null ? null : report.snapshot();
    LogState log = reported == null ? null : reported.log();
    return world.observation(node).trail().and(log == null ? Trail.EMPTY : log.trail());
  }

  static Finding.@Nullable Match match(World world, NodeName node, NodeName source) {
    return world.observation(node).finding() instanceof Finding.Match match
            && match.source().equals(source)
            && match.term() == world.reign().term()
        ? match
        : null;
  }

  /** Why the last comparison leaves the node no way to follow that source; null if it does. */
  static @Nullable String mismatch(World world, NodeName node, NodeName source) {
    Finding.Match match = match(world, node, source);
    if (match != null && match.extra() != null) {
      return "holds transactions that " + source + " lacks, in its own log from " + match.extra();
    }
    return world.observation(node).finding() instanceof Finding.Mismatch mismatch
            && mismatch.source().equals(source)
            && mismatch.term() == world.reign().term()
        ? "cannot be placed in the log of " + source + ": " + mismatch.why()
        : null;
  }

  static boolean isDue(World world, NodeName node, NodeName source) {
    boolean recorded = positions(world).unplaced().containsKey(node);
    long rest = recorded && source.equals(world.primary()) ? RECHECK_MILLIS : RETRY_MILLIS;
    return mismatch(world, node, source) == null
        || world.now() - world.observation(node).changedAt() >= rest;
  }

  /** Keeps on record why a node is left alone, for as long as it is. */
  static @Nullable Decision noteMismatch(
      Cycle cycle, NodeName node, Snapshot snapshot, NodeName source) {
    World world = cycle.world();
    Positions positions = world.reign().positions();
    if (positions == null) {
      return null;
    }
    String why = mismatch(world, node, source);
    boolean follows = snapshot.receivesFrom(world.member(source));
    String recorded = positions.unplaced().get(node);
    if (follows ? recorded == null : why == null || why.equals(recorded)) {
      return null;
    }
    return cycle.amend(
        world.record().with(world.reign().with(positions.withUnplaced(node, follows ? null : why))),
        node + " " + (follows ? "has found its place" : why));
  }

  /**
   * A candidate can be seen to have all that a donor has only once the donor's log stands still and
   * its end is on record. Null when it is.
   */
  static @Nullable Decision markDonor(Cycle cycle, NodeName donor) {
    World world = cycle.world();
    Positions positions = world.reign().positions();
    Reason waiting = Reason.waiting(donor + " applies its relay log");
    Snapshot snapshot = world.settled(donor);
    if (positions == null || donor.equals(world.primary())) {
      return null;
    }
    if (snapshot == null) {
      return positions.landmarks().stream()
              .anyMatch(mark -> !mark.opens() && mark.node().equals(donor))
          ? null
          : cycle.act(waiting);
    }
    if (!snapshot.deaf()) {
      cycle.hurry(donor, List.of(new Command.StopReceiver()));
      return cycle.act(waiting);
    }
    if (!snapshot.drained() && Fitness.canApply(world, donor, snapshot)) {
      cycle.hurry(
          donor,
          List.of(
              snapshot.applying()
                  ? Atlas.drain(world, snapshot, snapshot.held(), Haste.slice(world))
                  : new Command.StartApplier()));
      return cycle.act(waiting);
    }
    Landmark mark =
        new Landmark(
            world.reign().term(),
            false,
            donor,
            snapshot.uuid(),
            endOf(snapshot),
            snapshot.executed());
    return positions.landmarks().contains(mark)
        ? null
        : cycle.amend(
            world.record().with(world.reign().with(positions.withDonor(mark))),
            "the log of " + donor + " ends at " + mark.position());
  }

  /** The positions of the next term, which begins where its primary's log ends now. */
  static @Nullable Positions opening(World world, NodeName candidate, Snapshot snapshot) {
    Positions positions = world.reign().positions();
    if (positions == null) {
      return null;
    }
    // A cascaded candidate is known by a bound alone, and so is one whose rescue was cut short.
    boolean exact =
        !snapshot.executed().equals(positions.opening().holds()) && world.reign().rescue() == null;
    return positions.succeededAt(
        new Landmark(
            world.reign().term() + 1,
            true,
            candidate,
            snapshot.uuid(),
            endOf(snapshot),
            snapshot.executed()),
        exact);
  }

  /** Of a server where no commit can be waiting. */
  static BinlogPosition endOf(Snapshot snapshot) {
    return Objects.requireNonNull(Objects.requireNonNull(snapshot.log()).end());
  }

  private static Positions positions(World world) {
    return Objects.requireNonNull(world.reign().positions());
  }
}
