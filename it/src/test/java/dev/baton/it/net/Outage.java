package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Acknowledgements;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Waiting;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/**
 * What the clients saw of one blow.
 *
 * @param millis the longest gap between two acknowledged writes
 * @param steps how many milliseconds of it each step took
 */
record Outage(double millis, int lost, int overlapping, Map<String, Double> steps) {
  /** A stall just after the new primary's first write counts too. */
  private static final long AFTERWARDS_MILLIS = 1_000;

  static Outage of(Arena arena, Contender contender, Blow blow) {
    Ledger ledger = arena.ledger();
    Host old = arena.sandbox.host(ledger.awaitWrite());
    // A collection in this JVM would pass for an outage.
    System.gc();
    // So would a commit that waits while the new servers' files are written back.
    Processes.run(new ProcessBuilder("sync"));
    // Anywhere in a tool's polling cycle.
    Lab.sleep(ThreadLocalRandom.current().nextLong(1_000, 2_000));
    long struck = System.nanoTime();
    blow.strike(arena, contender, old);
    Waiting.until(
        "another server takes writes",
        () -> ledger.writerSince(struck).filter(name -> !name.equals(old.name())).isPresent());
    Lab.sleep(AFTERWARDS_MILLIS);
    long ended = System.nanoTime();
    Host successor = arena.sandbox.host(ledger.awaitWrite());
    ledger.close();
    Acknowledgements told = ledger.acknowledgements();
    return new Outage(
        told.longestGap(struck, ended).toNanos() / 1e6,
        ledger.lostOn(successor).size(),
        told.overlapping().size(),
        split(contender.steps(), told, old, blow));
  }

  /** From the old primary's last write to its successor's first. */
  private static Map<String, Double> split(
      Map<String, Long> starts, Acknowledgements told, Host old, Blow blow) {
    double offset =
        ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) / 1e3 - System.nanoTime() / 1e6;
    Map<Boolean, LongSummaryStatistics> times =
        told.all().stream()
            .collect(
                Collectors.partitioningBy(
                    ack -> ack.server().equals(old.name()),
                    Collectors.summarizingLong(Acknowledgements.Ack::ackedAt)));
    Map<String, Double> steps = new LinkedHashMap<>();
    String step = blow == Blow.SWITCHOVER ? "pause" : "detect";
    double since = times.get(true).getMax() / 1e6 + offset;
    double end = times.get(false).getMin() / 1e6 + offset;
    for (Map.Entry<String, Long> next : starts.entrySet()) {
      double at = Math.min(end, Math.max(since, next.getValue()));
      steps.merge(step, at - since, Double::sum);
      step = next.getKey();
      since = at;
    }
    steps.merge(step, end - since, Double::sum);
    return starts.isEmpty() ? Map.of() : steps;
  }

  static double median(DoubleStream values) {
    double[] sorted = values.sorted().toArray();
    return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
  }
}
