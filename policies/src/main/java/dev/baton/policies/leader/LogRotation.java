package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a candidate's current binary log short. By GTID, a source reads that file from its start
 * for each replica that attaches, and the first commit of a new primary waits until it has.
 */
final class LogRotation {
  /** Reading less than this takes no longer than a rotation does. */
  private static final long BEFORE_PROMOTION_BYTES = 2 << 20;

  /** By then its agent has reported the new file's size. */
  private static final long REST_MILLIS = 2_000;

  private LogRotation() {}

  /** Spares the whole file, for each replica that already has all that is in it. */
  static @Nullable Command beforePromotion(World world, NodeName node, Snapshot snapshot) {
    return beyond(BEFORE_PROMOTION_BYTES, world, node, snapshot);
  }

  /** Bounds the reading for a replica that is a transaction behind the candidate. */
  static @Nullable Command routinely(World world, NodeName node, Snapshot snapshot) {
    long limit = (long) world.settings().rotateMegabytes() << 20;
    return limit == 0 || world.now() - world.observation(node).changedAt() < REST_MILLIS
        ? null
        : beyond(limit, world, node, snapshot);
  }

  /** With the source side of semi-sync on, a rotation could wait for ever behind a commit. */
  private static @Nullable Command beyond(
      long bytes, World world, NodeName node, Snapshot snapshot) {
    Report report = world.report(node);
    return report != null
            && report.logBytes() > bytes
            && !report.diskFull()
            && !world.reign().byPosition()
            && !snapshot.semiSync().source()
        ? new Command.RotateLog(bytes)
        : null;
  }
}
