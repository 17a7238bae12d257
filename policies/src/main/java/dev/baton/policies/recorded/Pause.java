package dev.baton.policies.recorded;

import dev.baton.policies.value.Durations;
import org.jspecify.annotations.Nullable;

/**
 * The operator's order to keep hands off.
 *
 * @param until epoch milliseconds, or null until resumed
 */
public record Pause(String reason, @Nullable Long until) {
  public boolean holdsAt(long now) {
    return until == null || now < until;
  }

  public String describe(long now) {
    return "paused"
        + (until == null ? "" : " for another " + Durations.format(until - now))
        + (reason.isEmpty() ? "" : " (" + reason + ")");
  }
}
