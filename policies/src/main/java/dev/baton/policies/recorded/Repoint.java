package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * How a replica is to be attached.
 *
 * @param start where to begin in the source's log; null to work it out
 * @param insist replay a range even if it could go wrong with no error
 */
public record Repoint(NodeName source, @Nullable BinlogPosition start, Skip skip, boolean insist) {
  /** What to do when a replayed transaction meets a duplicate key or a missing row. */
  public enum Skip {
    NONE,
    SKIP_TRANSACTION,
    SKIP_ERRORS
  }

  /** Baton finds the position, and proves it. */
  public boolean exact() {
    return start == null && skip == Skip.NONE;
  }
}
