package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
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

  @Test
  void measure() {
    try (Arena arena = new Arena(Arena.Plan.USUAL)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      for (String size : System.getProperty("bench.clusters", "0,50,200,500").split(",", -1)) {
        Path log = arena.file("crowd-" + size + ".log");
        Process crowd = arena.start(crowd(arena, size), log.getFileName().toString());
        Waiting.until(
            "the crowd has gathered",
            () -> Unchecked.get(() -> Files.readString(log)).contains(Crowd.READY));
        Duration before = arena.ensemble.processorTime();
        Lab.sleep(WINDOW_MILLIS);
        long busy = 100 * arena.ensemble.processorTime().minus(before).toMillis() / WINDOW_MILLIS;
        List<Outage> outages = Stream.generate(() -> crash(arena, baton)).limit(RUNS).toList();
        List<String> said = Unchecked.get(() -> Files.readAllLines(log));
        System.out.printf(
            Locale.ROOT,
            "%s clusters: %s, %d errors; the ensemble takes %d%% of a core; crash: median %.0f ms of %s%n",
            size,
            said.stream().filter(line -> line.endsWith("a second")).findFirst().orElseThrow(),
            said.stream()
                .filter(line -> !line.endsWith("a second") && !line.equals(Crowd.READY))
                .count(),
            busy,
            Outage.median(outages.stream().mapToDouble(Outage::millis)),
            outages.stream().map(outage -> Math.round(outage.millis())).toList());
        Processes.kill(crowd);
      }
    }
  }

  /** Real agents would be on other machines, so these give way to the cluster that is measured. */
  private static ProcessBuilder crowd(Arena arena, String size) {
    return new ProcessBuilder(
        "nice",
        System.getProperty("java.home") + "/bin/java",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Xss256k",
        "-Xmx2g",
        "-cp",
        System.getProperty("java.class.path"),
        Crowd.class.getName(),
        arena.hosts().get(0).configFile().toString(),
        "1",
        size);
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
