package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A real cluster's crashes while its ensemble also carries -Dbench.clusters simulated ones. */
@Tag("net")
@ExtendWith(NeedsNamespaces.class)
class CrowdBenchmark {
  private static final int RUNS = Integer.getInteger("bench.runs", 3);
  private static final long WINDOW_MILLIS = 10_000;

  /** Waking a thread costs Linux more, the more of them sleep in the same process. */
  private static final int CLUSTERS_IN_A_PROCESS = 100;

  @Test
  void measure() {
    try (Arena arena = new Arena(Arena.Plan.USUAL)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      for (String size : System.getProperty("bench.clusters", "0,50,200,500").split(",", -1)) {
        Map<Process, Path> crowd = gather(arena, Integer.parseInt(size));
        Duration before = arena.ensemble.processorTime();
        Lab.sleep(WINDOW_MILLIS);
        long busy = 100 * arena.ensemble.processorTime().minus(before).toMillis() / WINDOW_MILLIS;
        long rate = crowd.values().stream().mapToLong(CrowdBenchmark::latestRate).sum();
        List<Outage> outages = Stream.generate(() -> crash(arena, baton)).limit(RUNS).toList();
        System.out.printf(
            Locale.ROOT,
            "%s clusters: %d reports a second, %d errors; the ensemble takes %d%% of a core; crash: median %.0f ms of %s%n",
            size,
            rate,
            crowd.values().stream()
                .flatMap(CrowdBenchmark::lines)
                .filter(line -> !line.endsWith(Crowd.RATE) && !line.equals(Crowd.READY))
                .count(),
            busy,
            Outage.median(outages.stream().mapToDouble(Outage::millis)),
            outages.stream().map(outage -> Math.round(outage.millis())).toList());
        crowd.keySet().forEach(Processes::kill);
      }
    }
  }

  /** Gives each process with its log. */
  private static Map<Process, Path> gather(Arena arena, int clusters) {
    Map<Process, Path> crowd = new HashMap<>();
    Path start = arena.file("crowd-" + clusters + ".start");
    for (int first = 1; first <= clusters; first += CLUSTERS_IN_A_PROCESS) {
      String name = "crowd-" + clusters + "-" + first + ".log";
      int last = Math.min(clusters, first + CLUSTERS_IN_A_PROCESS - 1);
      crowd.put(arena.start(crowd(arena, first, last, start), name), arena.file(name));
      Waiting.until(
          "the crowd has gathered", () -> lines(arena.file(name)).anyMatch(Crowd.READY::equals));
    }
    Unchecked.run(() -> Files.createFile(start));
    // Time for their code to be compiled.
    Lab.sleep(2 * WINDOW_MILLIS);
    return crowd;
  }

  private static long latestRate(Path log) {
    return lines(log)
        .filter(line -> line.endsWith(Crowd.RATE))
        .mapToLong(line -> Long.parseLong(line.replace(Crowd.RATE, "")))
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  private static Stream<String> lines(Path log) {
    return Unchecked.get(() -> Files.readAllLines(log)).stream();
  }

  /** Real agents would be on other machines, so these give way to the cluster that is measured. */
  private static ProcessBuilder crowd(Arena arena, int first, int last, Path start) {
    return new ProcessBuilder(
        "chrt",
        "--idle",
        "0",
        System.getProperty("java.home") + "/bin/java",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Xss256k",
        "-Xmx2g",
        "-cp",
        System.getProperty("java.class.path"),
        Crowd.class.getName(),
        arena.hosts().get(0).configFile().toString(),
        "" + first,
        "" + last,
        start.toString());
  }

  private static Outage crash(Arena arena, BatonContender baton) {
    Host primary = baton.watcher().primary();
    arena.startLoad();
    Outage outage = Outage.of(arena, baton, Blow.CRASH);
    assertThat(List.of(outage.lost(), outage.overlapping())).containsOnly(0);
    primary.mysqld().start();
    baton.awaitRest();
    return outage;
  }
}
