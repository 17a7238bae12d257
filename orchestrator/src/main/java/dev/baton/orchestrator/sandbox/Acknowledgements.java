package dev.baton.orchestrator.sandbox;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What clients were told, in the order they heard it. Times are {@link System#nanoTime}. */
public record Acknowledgements(List<Ack> all) {
  /**
   * A write that a server said OK to.
   *
   * @param streak shared by one writer's consecutive successes, with no refusal between them
   */
  public record Ack(long id, String server, long streak, long sentAt, long ackedAt) {}

  /** A time in which a server provably took writes. */
  private record Tenure(String server, long from, long to) {
    boolean excludes(Ack ack) {
      return !ack.server().equals(server) && from < ack.sentAt() && ack.ackedAt() < to;
    }
  }

  /** The longest time without an acknowledgement that reaches into this period. */
  public Duration longestGap(long from, long to) {
    long previous = all.isEmpty() ? from : Math.min(from, all.get(0).ackedAt());
    long longest = 0;
    for (Ack ack : all) {
      if (ack.ackedAt() > to) {
        break;
      }
      if (ack.ackedAt() > from) {
        longest = Math.max(longest, ack.ackedAt() - previous);
      }
      previous = ack.ackedAt();
    }
    return Duration.ofNanos(Math.max(longest, to - previous));
  }

  public List<Ack> missingFrom(Set<Long> ids) {
    return all.stream().filter(ack -> !ids.contains(ack.id())).toList();
  }

  /**
   * The writes that one server took, from start to end, while another was provably taking writes. A
   * tenure runs from the first OK of a streak to its last send: an OK that a client reads late, or
   * a write that was sent just before a promotion, proves nothing. A server that is promoted again
   * has refused writes meanwhile, so that starts another tenure.
   */
  public List<Ack> overlapping() {
    Map<Long, Tenure> tenures = new HashMap<>();
    for (Ack ack : all) {
      tenures.merge(
          ack.streak(),
          new Tenure(ack.server(), ack.ackedAt(), ack.sentAt()),
          (first, last) -> new Tenure(first.server(), first.from(), last.to()));
    }
    return all.stream()
        .filter(ack -> tenures.values().stream().anyMatch(tenure -> tenure.excludes(ack)))
        .toList();
  }
}
