package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;

/**
 * A place in one server's binary log, and the history that lies before it.
 *
 * @param opens the server began this term there as its primary; otherwise it stood there as a donor
 */
public record Landmark(
    long term, boolean opens, NodeName node, String uuid, BinlogPosition position, GtidSet holds) {
  /** The history up to a later position in the log of a term's primary, one number to a byte. */
  public GtidSet through(BinlogPosition later) {
    long bytes = later.bytesSince(position);
    return bytes <= 0 ? holds : holds.union(GtidSet.of(uuid, 1, holds.highest(uuid) + bytes));
  }

  /** The reverse: where the primary's log reaches a number. */
  public BinlogPosition positionOf(long number) {
    return position.plus(Math.max(0, number - holds.highest(uuid)));
  }
}
