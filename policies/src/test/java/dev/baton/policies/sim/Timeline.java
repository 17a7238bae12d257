package dev.baton.policies.sim;

import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Simulated time and chance. Equal seeds give equal runs. */
final class Timeline {
  private static final long START = 1_000_000;

  private record Event(long at, long order, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
    }
  }

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private final SplittableRandom random;
  private final Consumer<String> trace;
  private long scheduled;
  long now = START;

  /** A null trace costs nothing. */
  Timeline(long seed, Consumer<String> trace) {
    this.random = new SplittableRandom(seed);
    this.trace = trace;
  }

  void after(long millis, Runnable action) {
    events.add(new Event(now + millis, scheduled++, action));
  }

  void step() {
    Event event = events.remove();
    now = event.at();
    event.action().run();
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int times) {
    return below(times) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  void say(Supplier<String> line) {
    if (trace != null) {
      trace.accept(String.format(Locale.ROOT, "%7.3f %s", (now - START) / 1e3, line.get()));
    }
  }
}
