package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What Baton costs while nothing fails. */
@Tag("net")
@ExtendWith(NeedsNamespaces.class)
class CostBenchmark {
  private static final int TURNS = Integer.getInteger("bench.runs", 60);
  private static final int MINUTES = Integer.getInteger("bench.minutes", 60);

  @Test
  void throughputOnSharedCores() {
    throughput((arena, primary) -> {});
  }

  /** The appliers are stopped: on hosts of their own they would hold up no commit. */
  @Test
  void throughputOnTheOwnCoreOfThePrimary() {
    throughput(
        (arena, primary) -> {
          arena
              .except(primary)
              .forEach(replica -> replica.mysqld().execute("STOP REPLICA SQL_THREAD"));
          pin(1, ProcessHandle.current().pid());
          ProcessHandle.current().descendants().forEach(process -> pin(1, process.pid()));
          pin(0, primary.daemon().pid());
          Path pidFile =
              primary.mysqld().data().resolve(primary.mysqld().value("SELECT @@pid_file"));
          pin(0, Long.parseLong(Unchecked.get(() -> Files.readString(pidFile)).strip()));
        });
  }

  private static void pin(int core, long pid) {
    Processes.Result result =
        Processes.run(new ProcessBuilder("taskset", "-apc", "" + core, "" + pid));
    assertThat(result.status()).as("%s", result).isZero();
  }

  /**
   * The rate drifts by more than the cost, so short turns are compared within one run of sysbench.
   * Semi-sync stays as it is while the daemons are frozen, and their sessions outlast a turn.
   */
  private static void throughput(BiConsumer<Arena, Host> arrange) {
    try (Arena arena = new Arena(Arena.Plan.USUAL)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      Host primary = baton.watcher().primary();
      Oltp.prepare(arena, primary);
      arrange.accept(arena, primary);
      arena.start(Oltp.command(arena, primary, "--time=0", "run"), "sysbench.log");
      Session counter = arena.keep(primary.mysqld().session());
      Lab.sleep(30_000);
      double[] with = new double[TURNS];
      double[] without = new double[TURNS];
      for (int turn = 0; turn < TURNS; turn++) {
        with[turn] = commitRate(counter, 2_000);
        arena.hosts().forEach(host -> host.signalDaemon("STOP"));
        without[turn] = commitRate(counter, 800);
        arena.hosts().forEach(host -> host.signalDaemon("CONT"));
        Lab.sleep(500);
      }
      double bare = DoubleStream.of(without).average().orElseThrow();
      double cost = bare - DoubleStream.of(with).average().orElseThrow();
      double squares =
          IntStream.range(0, TURNS)
              .mapToDouble(i -> Math.pow(without[i] - with[i] - cost, 2))
              .sum();
      System.out.printf(
          Locale.ROOT,
          "%.0f transactions a second without Baton; with it %.1f%% fewer, standard error %.1f%n",
          bare,
          100 * cost / bare,
          100 * Math.sqrt(squares / TURNS / (TURNS - 1)) / bare);
    }
  }

  private static double commitRate(Session primary, long millis) {
    long before = commits(primary);
    long began = System.nanoTime();
    Lab.sleep(millis);
    return (commits(primary) - before) * 1e9 / (System.nanoTime() - began);
  }

  private static long commits(Session primary) {
    return Long.parseLong(primary.rows("SHOW GLOBAL STATUS LIKE 'Com_commit'").get(0).get("Value"));
  }

  @Test
  void footprint() {
    try (Arena arena = new Arena(Arena.Plan.USUAL)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      Watcher watcher = baton.watcher();
      idle("new", arena);
      arena.startLoad();
      long began = System.nanoTime();
      int switchovers = 0;
      for (int tenth = 1; tenth <= 10; tenth++) {
        while (Duration.ofNanos(System.nanoTime() - began).toSeconds() < 6L * MINUTES * tenth) {
          long term = watcher.term();
          watcher.askForSwitchover(watcher.replicas().get(switchovers++ % 2));
          Waiting.until(
              "a new term", () -> watcher.term() > term && watcher.record().operation() == null);
          watcher.withdrawRequests();
          baton.awaitRest();
        }
        System.out.printf(
            "after %d s and %d switchovers: %s MiB%n",
            6 * MINUTES * tenth,
            switchovers,
            arena.hosts().stream().map(CostBenchmark::mebibytes).toList());
      }
      new Audit(arena.ledger()).checkAll(watcher.primary(), watcher.replicas());
      idle("afterwards", arena);
    }
  }

  private static void idle(String when, Arena arena) {
    Lab.sleep(20_000);
    List<Duration> before = arena.hosts().stream().map(CostBenchmark::processorTime).toList();
    Lab.sleep(30_000);
    for (int i = 0; i < before.size(); i++) {
      Host host = arena.hosts().get(i);
      System.out.printf(
          Locale.ROOT,
          "idle, %s, %s: %.1f%% of a core, %d MiB%n",
          when,
          host,
          processorTime(host).minus(before.get(i)).toMillis() / 300.0,
          mebibytes(host));
    }
  }

  private static Duration processorTime(Host host) {
    return host.daemon().info().totalCpuDuration().orElseThrow();
  }

  private static long mebibytes(Host host) {
    String status =
        Unchecked.get(() -> Files.readString(Path.of("/proc/" + host.daemon().pid() + "/status")));
    return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s+(\\d+).*", "$1")) >> 10;
  }
}
