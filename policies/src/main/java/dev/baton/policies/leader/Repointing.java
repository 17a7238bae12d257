package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Replay;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Attaches a replica where an operator says, and replays an overlap under a skip policy. */
public final class Repointing {
  private static final Set<Integer> SKIPPABLE = Set.of(1032, 1062);

  private final Cycle cycle;
  private final World world;
  private final NodeName node;
  private final Replay replay;
  private final Member source;

  private Repointing(Cycle cycle, NodeName node, Replay replay) {
    this.cycle = cycle;
    this.world = cycle.world();
    this.node = node;
    this.replay = replay;
    this.source =
        world.members().getOrDefault(replay.repoint().source(), world.member(world.primary()));
  }

  /** Why it cannot be done now, or null if it can. */
  public static @Nullable String refusal(World world, NodeName node, Repoint repoint) {
    NodeName source = repoint.source();
    Snapshot snapshot = world.snapshot(node);
    Snapshot theirs = world.snapshot(source);
    Operation running = world.record().operation();
    if (Staleness.of(world) != null) {
      return Staleness.of(world);
    }
    if (world.paused()) {
      return "the cluster is paused; run 'baton resume' first";
    }
    if (running != null && running.phase() != Operation.Phase.SETTLE) {
      return "a " + Spelling.of(running.request().kind()) + " is under way; see 'baton status'";
    }
    if (node.equals(world.primary()) || node.equals(source)) {
      return node + (node.equals(source) ? " cannot follow itself" : " is the primary");
    }
    if (snapshot == null || theirs == null || world.reigning() == null) {
      return (snapshot == null ? node : theirs == null ? source : world.primary())
          + " is out of reach";
    }
    if (world.record().marks(node).onLeave()) {
      return node + " is out of service";
    }
    if (world.reign().replay(node) != null) {
      return node + " is being repointed already";
    }
    if (!source.equals(world.primary()) && !Topology.relays(world, source, node)) {
      return source
          + " is not fit to pass on the primary's writes to "
          + node
          + "; see 'baton status'";
    }
    if (repoint.exact()) {
      return Topology.serves(world, source, snapshot)
          ? null
          : source + " has purged transactions that " + node + " needs";
    }
    if (!world.reign().byPosition()) {
      return "this cluster replicates by GTID, which needs no position and no skipping";
    }
    return world.record().standing(node).pendingRewind() != null
        ? node + " is being rewound"
        : null;
  }

  static Decision take(Cycle cycle, Operation.Intent intent, Repoint repoint) {
    World world = cycle.world();
    NodeName node = Objects.requireNonNull(intent.request().to());
    String refusal = refusal(world, node, repoint);
    if (refusal != null) {
      return cycle.refuse(intent, refusal);
    }
    if (!repoint.exact()) {
      return begin(cycle, intent, node, repoint);
    }
    ClusterRecord next =
        world
            .record()
            .withStanding(node, world.record().standing(node).attaching().withHolds(false, false));
    Positions positions = world.reign().positions();
    return cycle.grant(
        positions == null
            ? next
            : next.with(world.reign().with(positions.withUnplaced(node, null))),
        intent,
        node + " is to follow " + repoint.source());
  }

  /** What {@code repoint.skip} makes of a replica that could not be placed; once in a term. */
  static @Nullable Decision fallBack(Cycle cycle, NodeName node) {
    World world = cycle.world();
    Positions positions = world.reign().positions();
    Standing.Absence absence = world.record().standing(node).absence();
    Repoint repoint = new Repoint(world.primary(), null, world.settings().skip(), false);
    boolean due =
        positions != null
            && !repoint.exact()
            && positions.unplaced().containsKey(node)
            && !positions.replays().containsKey(node)
            && world.observation(node).finding() instanceof Finding.Mismatch
            // It may hold writes that the cluster never had.
            && (absence == null || !absence.primary().equals(node))
            && refusal(world, node, repoint) == null;
    return due
        ? begin(
            cycle,
            cycle.intent(null, Request.toRepoint(node, world.reign().term(), repoint), null),
            node,
            repoint)
        : null;
  }

  private static Decision begin(
      Cycle cycle, Operation.Intent intent, NodeName node, Repoint repoint) {
    World world = cycle.world();
    Positions positions = Objects.requireNonNull(world.reign().positions());
    BinlogPosition opening = positions.opening().position();
    // A replica that has nothing of this term cannot overlap with any of it.
    boolean earlier =
        repoint.skip() != Repoint.Skip.NONE
            && repoint.source().equals(world.primary())
            && positions.openings().size() > 1
            && Objects.requireNonNull(world.snapshot(node)).term() < world.reign().term()
            && (repoint.start() == null || opening.reaches(repoint.start()));
    BinlogPosition end = earlier ? opening : null;
    Replay replay =
        new Replay(
            intent,
            world.reign().term(),
            Replay.Stage.INSPECT,
            repoint.start(),
            end,
            0,
            null,
            List.of());
    return cycle.amend(
        Cycle.counted(with(world.record(), node, replay), intent),
        "reading what " + node + " would replay from " + repoint.source());
  }

  /** Gives a change to the record, or null after ordering whatever is due. */
  static @Nullable Decision tend(Cycle cycle, NodeName node, Snapshot snapshot, Replay replay) {
    return new Repointing(cycle, node, replay).tend(snapshot);
  }

  private @Nullable Decision tend(Snapshot snapshot) {
    Observation seen = world.observation(node);
    if (replay.term() != world.reign().term()) {
      return stop(snapshot, Outcome.FAILED, "the primary changed meanwhile");
    }
    if (world.observation(source.name()).unreachable()) {
      return stop(snapshot, Outcome.FAILED, source.name() + " is out of reach");
    }
    if (seen.failures() > 2) {
      return stop(snapshot, Outcome.FAILED, String.valueOf(seen.failure()));
    }
    return switch (replay.stage()) {
      case INSPECT -> inspect(snapshot, seen.finding(), replay.intent().id());
      case STOP ->
          snapshot.deaf() && !snapshot.applying()
              ? inspect(snapshot, seen.finding(), -replay.intent().id())
              : order(snapshot.deaf() ? new Command.StopApplier() : new Command.StopReceiver());
      case AIM -> aim(snapshot);
      case RUN, ENDED -> run(snapshot, seen.finding());
    };
  }

  /** {@code id} tells this reading from any other. */
  private @Nullable Decision inspect(Snapshot snapshot, @Nullable Finding finding, long id) {
    Repoint repoint = replay.repoint();
    if (!(finding instanceof Finding.Overlap overlap) || overlap.id() != id) {
      return order(
          new Command.Inspect(
              id,
              source,
              repoint,
              replay.end(),
              snapshot.beatAt(),
              Relocation.trail(world, source.name())));
    }
    BinlogPosition start = overlap.start();
    if (start == null) {
      return end(Outcome.REFUSED, Spelling.list(overlap.objections()));
    }
    String range = "the log of " + source.name() + " from " + start + " to " + overlap.end();
    if (!overlap.objections().isEmpty() && !repoint.insist()) {
      return end(
          Outcome.REFUSED,
          range
              + " could replay wrongly with no error, as it holds "
              + Spelling.list(overlap.objections())
              + "; --insist replays it all the same");
    }
    Standing standing = world.record().standing(node);
    if (replay.stage() == Replay.Stage.INSPECT) {
      return cycle.amend(
          with(
              world.record().withStanding(node, standing.attaching()),
              node,
              replay.in(Replay.Stage.STOP)),
          "stopping the replication of " + node);
    }
    ClusterRecord next =
        world
            .record()
            .withStanding(
                node,
                standing.withAbsence(null).withHolds(false, false).in(Standing.State.ATTACHING))
            .withUnverified(node, doubt())
            .with(
                world
                    .reign()
                    .with(
                        Objects.requireNonNull(world.reign().positions())
                            .withUnplaced(node, null)));
    Acker acker = world.quorum().ackers().get(node);
    if (acker != null) {
      // Memory: its relay log goes.
      next = next.with(world.quorum().withAcker(node, new Acker(null, acker.leaving())));
    }
    String note = node + " is to replay " + range;
    return cycle.amend(with(next, node, replay.over(start, overlap.end(), step(note))), note);
  }

  private String doubt() {
    Repoint.Skip skip = replay.repoint().skip();
    return skip == Repoint.Skip.NONE
        ? "it was attached at a position given by hand"
        : "it replayed a range under " + Spelling.of(skip);
  }

  private @Nullable Decision aim(Snapshot snapshot) {
    BinlogPosition start = Objects.requireNonNull(replay.start());
    Channel channel = snapshot.channel();
    if (channel != null
        && Relocation.isAimedAt(world, snapshot, source)
        && channel.login().equals(node.login())
        && !channel.applying()
        && !channel.applierFailed()
        && !snapshot.semiSync().mayAck()
        && channel.applied().equals(start)) {
      return cycle.amend(
          with(world.record(), node, replay.in(Replay.Stage.RUN)), node + " replays");
    }
    Command demotion =
        snapshot.offline() ? new Command.GoOnline() : Demotion.of(world, node, snapshot);
    if (demotion != null || !snapshot.deaf() || snapshot.applying()) {
      return order(
          demotion != null
              ? demotion
              : snapshot.deaf() ? new Command.StopApplier() : new Command.StopReceiver());
    }
    return Attachment.admitted(cycle, node, source.name())
        ? order(Relocation.follow(world, source, false, start))
        : null;
  }

  private @Nullable Decision run(Snapshot snapshot, @Nullable Finding finding) {
    Channel channel = snapshot.channel();
    if (channel == null
        || !Relocation.isAimedAt(world, snapshot, source)
        || channel.receiverFailed()) {
      return stop(snapshot, Outcome.FAILED, "it no longer receives from " + source.name());
    }
    BinlogPosition end = Objects.requireNonNull(replay.end());
    if (channel.applied().reaches(end)) {
      return stop(
          snapshot,
          Outcome.DONE,
          node
              + " follows "
              + source.name()
              + " after "
              + replay.skips()
              + " skips; run 'baton node verify "
              + node
              + "'");
    }
    if (channel.receiver() == Channel.Receiver.STOPPED) {
      return order(new Command.Follow(source, false, false, Map.of()));
    }
    if (!(finding instanceof Finding.Conflict conflict)
        || !conflict.at().equals(channel.applied())) {
      return order(new Command.Replay(source, end, null, replay.repoint().skip()));
    }
    if (conflict.at().equals(replay.skipping()) && !conflict.despiteSkip()) {
      return order(new Command.Replay(source, end, conflict, replay.repoint().skip()));
    }
    String what = "error " + conflict.error() + " in " + conflict.tables() + " at " + conflict.at();
    if (conflict.despiteSkip()
        || replay.repoint().skip() == Repoint.Skip.NONE
        || !SKIPPABLE.contains(conflict.error())) {
      return stop(snapshot, Outcome.FAILED, node + " stopped on " + what);
    }
    if (replay.skips() >= world.settings().mostSkips()) {
      return stop(
          snapshot,
          Outcome.FAILED,
          node
              + " stopped on "
              + what
              + ", after the "
              + replay.skips()
              + " skips of repoint.max_skips");
    }
    return cycle.amend(
        with(world.record(), node, replay.skipping(conflict.at(), step("skipped " + what))),
        node + " skips " + what);
  }

  /** An earlier leader may have died with skipping switched on. */
  private @Nullable Decision stop(Snapshot snapshot, Outcome outcome, String summary) {
    if (replay.stage() == Replay.Stage.RUN && Objects.requireNonNull(snapshot.log()).lenient()) {
      return order(new Command.StopSkipping());
    }
    return end(outcome, summary);
  }

  private Decision end(Outcome outcome, String summary) {
    ClusterRecord next = with(world.record(), node, replay.in(Replay.Stage.ENDED));
    if (replay.stage() == Replay.Stage.AIM || replay.stage() == Replay.Stage.RUN) {
      next = next.withUnverified(node, doubt());
    }
    return cycle.close(
        next, new Operation(replay.intent(), 0, null, -1, replay.steps()), outcome, summary);
  }

  private Operation.Step step(String note) {
    return new Operation.Step(Operation.Phase.CATCH_UP, world.now(), note);
  }

  private @Nullable Decision order(Command command) {
    cycle.hurry(node, List.of(command));
    return null;
  }

  private static ClusterRecord with(ClusterRecord record, NodeName node, Replay replay) {
    return record.with(
        record
            .reign()
            .with(Objects.requireNonNull(record.reign().positions()).withReplay(node, replay)));
  }
}
