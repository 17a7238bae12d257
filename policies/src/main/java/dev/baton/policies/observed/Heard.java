package dev.baton.policies.observed;

/** A report and when it arrived, by the listener's clock. */
public record Heard(Report report, long at) {
  /** Agents report each second; a paused one must not pass for live until its session expires. */
  private static final long FRESH_MILLIS = 2_500;

  /** A live agent reports at least every 1.2 s. */
  private static final long PUNCTUAL_MILLIS = 1_500;

  public boolean isPunctual(long now) {
    return now - at <= PUNCTUAL_MILLIS;
  }

  public boolean isFresh(long now) {
    return now - at <= FRESH_MILLIS;
  }
}
