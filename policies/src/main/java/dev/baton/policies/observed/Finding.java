package dev.baton.policies.observed;

import dev.baton.policies.recorded.Positions;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a command learnt. It holds while the server's own log stays as it is. */
public sealed interface Finding {
  /**
   * The server's log, compared with a source's during one term.
   *
   * @param position in the source's log, just after the last transaction that both have
   * @param extra where the server's own log goes on with one server's transactions that the source
   *     lacks; null if it ends there
   * @param extraIsOwn the server wrote those itself
   * @param cut the same place as {@code position}, for any source
   */
  record Match(
      NodeName source,
      long term,
      BinlogPosition position,
      @Nullable BinlogPosition extra,
      boolean extraIsOwn,
      Positions.Cut cut)
      implements Finding {}

  /** No match could be proved. */
  record Mismatch(NodeName source, long term, String why) implements Finding {}

  /**
   * The range that one request would replay.
   *
   * @param start null if there is no such range, and {@code objections} says why
   * @param objections what in it could replay wrongly with no error
   */
  record Overlap(
      long id, @Nullable BinlogPosition start, BinlogPosition end, List<String> objections)
      implements Finding {}

  /** The transaction in the source's log on which the applier stops. */
  record Conflict(
      BinlogPosition at, BinlogPosition end, int error, String tables, boolean despiteSkip)
      implements Finding {}

  /** Every commit so far is on disk, and every later one will be. */
  record Synced() implements Finding {}
}
