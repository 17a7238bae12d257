package dev.baton.policies.leader;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Recognises a record that ZooKeeper has brought back from the past. */
public final class Staleness {
  private Staleness() {}

  /** Why nothing may be done on this record, or null if it is current. */
  public static @Nullable String of(World world) {
    for (NodeName node : world.members().keySet()) {
      Snapshot snapshot = world.snapshot(node);
      if (snapshot != null && snapshot.term() > world.reign().term()) {
        return refusal(node + " has seen term " + snapshot.term());
      }
    }
    for (Map.Entry<NodeName, Heard> heard : world.reports().entrySet()) {
      if (heard.getValue().report().seen().isAfter(world.record().mark())) {
        return refusal(heard.getKey() + " has seen a later record");
      }
    }
    return world.members().containsKey(world.primary())
        ? null
        : refusal("its primary is not a member");
  }

  private static String refusal(String evidence) {
    return "the record in ZooKeeper is out of date ("
        + evidence
        + "); run 'baton init' on the primary to adopt the cluster again";
  }
}
