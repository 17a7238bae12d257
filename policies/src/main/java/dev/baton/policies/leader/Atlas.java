package dev.baton.policies.leader;

import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Landmark;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Lets a cluster without GTIDs go through the same decisions. Each byte that a primary logs in its
 * term gets a number under its UUID, as a transaction would, and a position becomes the set of all
 * numbers before it. Having a set means having every complete transaction that ends within it.
 *
 * <p>For the primary and those that follow it directly the sets are exact, and the promise rests on
 * those alone. For any other server they are lower bounds, and {@link Relocation} proves its place
 * from the logs themselves before it is moved.
 */
public final class Atlas {
  private final ClusterRecord record;
  private final List<Landmark> landmarks;

  /** A node that missed a failover cannot be in a later term, whatever its position suggests. */
  private Atlas(ClusterRecord record, Positions positions, NodeName node) {
    Standing.Absence absence = record.standing(node).absence();
    this.record = record;
    this.landmarks =
        positions.landmarks().stream()
            .filter(mark -> absence == null || mark.term() <= absence.term())
            .toList();
  }

  /** An answer as the decisions need it. A server in the other mode counts as out of reach. */
  public static Answer chart(
      ClusterRecord record, Map<NodeName, Member> members, NodeName node, Answer answer) {
    Snapshot snapshot = answer.snapshot();
    Positions positions = record.reign().positions();
    if (snapshot == null || (positions == null && snapshot.log() == null)) {
      return answer;
    }
    if (positions == null || snapshot.log() == null) {
      return Answer.unknown(
          "its gtid_mode is "
              + (positions == null
                  ? "not ON, and the cluster replicates by GTID"
                  : "ON, and the cluster replicates by position")
              + "; once every server has the same mode, run 'baton init' on the primary");
    }
    return new Answer(
        new Atlas(record, positions, node).chart(members, node, snapshot),
        answer.failure(),
        answer.finding());
  }

  private Snapshot chart(Map<NodeName, Member> members, NodeName node, Snapshot snapshot) {
    LogState log = Objects.requireNonNull(snapshot.log());
    GtidSet executed = GtidSet.EMPTY;
    for (Landmark mark : landmarks) {
      // It has a heartbeat of that term or a later one.
      if (mark.opens() && mark.term() <= snapshot.term()) {
        executed = mark.holds().intersect(record.reign().floor());
      }
    }
    if (log.end() != null) {
      executed = executed.union(place(node, snapshot.uuid(), log.end()));
    }
    GtidSet received = GtidSet.EMPTY;
    Channel channel = snapshot.channel();
    for (Member source : members.values()) {
      if (channel != null && channel.pointsAt(source) && !node.equals(record.primary())) {
        executed = executed.union(place(source.name(), log.sourceUuid(), channel.applied()));
        received = place(source.name(), log.sourceUuid(), channel.read());
      }
    }
    return snapshot.holding(executed, received);
  }

  /** What a server's log is known to hold up to a position. */
  private GtidSet place(NodeName server, String uuid, BinlogPosition position) {
    for (int i = landmarks.size() - 1; i >= 0; i--) {
      Landmark mark = landmarks.get(i);
      if (!position.file().isEmpty()
          && mark.node().equals(server)
          && (uuid.isEmpty() || uuid.equals(mark.uuid()))
          && position.reaches(mark.position())) {
        if (mark.opens() && mark.term() == record.reign().term()) {
          return mark.through(position);
        }
        // After its term, a log goes on with other servers' transactions or with stranded ones.
        GtidSet held =
            mark.opens() ? mark.through(position).intersect(closing(mark)) : mark.holds();
        return held.intersect(record.reign().floor());
      }
    }
    return GtidSet.EMPTY;
  }

  private GtidSet closing(Landmark opening) {
    return Objects.requireNonNull(record.reign().positions()).openings().stream()
        .filter(next -> next.term() > opening.term())
        .findFirst()
        .orElseThrow()
        .holds();
  }

  /** Waits until a replica has applied these, or at least all that it has received. */
  static Command.Drain drain(World world, Snapshot replica, GtidSet goal, long millis) {
    Positions positions = world.reign().positions();
    Channel channel = replica.channel();
    if (positions == null) {
      return new Command.Drain(goal, millis);
    }
    BinlogPosition position = channel == null ? new BinlogPosition("", 0) : channel.read();
    NodeName source = world.sourceOf(replica);
    for (Landmark mark : positions.landmarks()) {
      if (mark.node().equals(source)
          && mark.term() == world.reign().term()
          && replica.receiver() != Channel.Receiver.STOPPED) {
        position = mark.opens() ? mark.positionOf(goal.highest(mark.uuid())) : mark.position();
      }
    }
    return new Command.Drain(goal, millis, position);
  }

  /** For an operator: transactions by their GTIDs, or as ranges of the primaries' logs. */
  static String describe(World world, GtidSet set) {
    Positions positions = world.reign().positions();
    if (positions == null) {
      return Lineage.describe(set);
    }
    List<String> ranges = new ArrayList<>();
    List<Landmark> openings = new ArrayList<>(positions.openings());
    Collections.reverse(openings);
    GtidSet rest = set;
    for (Landmark mark : openings) {
      GtidSet part = rest.only(mark.uuid()).minus(mark.holds());
      if (!part.isEmpty()) {
        long last = part.highest(mark.uuid());
        ranges.add(
            0,
            "the log of "
                + mark.node()
                + " from "
                + mark.positionOf(last - part.count())
                + " to "
                + mark.positionOf(last));
        rest = rest.minus(part);
      }
    }
    return ranges.isEmpty() ? "the end of an earlier term" : Spelling.list(ranges);
  }

  /** Likewise for a floor. */
  static String describeFloor(World world, GtidSet floor) {
    Positions positions = world.reign().positions();
    return positions == null
        ? floor.toString()
        : positions.opening().positionOf(floor.highest(world.reign().uuid()))
            + " of "
            + world.primary();
  }
}
