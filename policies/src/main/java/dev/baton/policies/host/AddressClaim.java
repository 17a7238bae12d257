package dev.baton.policies.host;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** What a host does about the virtual IP. Safety never rests on it: only one server is writable. */
public enum AddressClaim {
  HOLD,
  GIVE_UP,
  LEAVE_AS_IT_IS;

  /**
   * What this host is to do with the address.
   *
   * @param own the last reading of this host's server; null if it does not answer
   * @param ended its mysqld is known to be gone or going
   * @param seen the latest record that this host has ever seen
   * @param informed ZooKeeper is in reach, so the record is current
   */
  public static AddressClaim of(
      NodeName self,
      @Nullable Snapshot own,
      boolean ended,
      ClusterRecord record,
      RecordMark seen,
      boolean informed,
      boolean paused) {
    if (seen.isAfter(record.mark()) || (paused && record.operation() == null)) {
      return LEAVE_AS_IT_IS;
    }
    if (!record.primary().equals(self)) {
      return GIVE_UP;
    }
    if (!informed) {
      // It may have a successor, so it can neither announce nor take the address back. One failed
      // reading is no reason to let go.
      return (own == null ? ended : !own.open()) ? GIVE_UP : LEAVE_AS_IT_IS;
    }
    // With mysqld dead the address stays until there is a successor. Clients are then refused at
    // once, where a connection attempt that nobody answers is repeated only after a second.
    return own != null && own.incarnation().equals(record.reign().incarnation())
        ? HOLD
        : LEAVE_AS_IT_IS;
  }
}
