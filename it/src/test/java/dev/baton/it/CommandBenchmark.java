package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Times the commands from cold, and again with ten times the tables, rows and history. */
class CommandBenchmark extends ThreeHosts {
  private static final List<String> COMMANDS =
      List.of(
          "status",
          "doctor",
          "history",
          "config get",
          "config set failover.cooldown 1m --yes",
          "pause --yes;resume --yes",
          "switchover --dry-run",
          "failover --dry-run",
          "salvage list",
          "binlog purge --dry-run",
          "init --admin-user root --yes",
          "node maintenance N on --yes;node maintenance N off --yes",
          "node verify N");

  @Test
  void measure() {
    Map<String, List<String>> seconds = new LinkedHashMap<>();
    Filler.create(primary);
    int have = 0;
    for (int size : List.of(50, 500)) {
      grow(have, size);
      have = size;
      for (String line : COMMANDS) {
        double[] runs =
            DoubleStream.generate(() -> time(() -> Stream.of(line.split(";")).forEach(this::run)))
                .limit(3)
                .sorted()
                .toArray();
        seconds.computeIfAbsent(line, key -> new ArrayList<>()).add(format(runs[1]));
      }
      seconds
          .computeIfAbsent("node rebuild N", key -> new ArrayList<>())
          .add(format(time(() -> Faults.rebuild(b))));
      cluster.awaitHealthy();
    }
    seconds.forEach(
        (line, each) -> System.out.println("| " + line + " | " + String.join(" | ", each) + " |"));
  }

  /** For each unit of size: a table, an operation in the history, and 2,000 rows. */
  private void grow(int from, int to) {
    primary
        .mysqld()
        .execute(
            IntStream.range(from, to)
                .mapToObj(n -> "CREATE TABLE shop.t" + n + " (id INT PRIMARY KEY)")
                .toArray(String[]::new));
    Filler.write(primary, 2 * (to - from), 1_000, 100);
    try (Zoo zoo = new Zoo(HostConfig.read(primary.configFile()))) {
      ClusterStore store = new ClusterStore(zoo);
      IntStream.range(from, to)
          .forEach(
              n -> store.submit(Request.of(Request.Kind.SWITCHOVER, 0, null, Settings.DEFAULTS)));
      eventually(() -> assertThat(store.historyIds()).hasSizeGreaterThanOrEqualTo(to));
    }
    cluster.awaitReplicated();
    cluster.awaitHealthy();
  }

  /** The doctor may well have findings here, and takes as long. */
  private void run(String line) {
    Processes.Result result = b.baton(line.replace(" N", " " + b).split(" "));
    assertThat(result.status())
        .as("%s", result)
        .isLessThanOrEqualTo(line.equals("doctor") ? Outcomes.FAILED : 0);
  }

  private static double time(Runnable work) {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e9;
  }

  private static String format(double seconds) {
    return String.format(Locale.ROOT, "%.2f", seconds);
  }
}
