package dev.baton.policies.recorded;

import org.jspecify.annotations.Nullable;

/**
 * What an operator asks for one node.
 *
 * @param asOf the revision of the record that the asker began from
 * @param finding what a comparison found; else empty
 */
public record NodeChange(Action action, long asOf, String finding) {
  /** The first three begin a leave, which {@code RETURN} ends. The rest report a result. */
  public enum Action {
    MAINTAIN,
    REBUILD,
    REMOVE,
    RETURN,
    REBUILT,
    MATCHES,
    DIFFERS;

    /** The leave that it begins, if any. */
    public Marks.@Nullable Purpose purpose() {
      return switch (this) {
        case MAINTAIN -> Marks.Purpose.MAINTENANCE;
        case REBUILD -> Marks.Purpose.REBUILD;
        case REMOVE -> Marks.Purpose.REMOVAL;
        default -> null;
      };
    }
  }
}
