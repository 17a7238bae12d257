package dev.baton.policies.command;

import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Snapshot;
import org.jspecify.annotations.Nullable;

/** How an order ended. */
public record Answer(
    @Nullable Snapshot snapshot, @Nullable String failure, @Nullable Finding finding) {
  public static Answer done(Snapshot after) {
    return new Answer(after, null, null);
  }

  /** The server refused a command, and the connection lives. */
  public static Answer refused(Snapshot after, String why) {
    return new Answer(after, why, null);
  }

  /** The connection failed or timed out. Any part of the order may have landed, or may yet. */
  public static Answer unknown(String why) {
    return new Answer(null, why, null);
  }
}
