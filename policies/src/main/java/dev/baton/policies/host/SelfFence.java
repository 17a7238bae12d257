package dev.baton.policies.host;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.NodeName;

/** When an agent closes its own server. It never opens one, and never switches semi-sync off. */
public final class SelfFence {
  private SelfFence() {}

  /**
   * The record names another primary, or another run of this one.
   *
   * @param snapshot read before the record, since a new primary opens only after it is recorded
   * @param seen the latest record that this host has ever seen
   */
  public static boolean isUsurping(
      NodeName self, Snapshot snapshot, ClusterRecord record, RecordMark seen) {
    boolean stale = seen.isAfter(record.mark()) || snapshot.term() > record.reign().term();
    if (stale || !snapshot.open()) {
      return false;
    }
    if (record.primary().equals(self)) {
      return !snapshot.incarnation().equals(record.reign().incarnation());
    }
    return isSuperseded(self, record);
  }

  /** It was the primary, and a failover replaced it without fencing it. */
  public static boolean isSuperseded(NodeName self, ClusterRecord record) {
    Standing.Absence absence = record.standing(self).absence();
    return absence != null && absence.primary().equals(self);
  }

  /**
   * A primary with neither ZooKeeper nor its replicas may have been replaced. One that has lost
   * only ZooKeeper keeps serving.
   *
   * @param ackless how long commits have waited for acknowledgements with none completing
   * @param peerless how long no other member has answered
   */
  public static boolean isIsolated(
      ClusterRecord record, Settings settings, long storeless, long ackless, long peerless) {
    long limit = settings.millis(Setting.ISOLATION);
    // With no ackers to miss, only a policy that accepts loss can replace it unfenced.
    boolean replaceable =
        record.quorum().asked() == 0 && settings.policy() == Policy.AVAILABILITY_FIRST;
    return storeless >= limit && (ackless >= limit || (replaceable && peerless >= limit));
  }
}
