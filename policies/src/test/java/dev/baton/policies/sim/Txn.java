package dev.baton.policies.sim;

import dev.baton.policies.value.GtidSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A transaction. A server that has lost its tail reuses GTIDs, so {@code id} tells them apart.
 *
 * @param origin the number of the server UUID in its GTID
 * @param term of a heartbeat, the row that it counts in; of a write, the term that took it
 */
record Txn(int id, int origin, int number, Kind kind, long term, long at) {
  static final int ORIGINS = 32;
  static final List<String> UUIDS =
      IntStream.range(0, ORIGINS)
          .mapToObj(n -> String.format("%08d-0000-0000-0000-000000000000", n))
          .toList();

  enum Kind {
    WRITE,
    HEARTBEAT,
    ENABLE_EVENTS,
    /** What a filter leaves of a write: its GTID. */
    EMPTY
  }

  /** Its GTID as one small number. */
  int slot() {
    return number * ORIGINS + origin;
  }

  GtidSet gtid() {
    return GtidSet.of(UUIDS.get(origin), number, number);
  }

  Txn emptied() {
    return new Txn(id, origin, number, Kind.EMPTY, term, at);
  }

  @Override
  public String toString() {
    return "write " + id + " (u" + origin + ":" + number + ", term " + term + ")";
  }
}
