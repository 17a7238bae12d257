package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A replica's way from a position that nobody has proved to a recorded end. Skipping is on only for
 * one recorded transaction at a time, and the applier stops by itself at the end.
 *
 * @param term it is void in any later one
 * @param end null until the replica stands still, unless the term fixes it
 * @param skipping the transaction that the last of the {@code steps} allows to be skipped
 */
public record Replay(
    Operation.Intent intent,
    long term,
    Stage stage,
    @Nullable BinlogPosition start,
    @Nullable BinlogPosition end,
    int skips,
    @Nullable BinlogPosition skipping,
    List<Operation.Step> steps) {
  /** The range is read before the replica is touched, and again once it stands still. */
  public enum Stage {
    INSPECT,
    STOP,
    AIM,
    RUN,
    ENDED
  }

  public Repoint repoint() {
    return Objects.requireNonNull(intent.request().repoint());
  }

  public Replay over(BinlogPosition from, BinlogPosition to, Operation.Step step) {
    return new Replay(intent, term, Stage.AIM, from, to, 0, null, List.of(step));
  }

  public Replay in(Stage next) {
    return new Replay(
        intent, term, next, start, end, skips, null, next == Stage.ENDED ? List.of() : steps);
  }

  public Replay skipping(BinlogPosition position, Operation.Step step) {
    return new Replay(
        intent,
        term,
        stage,
        start,
        end,
        skips + 1,
        position,
        Stream.concat(steps.stream(), Stream.of(step)).toList());
  }
}
