package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * Something owed to the world outside MySQL. It is recorded before it starts and after it ends, so
 * it happens at least once, whoever leads.
 *
 * @param id the revision that recorded it
 * @param at when it was recorded, or when it ended
 * @param intent the operation that it belongs to; null in an alert on the cluster's health
 * @param to the primary that it is about: the new one, or the one that a switchover aims at
 * @param event in an alert, what happened
 * @param text an alert's message, or why a chore that has ended failed
 */
public record Chore(
    long id,
    Kind kind,
    long at,
    Operation.@Nullable Intent intent,
    long term,
    NodeName to,
    String event,
    String text) {

  /** A hook's key is its name. The kinds of one term run in this order. */
  public enum Kind {
    FENCE,
    BEFORE_PROMOTION,
    ROUTE,
    AFTER_PROMOTION,
    AFTER_ABORT,
    ALERT
  }

  public Chore ended(long now, String failure) {
    return new Chore(id, kind, now, intent, term, to, event, failure);
  }

  public boolean isOf(Operation.@Nullable Intent other) {
    return intent != null && other != null && intent.id() == other.id();
  }
}
