package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Incarnation;
import org.jspecify.annotations.Nullable;

/**
 * How a mysqld ended, as its own host saw it.
 *
 * @param logEnd after a shutdown, where its last transaction ends, if the log could be read
 */
public record Ending(Incarnation of, Kind kind, @Nullable BinlogPosition logEnd) {

  /** A shutdown says OK to commits that no replica has; a crash never does. */
  public enum Kind {
    CRASHED,
    STOPPING,
    SHUT_DOWN
  }
}
