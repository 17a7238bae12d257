package dev.baton.policies.observed;

import dev.baton.policies.value.BinlogPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Places where a server's log once ended. A log can be read only forward from an event's start, so
 * these spare a search the rest of the file. They lie further apart with age, which keeps a search
 * in proportion to how far back it must go.
 */
public record Trail(List<Waypoint> waypoints) {
  public static final Trail EMPTY = new Trail(List.of());
  private static final long CLOSEST_MICROS = 200_000;

  /** {@code beatAt} is the time of the latest heartbeat that had committed there by then. */
  public record Waypoint(BinlogPosition position, long beatAt) {}

  public Trail passing(Snapshot snapshot) {
    LogState log = snapshot.log();
    BinlogPosition end = log == null ? null : log.end();
    if (end == null) {
      return this;
    }
    List<Waypoint> next = new ArrayList<>(waypoints);
    // Those of a log that has been reset, or of a clock that has been set back.
    next.removeIf(old -> !end.reaches(old.position()) || old.beatAt() > snapshot.beatAt());
    if (next.isEmpty()
        || snapshot.beatAt() - next.get(next.size() - 1).beatAt() >= CLOSEST_MICROS) {
      next.add(new Waypoint(end, snapshot.beatAt()));
    }
    for (int i = next.size() - 2; i > 0; i--) {
      long after = next.get(i + 1).beatAt();
      if (after - next.get(i - 1).beatAt() < snapshot.beatAt() - after) {
        next.remove(i);
      }
    }
    return new Trail(List.copyOf(next));
  }

  public Trail and(Trail other) {
    return new Trail(Stream.concat(waypoints.stream(), other.waypoints.stream()).toList());
  }

  /** Latest first. A heartbeat is logged before it commits, hence the margin. */
  public List<BinlogPosition> before(long beatAt) {
    return waypoints.stream()
        .filter(waypoint -> waypoint.beatAt() <= beatAt - CLOSEST_MICROS)
        .map(Waypoint::position)
        .distinct()
        .sorted((a, b) -> Long.signum(b.bytesSince(a)))
        .toList();
  }
}
