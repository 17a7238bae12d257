package dev.baton.policies.recorded;

import dev.baton.policies.value.Incarnation;
import org.jspecify.annotations.Nullable;

/**
 * What has been decided about a node, as opposed to observed. It outlasts restarts and promotions.
 *
 * @param leave set while the node is out of service
 * @param unverified set while its rows may differ from the primary's
 * @param unsynced the run that may have commits which are not on its disk
 */
public record Marks(
    @Nullable Leave leave, @Nullable Unverified unverified, @Nullable Incarnation unsynced) {
  public static final Marks NONE = new Marks(null, null, null);

  /** Why a node is out of service. */
  public enum Purpose {
    MAINTENANCE,
    REBUILD,
    REMOVAL
  }

  /**
   * A time out of service.
   *
   * @param detached it has left the ackers, and Baton has nothing more to do there
   * @param from the run that the node had when the leave was asked for, if it was in reach
   */
  public record Leave(Purpose purpose, boolean detached, @Nullable Incarnation from) {}

  /**
   * A doubt about a node's rows.
   *
   * @param revision the record that raised it; only a comparison begun since then can lift it
   */
  public record Unverified(String reason, long revision) {}

  public boolean onLeave() {
    return leave != null;
  }

  public boolean isFor(Purpose purpose) {
    return leave != null && leave.purpose() == purpose;
  }

  public boolean detached() {
    return leave != null && leave.detached();
  }

  public boolean removed() {
    return detached() && isFor(Purpose.REMOVAL);
  }

  public Marks withLeave(@Nullable Leave next) {
    return new Marks(next, unverified, unsynced);
  }

  public Marks withUnverified(@Nullable Unverified next) {
    return new Marks(leave, next, unsynced);
  }

  public Marks withUnsynced(@Nullable Incarnation next) {
    return new Marks(leave, unverified, next);
  }
}
