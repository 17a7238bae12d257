package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Landmark;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Judges a node that missed a failover, where only its log can say what it holds. */
final class Rejoining {
  private Rejoining() {}

  /** What is due next: a change to the record, a command, or neither. */
  record Next(@Nullable Decision decision, @Nullable Command command) {}

  static Next next(Cycle cycle, NodeName node, Snapshot snapshot, Standing.Absence absence) {
    World world = cycle.world();
    Standing standing = world.record().standing(node);
    Member primary = world.member(world.primary());
    Positions positions = Objects.requireNonNull(world.reign().positions());
    Finding.Match match = Relocation.match(world, node, primary.name());
    BinlogPosition relayed = relayedBeyondFloor(world, snapshot, absence);
    boolean fits = match != null && match.extra() == null && relayed == null;
    // Until its channel is at the proved place, nothing else may take it for a follower.
    if (match != null
        && fits
        && Relocation.isAimedAt(world, snapshot, primary)
        && Objects.requireNonNull(snapshot.channel()).applied().equals(match.position())) {
      ClusterRecord next =
          world
              .record()
              .with(world.reign().with(positions.withUnplaced(node, null)))
              .withStanding(node, standing.withAbsence(null).in(Standing.State.ATTACHING));
      return new Next(cycle.amend(next, node + " rejoins at " + match.position()), null);
    }
    if (!snapshot.deaf()) {
      return new Next(null, new Command.StopReceiver());
    }
    if (match != null && fits) {
      return new Next(
          null,
          Attachment.admitted(cycle, node, primary.name())
              ? Relocation.follow(world, primary, false, match.position())
              : null);
    }
    Decision noted = Relocation.noteMismatch(cycle, node, snapshot, primary.name());
    noted = noted != null ? noted : Repointing.fallBack(cycle, node);
    if (noted != null) {
      return new Next(noted, null);
    }
    if (match == null && Relocation.isDue(world, node, primary.name())) {
      return new Next(null, Relocation.locate(world, node, primary));
    }
    // Its rows may not be the cluster's, so it takes no reads either.
    Command stillness = Rewinding.stillness(world, node, snapshot);
    if (stillness != null) {
      return new Next(null, stillness);
    }
    if (match != null) {
      return new Next(Rewinding.order(cycle, node, snapshot, match, relayed), null);
    }
    return new Next(
        standing.state() == Standing.State.QUARANTINED
            ? null
            : cycle.amend(
                world.record().withStanding(node, standing.in(Standing.State.QUARANTINED)),
                node + " is quarantined"),
        null);
  }

  /** Where the floor lies in the old primary's log, if the node's relay log goes beyond it. */
  private static @Nullable BinlogPosition relayedBeyondFloor(
      World world, Snapshot snapshot, Standing.Absence absence) {
    Channel channel = snapshot.channel();
    boolean ofOldPrimary =
        Objects.requireNonNull(snapshot.log()).sourceUuid().equals(absence.uuid());
    if (channel == null
        || snapshot.drained()
        || !ofOldPrimary
        || absence.primary().equals(world.primary())) {
      return null;
    }
    for (Landmark opening : Objects.requireNonNull(world.reign().positions()).openings()) {
      if (opening.term() == absence.term()) {
        BinlogPosition floor = opening.positionOf(absence.floor().highest(absence.uuid()));
        return floor.reaches(channel.read()) ? null : floor;
      }
    }
    return null;
  }
}
