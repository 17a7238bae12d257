package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that a server holds beyond the cluster's history, in one of two forms.
 *
 * @param executed all that it had executed when it was judged
 * @param extra those to give up, whether executed or only in its relay log
 * @param from without GTIDs: all from this position of its own log on. The sets then mean nothing
 *     to the server.
 * @param relayedFrom without GTIDs: also what its relay log has beyond this position of its source
 */
public record Tail(
    GtidSet executed,
    GtidSet extra,
    @Nullable BinlogPosition from,
    @Nullable BinlogPosition relayedFrom) {
  public static Tail of(GtidSet executed, GtidSet extra) {
    return new Tail(executed, extra, null, null);
  }

  public static Tail from(BinlogPosition position) {
    return from(position, null);
  }

  public static Tail from(BinlogPosition position, @Nullable BinlogPosition relayedFrom) {
    return new Tail(GtidSet.EMPTY, GtidSet.EMPTY, position, relayedFrom);
  }

  public static Tail relayed(BinlogPosition from) {
    return new Tail(GtidSet.EMPTY, GtidSet.EMPTY, null, from);
  }

  /** What it has executed once it is rewound. */
  public GtidSet kept() {
    return executed.minus(extra);
  }
}
