package dev.baton.orchestrator;

import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A history entry in the shape that {@code history --json} promises.
 *
 * @param pauseMs from the start of the pause, or of the fencing, until a primary was open
 */
public record PastOperation(
    long id,
    String kind,
    String outcome,
    NodeName from,
    @Nullable NodeName to,
    long term,
    String cause,
    String summary,
    @Nullable String leftBehind,
    String startedAt,
    long durationMs,
    @Nullable Long pauseMs,
    List<Step> steps) {

  /** The start of a phase, counted from the start of the operation. */
  public record Step(String phase, long atMs, String note) {}

  public static PastOperation of(HistoryEntry entry) {
    Operation.Intent intent = entry.intent();
    Long closed = null;
    Long pause = null;
    List<Step> steps = new ArrayList<>();
    for (Operation.Step step : entry.steps()) {
      steps.add(new Step(Spelling.of(step.phase()), step.at() - entry.startedAt(), step.note()));
      if (closed == null
          && (step.phase() == Operation.Phase.PAUSE || step.phase() == Operation.Phase.FENCE)) {
        closed = step.at();
      } else if (closed != null && pause == null && step.phase() == Operation.Phase.SETTLE) {
        pause = step.at() - closed;
      }
    }
    return new PastOperation(
        intent.id(),
        Spelling.of(intent.request().kind()),
        Spelling.of(entry.outcome()),
        intent.from(),
        entry.to(),
        entry.term(),
        cause(intent),
        entry.summary(),
        entry.leftBehind(),
        Instant.ofEpochMilli(entry.startedAt()).toString(),
        entry.endedAt() - entry.startedAt(),
        pause,
        steps);
  }

  public static String cause(Operation.Intent intent) {
    Diagnosis diagnosis = intent.diagnosis();
    if (diagnosis != null) {
      return Spelling.of(diagnosis);
    }
    if (intent.ticket() != null) {
      return "operator";
    }
    return intent.request().repoint() != null ? "repoint.skip" : "self-fenced";
  }
}
