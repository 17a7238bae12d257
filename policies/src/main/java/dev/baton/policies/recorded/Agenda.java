package dev.baton.policies.recorded;

import java.util.List;

/**
 * The record's chores. It stays empty in a cluster with no hook, proxy or webhook.
 *
 * @param due oldest first
 * @param ended those of the operation under way, for its history entry
 * @param alarm the gist of the trouble that was last alerted; empty for health
 */
public record Agenda(List<Chore> due, List<Chore> ended, String alarm) {
  public static final Agenda EMPTY = new Agenda(List.of(), List.of(), "");

  public Agenda {
    due = List.copyOf(due);
    ended = List.copyOf(ended);
  }
}
