package dev.baton.policies.host;

import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** What the record lets an agent do to its own server beyond closing it. */
public final class Delegation {
  private Delegation() {}

  /**
   * {@code seen} is the latest record that this host has ever seen; an older one orders nothing.
   */
  public static @Nullable Rewind rewind(NodeName self, ClusterRecord record, RecordMark seen) {
    return seen.isAfter(record.mark()) || record.marks(self).onLeave()
        ? null
        : record.standing(self).pendingRewind();
  }
}
