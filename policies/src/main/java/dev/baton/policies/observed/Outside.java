package dev.baton.policies.observed;

import dev.baton.policies.recorded.Chore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one leadership knows of its chores, and of the trouble that it has yet to alert. */
public final class Outside {
  private final Set<Chore> running = new HashSet<>();
  private final Map<Chore, String> results = new HashMap<>();
  private Set<Chore.Kind> configured = Set.of();
  private @Nullable Trouble news;

  /** The cluster's trouble, empty for health, and since when it has differed from the alarm. */
  public record Trouble(String text, long since) {}

  /** Names what the leader's host file asks for. */
  public void configure(Set<Chore.Kind> kinds) {
    configured = Set.copyOf(kinds);
  }

  public Set<Chore.Kind> configured() {
    return configured;
  }

  public void started(Chore chore) {
    running.add(chore);
  }

  /** An empty failure is success. */
  public void ended(Chore chore, String failure) {
    running.remove(chore);
    results.put(chore, failure);
  }

  public Set<Chore> running() {
    return running;
  }

  /** Null until it has ended. */
  public @Nullable String failure(Chore chore) {
    return results.get(chore);
  }

  public void forgetAllBut(List<Chore> due) {
    results.keySet().retainAll(due);
  }

  /** Null says that the recorded alarm is still true. */
  public void noteTrouble(@Nullable String text, long now) {
    news = text == null ? null : new Trouble(text, news == null ? now : news.since());
  }

  public @Nullable Trouble news() {
    return news;
  }
}
