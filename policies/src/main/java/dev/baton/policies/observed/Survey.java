package dev.baton.policies.observed;

import dev.baton.policies.recorded.ScheduledEvent;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The slower readings of a server, which no pause waits for.
 *
 * @param logins the replica logins that it admits
 * @param readers the login of each session that reads its binary log or belongs to a replica
 * @param ackingReaders how many of those acknowledge
 * @param obstacles sessions that would hold up read-only mode
 * @param preparedXa the ids of prepared XA transactions
 * @param beats the number of heartbeat transactions in each recent term
 */
public record Survey(
    Set<String> logins,
    List<String> readers,
    int ackingReaders,
    List<ScheduledEvent> enabledEvents,
    List<String> obstacles,
    List<String> preparedXa,
    Map<Long, Long> beats) {
  /** How many of the latest terms {@code beats} covers. */
  public static final int TERMS = 16;
}
