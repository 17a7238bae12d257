package dev.baton.policies.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Runs seeds: {@code -Dsim.seeds=N} of them from {@code -Dsim.first=N}, or the one in {@code
 * -Dsim.seed=N} with its trace.
 */
public final class Simulation {
  private static final int DEFAULT_SEEDS = 5_000;
  private static final int FAILURES_SHOWN = 40;
  private static final Set<String> LIVENESS = Set.of("Recovery", "Progress", "No exception");

  private Simulation() {}

  public static void main(String[] args) {
    System.exit(runAsConfigured().isEmpty() ? 0 : 1);
  }

  /** Prints the totals, and returns the first failures. */
  static List<String> runAsConfigured() {
    Long only = Long.getLong("sim.seed");
    long first = only != null ? only : Long.getLong("sim.first", 1);
    long count = only != null ? 1 : Long.getLong("sim.seeds", DEFAULT_SEEDS);
    Consumer<String> trace = only == null ? null : line -> System.out.println(shorten(line));
    Totals totals = new Totals();
    List<String> failures = new ArrayList<>();
    long began = System.nanoTime();
    for (long seed = first; seed < first + count; seed++) {
      Violation violation = run(seed, totals, trace);
      if (violation != null && failures.size() < FAILURES_SHOWN) {
        failures.add("-Dsim.seed=" + seed + " " + shorten(violation.getMessage()));
        System.out.println(failures.get(failures.size() - 1));
      }
    }
    System.out.printf(
        Locale.ROOT, "%s; %.2f ms per seed%n", totals, (System.nanoTime() - began) / 1e6 / count);
    return failures;
  }

  /** The first seed that breaks a safety invariant, with its name. Being stuck does not count. */
  public static Map.Entry<Long, String> firstUnsafe(long seeds) {
    for (long seed = 1; seed <= seeds; seed++) {
      Violation violation = run(seed, new Totals(), null);
      if (violation != null && !LIVENESS.contains(violation.invariant)) {
        return Map.entry(seed, violation.invariant);
      }
    }
    return null;
  }

  /** What the seed broke, or null. */
  static Violation run(long seed, Totals totals, Consumer<String> trace) {
    totals.seeds++;
    try {
      new Chaos(seed, totals, trace).run();
      return null;
    } catch (Violation violation) {
      totals.failed++;
      return violation;
    } catch (RuntimeException thrown) {
      totals.failed++;
      return new Violation(
          "No exception",
          thrown + " at " + Arrays.stream(thrown.getStackTrace()).limit(3).toList());
    }
  }

  /** Writes each UUID as {@code u} and its number. */
  static String shorten(String text) {
    return text.replaceAll("0+(\\d+)-0000-0000-0000-0{12}", "u$1");
  }
}
