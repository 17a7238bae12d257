package dev.baton.policies.host;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Vitals;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/** Whether a server should get traffic. Each objection is null when there is none. */
public final class Serving {
  private Serving() {}

  public static @Nullable String objectionToWrites(
      NodeName self, ClusterRecord record, Vitals server) {
    if (!record.primary().equals(self)) {
      return "is not the primary; " + record.primary() + " is";
    }
    if (!server.incarnation().equals(record.reign().incarnation())) {
      return "has restarted since it was opened";
    }
    Operation operation = record.operation();
    Operation.Phase phase = operation == null ? null : operation.phase();
    if (phase == Operation.Phase.FENCE || phase == Operation.Phase.PROMOTE) {
      return "is being replaced";
    }
    return server.offline() ? "is fenced" : server.writable() ? null : "is read-only";
  }

  public static @Nullable String objectionToReads(
      NodeName self, ClusterRecord record, Vitals server) {
    Standing standing = record.standing(self);
    if (record.primary().equals(self)) {
      return "is the primary";
    }
    if (record.marks(self).onLeave()) {
      return "is out of service";
    }
    if (standing.state() == Standing.State.QUARANTINED) {
      return "is quarantined";
    }
    if (standing.absence() != null) {
      return "has not rejoined since a failover";
    }
    if (server.offline() || server.writable()) {
      return server.offline() ? "is fenced" : "is not read-only";
    }
    // A promotion stops every replica's threads for a moment, and must not empty the read pool.
    boolean stoppedByBaton =
        record.operation() != null
            && server.incarnation().equals(standing.incarnation())
            && !standing.receiverHeld()
            && !standing.applierHeld();
    return server.replicating() || stoppedByBaton ? null : "is not replicating";
  }

  public static @Nullable String objectionToLag(@Nullable Long lagMillis, long limitMillis) {
    if (lagMillis == null) {
      return "has an unknown lag";
    }
    return lagMillis <= limitMillis ? null : "lags by " + Durations.format(lagMillis);
  }

  /** How long a record may be trusted: less than the silence after which a host is given up. */
  public static long trustMillis(Settings settings) {
    long silence =
        Math.min(settings.millis(Setting.HOST_SILENCE), settings.millis(Setting.MYSQLD_SILENCE));
    return Math.min(silence * 3 / 4, 3_000);
  }

  /**
   * Whether a replica can tell without ZooKeeper that it is still in service. A leave changes
   * nothing in MySQL, except that an acker stops acknowledging first.
   */
  public static boolean showsService(NodeName self, ClusterRecord record, Snapshot own) {
    return record.quorum().wants(self) && own.semiSync().mayAck();
  }

  /** A successor would be writable, and whoever followed it would have its term's heartbeats. */
  public static boolean knowsNoSuccessor(ClusterRecord record, Snapshot replica) {
    return !replica.writable() && replica.term() <= record.reign().term();
  }
}
