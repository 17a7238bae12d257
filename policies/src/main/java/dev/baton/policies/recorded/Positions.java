package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the record keeps for a cluster without GTIDs.
 *
 * @param landmarks oldest first
 * @param seamless this term began exactly where the floor puts the end of the last
 * @param unplaced why each of these nodes could not be found in its source's log during this term
 * @param cuts for each rewound node, where its emptied log begins
 * @param replays each node's last replay; one that has ended is kept until the next term
 */
public record Positions(
    List<Landmark> landmarks,
    boolean seamless,
    Map<NodeName, String> unplaced,
    Map<NodeName, Cut> cuts,
    Map<NodeName, Replay> replays) {
  /** A replica that has missed more terms is placed by its own log alone. */
  private static final int TERMS_KEPT = 8;

  /**
   * A place in the history that any log can show: so many transactions after a heartbeat.
   *
   * @param sum of their commit times, which exposes a log that has them in another order
   */
  public record Cut(long mark, long after, long sum) {
    public Cut next(long commitMicros) {
      return new Cut(mark, after + 1, sum + commitMicros);
    }
  }

  public Positions {
    landmarks = List.copyOf(landmarks);
    unplaced = Sorted.copy(unplaced);
    cuts = Sorted.copy(cuts);
    replays = Sorted.copy(replays);
  }

  /** Replicas may be anywhere in an adopted primary's log, so all of it counts as this term's. */
  static Positions adopt(long term, NodeName primary, String uuid, BinlogPosition end) {
    return new Positions(
        List.of(new Landmark(term, true, primary, uuid, end.origin(), GtidSet.EMPTY)),
        false,
        Map.of(),
        Map.of(),
        Map.of());
  }

  /** Where each recent term began. */
  public List<Landmark> openings() {
    return landmarks.stream().filter(Landmark::opens).toList();
  }

  public Landmark opening() {
    return openings().get(openings().size() - 1);
  }

  public Positions succeededAt(Landmark opening, boolean exactly) {
    List<Landmark> kept = new ArrayList<>(openings());
    kept.removeIf(old -> old.term() <= opening.term() - TERMS_KEPT);
    kept.add(opening);
    Map<NodeName, Replay> running = new TreeMap<>(replays);
    running.values().removeIf(replay -> replay.stage() == Replay.Stage.ENDED);
    return new Positions(kept, exactly, Map.of(), cuts, running);
  }

  public Positions withDonor(Landmark end) {
    return new Positions(
        Stream.concat(landmarks.stream(), Stream.of(end)).toList(),
        seamless,
        unplaced,
        cuts,
        replays);
  }

  public Positions withUnplaced(NodeName node, @Nullable String why) {
    return new Positions(landmarks, seamless, Sorted.with(unplaced, node, why), cuts, replays);
  }

  public Positions withCut(NodeName node, Cut cut) {
    return new Positions(landmarks, seamless, unplaced, Sorted.with(cuts, node, cut), replays);
  }

  public Positions withReplay(NodeName node, Replay replay) {
    return new Positions(landmarks, seamless, unplaced, cuts, Sorted.with(replays, node, replay));
  }
}
