package dev.baton.policies.value;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** An immutable set of positive 64-bit numbers. */
final class Intervals {
  static final Intervals EMPTY = new Intervals(new long[0]);

  /** Strictly rising; each pair is a start and an exclusive end. */
  private final long[] edges;

  private Intervals(long[] edges) {
    this.edges = edges;
  }

  /** The ways to combine two sets, as a truth table. */
  enum Combination {
    UNION,
    INTERSECTION,
    DIFFERENCE;

    boolean keeps(boolean left, boolean right) {
      return switch (this) {
        case UNION -> left || right;
        case INTERSECTION -> left && right;
        case DIFFERENCE -> left && !right;
      };
    }
  }

  /** From inclusive {first, last} pairs, in any order and overlapping or not. */
  static Intervals of(List<long[]> ranges) {
    long[][] sorted = ranges.toArray(new long[0][]);
    Arrays.sort(sorted, (a, b) -> Long.compare(a[0], b[0]));
    long[] edges = new long[2 * sorted.length];
    int size = 0;
    for (long[] range : sorted) {
      if (size > 0 && range[0] <= edges[size - 1]) {
        edges[size - 1] = Math.max(edges[size - 1], range[1] + 1);
      } else {
        edges[size++] = range[0];
        edges[size++] = range[1] + 1;
      }
    }
    return new Intervals(Arrays.copyOf(edges, size));
  }

  Intervals combine(Intervals other, Combination how) {
    long[] result = new long[edges.length + other.edges.length];
    int size = 0;
    int i = 0;
    int j = 0;
    // An odd index means that the sweep stands inside an interval of that array.
    while (i < edges.length || j < other.edges.length) {
      boolean left = j == other.edges.length || (i < edges.length && edges[i] <= other.edges[j]);
      long edge = left ? edges[i++] : other.edges[j];
      if (j < other.edges.length && other.edges[j] == edge) {
        j++;
      }
      if (how.keeps(i % 2 == 1, j % 2 == 1) != (size % 2 == 1)) {
        result[size++] = edge;
      }
    }
    return size == 0 ? EMPTY : new Intervals(Arrays.copyOf(result, size));
  }

  boolean isEmpty() {
    return edges.length == 0;
  }

  long count() {
    long count = 0;
    for (int i = 0; i < edges.length; i += 2) {
      count += edges[i + 1] - edges[i];
    }
    return count;
  }

  long highest() {
    return isEmpty() ? 0 : edges[edges.length - 1] - 1;
  }

  LongStream stream() {
    return IntStream.range(0, edges.length / 2)
        .boxed()
        .flatMapToLong(i -> LongStream.range(edges[2 * i], edges[2 * i + 1]));
  }

  void appendTo(StringBuilder text) {
    for (int i = 0; i < edges.length; i += 2) {
      text.append(':').append(edges[i]);
      if (edges[i + 1] - 1 > edges[i]) {
        text.append('-').append(edges[i + 1] - 1);
      }
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Intervals that && Arrays.equals(edges, that.edges);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(edges);
  }
}
