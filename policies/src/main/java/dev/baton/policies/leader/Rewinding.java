package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The leader's part in a rewind: close the server, order the rewind, hear the answer. The node is
 * quarantined throughout, and rejoins only by being judged again.
 */
final class Rewinding {
  private static final String OF_A_LATER_TERM = "some of them may come from a later primary";

  private static final String OF_ANOTHER = "they may not be the old primary's";
  private static final String OFF = "rejoin.rewind is off";

  private Rewinding() {}

  /** What keeps the server still and closed while its agent works; null if it is. */
  static @Nullable Command stillness(World world, NodeName node, Snapshot snapshot) {
    // The agent lifts super_read_only for the undo, and a fence would make that fail.
    boolean agentAtWork =
        world.record().standing(node).pendingRewind() != null && world.report(node) != null;
    if (!snapshot.offline()
        || snapshot.writable()
        || snapshot.semiSync().source()
        || (!snapshot.readOnly() && !agentAtWork)) {
      return new Command.Fence();
    }
    if (!snapshot.deaf()) {
      return new Command.StopReceiver();
    }
    return snapshot.applying() ? new Command.StopApplier() : null;
  }

  /**
   * While a failover waits, a returning node may be the acker that it lacks. The rewind erases that
   * node's logs, so another must have applied all that is in them.
   */
  static @Nullable Decision whileBlocked(Cycle cycle) {
    World world = cycle.world();
    for (NodeName node : world.reign().byPosition() ? List.<NodeName>of() : world.replicas()) {
      Snapshot snapshot = world.settled(node);
      if (snapshot == null || world.record().leavesAlone(node)) {
        continue;
      }
      boolean pending = world.record().standing(node).pendingRewind() != null;
      if (!pending && !(hasOwnTail(world, node, snapshot) && isFloorSafe(world, node))) {
        continue;
      }
      Command command = stillness(world, node, snapshot);
      Decision order = command == null && !pending ? order(cycle, node, snapshot) : null;
      if (order != null) {
        return order;
      } else if (command != null) {
        cycle.order(node, command);
      }
    }
    return null;
  }

  /** What it has fetched from this failover's candidate looks stranded too, until it is applied. */
  private static boolean hasOwnTail(World world, NodeName node, Snapshot snapshot) {
    Standing.Absence absence = world.record().standing(node).absence();
    GtidSet extra = Lineage.stranded(world, node, snapshot);
    // A failover that accepts loss can lower the floor, and acknowledged writes then look stranded.
    return absence != null
        && world.reign().floor().contains(absence.floor())
        && !extra.isEmpty()
        && extra.equals(extra.only(absence.uuid()));
  }

  private static boolean isFloorSafe(World world, NodeName without) {
    return Succession.inReach(world, false).entrySet().stream()
        .anyMatch(
            other ->
                !other.getKey().equals(without)
                    && world.record().standing(other.getKey()).absence() == null
                    && other.getValue().executed().contains(world.reign().floor()));
  }

  /** The order for a still server; null if there is nothing to give up, or it was refused. */
  static @Nullable Decision order(Cycle cycle, NodeName node, Snapshot snapshot) {
    World world = cycle.world();
    Standing standing = world.record().standing(node);
    Standing.Absence absence = standing.absence();
    GtidSet extra = Lineage.stranded(world, node, snapshot);
    if (absence == null || extra.isEmpty()) {
      return null;
    }
    Tail tail = Tail.of(snapshot.executed(), extra);
    // A receiver that was left running may have found a later primary, and acknowledged to it.
    boolean ofThatTerm =
        snapshot.term() <= absence.term()
            && extra.equals(extra.only(absence.uuid()))
            && extra.intersect(Lineage.legitimate(world, node, snapshot)).isEmpty();
    String veto = ofThatTerm ? veto(world, snapshot, extra) : OF_A_LATER_TERM;
    Rewind last = absence.rewind();
    // Absorbing its heartbeats shrinks the tail, and a rewind must not follow that.
    boolean same =
        last != null
            && last.uuid().equals(snapshot.uuid())
            && last.tail().executed().equals(tail.executed())
            && last.tail().extra().contains(extra);
    if (last != null && same && Objects.equals(last.veto(), veto)) {
      return null;
    }
    String seen = ofThatTerm ? seen(absence, tail) : OF_A_LATER_TERM;
    return record(cycle, world.record(), node, snapshot, tail, seen, veto);
  }

  /** Likewise without GTIDs, from a comparison of its log with the primary's. */
  static @Nullable Decision order(
      Cycle cycle,
      NodeName node,
      Snapshot snapshot,
      Finding.Match match,
      @Nullable BinlogPosition relayedFrom) {
    World world = cycle.world();
    Standing.Absence absence = Objects.requireNonNull(world.record().standing(node).absence());
    Tail tail =
        Tail.from(match.extra() != null ? match.extra() : Relocation.endOf(snapshot), relayedFrom);
    boolean ofThatTerm =
        snapshot.term() <= absence.term()
            && (match.extra() == null || match.extraIsOwn() == absence.primary().equals(node));
    String veto = !ofThatTerm ? OF_ANOTHER : world.settings().rewinds() ? null : OFF;
    Rewind last = absence.rewind();
    if (last != null
        && last.uuid().equals(snapshot.uuid())
        && last.tail().equals(tail)
        && Objects.equals(last.veto(), veto)) {
      return null;
    }
    // The rewind empties its log, which then no longer shows how far it has come.
    Positions positions =
        Objects.requireNonNull(world.reign().positions()).withCut(node, match.cut());
    return record(
        cycle,
        world.record().with(world.reign().with(positions)),
        node,
        snapshot,
        tail,
        ofThatTerm ? seen(absence, tail) : OF_ANOTHER,
        veto);
  }

  private static Decision record(
      Cycle cycle,
      ClusterRecord record,
      NodeName node,
      Snapshot snapshot,
      Tail tail,
      @Nullable String seen,
      @Nullable String veto) {
    Standing standing = record.standing(node);
    Standing.Absence absence = Objects.requireNonNull(standing.absence());
    Rewind last = absence.rewind();
    String salvage =
        last != null && last.tail().equals(tail)
            ? last.salvage()
            : node + "-" + record.reign().term() + "-" + cycle.nextRevision();
    Rewind rewind =
        new Rewind(cycle.nextRevision(), salvage, snapshot.uuid(), tail, seen, veto, null);
    String what =
        tail.from() == null
            ? Lineage.describe(tail.extra())
            : "what it has from " + tail.from() + " on";
    return cycle.amend(
        record.withStanding(
            node, standing.in(Standing.State.QUARANTINED).withAbsence(absence.with(rewind))),
        node + " is quarantined, to save " + what + " as salvage " + salvage);
  }

  /** A lossless failover's floor holds every write of that term that was ever acknowledged. */
  private static @Nullable String seen(Standing.Absence absence, Tail tail) {
    Rewind last = absence.rewind();
    if (!absence.lossless()) {
      return "the promotion that left them behind was not proved lossless";
    }
    if (last != null && !last.tail().executed().contains(tail.executed())) {
      return "the server was written to while it was quarantined";
    }
    return last == null ? null : last.seen();
  }

  private static @Nullable String veto(World world, Snapshot snapshot, GtidSet extra) {
    GtidSet floor = world.reign().floor();
    if (!world.settings().rewinds()) {
      return OFF;
    }
    if (!Lineage.lostOwn(floor, snapshot).isEmpty()) {
      return "it has also lost transactions of its own";
    }
    // Its logs go, and above the floor they may hold the only other copy of an acknowledged write.
    return floor.contains(snapshot.held().minus(extra))
        ? null
        : "it also holds errant transactions, or some of this term";
  }

  /** Noted in any phase: a failover may be waiting for that node to acknowledge. */
  static @Nullable Decision noteOutcome(Cycle cycle) {
    World world = cycle.world();
    for (Map.Entry<NodeName, Standing> entry : world.record().standings().entrySet()) {
      NodeName node = entry.getKey();
      Standing.Absence absence = entry.getValue().absence();
      Rewind rewind = entry.getValue().pendingRewind();
      Rewind.Outcome outcome = rewind == null ? null : outcome(world, node, rewind);
      if (absence != null && rewind != null && outcome != null) {
        String refusal = outcome.refusal();
        Standing.Absence next = absence.with(refusal == null ? null : rewind.refused(refusal));
        ClusterRecord record = world.record();
        Positions positions = world.reign().positions();
        if (refusal == null && positions != null) {
          record = record.with(world.reign().with(positions.withUnplaced(node, null)));
        }
        return cycle.amend(
            record.withStanding(node, entry.getValue().withAbsence(next)),
            node + (refusal == null ? " is rewound" : " cannot be rewound: " + refusal));
      }
    }
    return null;
  }

  /**
   * Only once the leader sees what the agent saw afterwards: halfway, the executed set is empty.
   */
  private static Rewind.@Nullable Outcome outcome(World world, NodeName node, Rewind rewind) {
    Report report = world.report(node);
    Snapshot own = world.settled(node);
    if (report == null || own == null) {
      return null;
    }
    Rewind.Outcome outcome = report.rewound();
    Snapshot theirs = report.snapshot();
    return outcome != null
            && outcome.revision() == rewind.revision()
            && theirs != null
            && agree(theirs, own)
        ? outcome
        : null;
  }

  private static boolean agree(Snapshot a, Snapshot b) {
    return (a.log() != null && b.log() != null)
        ? (Objects.equals(a.log().end(), b.log().end()) && a.drained() == b.drained())
        : (a.executed().equals(b.executed()) && a.received().equals(b.received()));
  }

  /** For {@code status}: what the node was quarantined for is gone, and it awaits its judgement. */
  static boolean isCleared(World world, NodeName node) {
    Standing.Absence absence = world.record().standing(node).absence();
    Snapshot snapshot = world.snapshot(node);
    if (absence == null || absence.rewind() != null || snapshot == null) {
      return false;
    }
    Positions positions = world.reign().positions();
    return positions == null
        ? Lineage.divergence(world, node, snapshot) == null
        : (positions.cuts().containsKey(node) && !positions.unplaced().containsKey(node));
  }

  /** For {@code status}: what becomes of a quarantined node. */
  static String prospect(Standing standing, NodeName node) {
    Rewind rewind = standing.absence() == null ? null : standing.absence().rewind();
    String rebuild = "; restore it with 'baton node rebuild " + node + "'";
    if (rewind == null) {
      return rebuild;
    }
    return rewind.pending()
        ? " by its daemon, after saving salvage " + rewind.salvage()
        : "; not rewound because " + rewind.refusal() + rebuild;
  }
}
