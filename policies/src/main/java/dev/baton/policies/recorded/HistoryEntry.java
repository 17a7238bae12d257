package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An operation that has ended.
 *
 * @param term the term when it ended
 * @param leftBehind what it gave up, or null if it was lossless
 */
public record HistoryEntry(
    Operation.Intent intent,
    Outcome outcome,
    @Nullable NodeName to,
    long term,
    String summary,
    @Nullable String leftBehind,
    List<Operation.Step> steps,
    long endedAt) {

  /** {@code REFUSED} changed nothing; {@code ABORTED} went back to the old primary. */
  public enum Outcome {
    DONE,
    REFUSED,
    ABORTED,
    FAILED
  }

  public long startedAt() {
    return steps.isEmpty() ? endedAt : steps.get(0).at();
  }
}
