package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one decision may depend on.
 *
 * @param requests operators' requests by ticket
 * @param self the leader's own node
 * @param contenders the nodes that stand for election, the leader included
 * @param leadingSince when this leadership began
 * @param now epoch milliseconds on a clock that never steps within one leadership
 */
public record World(
    ClusterRecord record,
    Map<NodeName, Member> members,
    Settings settings,
    @Nullable Pause pause,
    Map<NodeName, Heard> reports,
    NavigableMap<Long, Request> requests,
    Observations observations,
    NodeName self,
    Set<NodeName> contenders,
    long leadingSince,
    long now) {

  public World {
    members = Sorted.copy(members);
    reports = Sorted.copy(reports);
  }

  public NodeName primary() {
    return record.primary();
  }

  public Reign reign() {
    return record.reign();
  }

  public Quorum quorum() {
    return record.quorum();
  }

  public boolean paused() {
    return pause != null && pause.holdsAt(now);
  }

  public Member member(NodeName node) {
    return Objects.requireNonNull(members.get(node));
  }

  /** Every member but the primary. */
  public List<NodeName> replicas() {
    List<NodeName> replicas = new ArrayList<>(members.keySet());
    replicas.remove(primary());
    return replicas;
  }

  public Observation observation(NodeName node) {
    return observations.of(node);
  }

  public @Nullable Snapshot snapshot(NodeName node) {
    return observation(node).snapshot();
  }

  /** This leadership has neither an answer from it nor a failure yet. */
  boolean isUnread(NodeName node) {
    return snapshot(node) == null && !observation(node).unreachable();
  }

  /** A snapshot that no order of this leadership is outdating. */
  public @Nullable Snapshot settled(NodeName node) {
    return observation(node).settledSince(0);
  }

  /** The primary's last snapshot, if it is still the run that was opened. */
  public @Nullable Snapshot reigning() {
    Snapshot snapshot = snapshot(primary());
    return snapshot != null && snapshot.incarnation().equals(reign().incarnation())
        ? snapshot
        : null;
  }

  /** The report of a live agent. */
  public @Nullable Report report(NodeName node) {
    Heard heard = reports.get(node);
    return heard != null && heard.isFresh(now) ? heard.report() : null;
  }

  /** How the primary of this term looks to a node's agent; null with no live agent there. */
  public @Nullable Sight sight(NodeName node) {
    // A host that was lost with the primary must not go on vouching for it.
    Heard heard = reports.get(node);
    if (heard == null || !heard.isPunctual(now)) {
      return null;
    }
    Report report = heard.report();
    return report.seen().term() == reign().term() ? report.sight() : Sight.UNSURE;
  }

  /** The member that a server's channel points at. */
  public @Nullable NodeName sourceOf(Snapshot snapshot) {
    Channel channel = snapshot.channel();
    for (Member member : members.values()) {
      if (channel != null && channel.pointsAt(member)) {
        return member.name();
      }
    }
    return null;
  }

  public boolean keepsWritingAlone() {
    return settings.keepsWritingAlone(members.size());
  }

  /** Time since a recorded moment, which an earlier leader's clock may have put in the future. */
  public long since(long at) {
    return Math.abs(now - at);
  }
}
