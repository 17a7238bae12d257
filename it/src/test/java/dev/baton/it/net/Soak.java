package dev.baton.it.net;

import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.Spelling;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Rounds of overlapping random faults on one cluster, each followed by a recovery and an audit. The
 * seed fixes each round's faults and delays; how they interleave with Baton is up to the machine.
 *
 * <pre>
 * it/src/test/isolated/bin/java -Dsoak.faults=200 -Dsoak.seed=1 \
 *   -cp it/target/test-classes:orchestrator/target/baton.jar dev.baton.it.net.Soak
 * </pre>
 *
 * <p>{@code soak.nodes} and {@code soak.waitCount} shape the cluster.
 */
public final class Soak {
  /** Longer than a ZooKeeper session and a failover together. */
  private static final long OUTAGE_MILLIS = 4_500;

  private final int wanted = Integer.getInteger("soak.faults", 24);
  private final long seed = Long.getLong("soak.seed", 1);
  private final int nodes = Integer.getInteger("soak.nodes", 3);
  private final int waitCount = Integer.getInteger("soak.waitCount", 1);
  private final Map<String, Integer> faults = new TreeMap<>();
  private final Map<String, Integer> operations = new TreeMap<>();
  private final long began = System.nanoTime();
  private int struck;
  private int rounds;
  private int outages;

  public static void main(String[] arguments) {
    new Soak().run();
  }

  void run() {
    if (wanted < 1 || nodes < 3 || nodes > 9 || waitCount < 1 || waitCount >= nodes) {
      throw new IllegalArgumentException(
          "give soak.faults from 1, soak.nodes from 3 to 9, and soak.waitCount from 1 to one less than that");
    }
    System.out.printf(
        "Soak: %d faults, seed %d, %d nodes, wait count %d%n", wanted, seed, nodes, waitCount);
    try (Lab lab = new Lab(nodes)) {
      try {
        soak(lab);
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError(
            "seed %d failed after %d faults; the logs are in %s"
                .formatted(seed, struck, lab.keepLogs()),
            failure);
      }
    }
  }

  private void soak(Lab lab) {
    lab.start();
    lab.baton().set(Setting.COOLDOWN, "0s");
    lab.baton().set(Setting.COMMIT_STALL, "2s");
    lab.baton().set(Setting.WAIT_COUNT, "" + waitCount);
    lab.recover();
    Random seeds = new Random(seed);
    while (struck < wanted) {
      round(lab, new Random(seeds.nextLong()));
    }
    lab.checkAll();
    report(lab);
  }

  private void round(Lab lab, Random random) {
    rounds++;
    Fault first = Fault.draw(random, true);
    strike(lab, first, random);
    int more = random.nextInt(4);
    for (int i = 0; i < more; i++) {
      // A switchover or a crash is handled at once; silence takes about a second to count.
      Lab.sleep(random.nextBoolean() ? random.nextInt(200) : 700 + random.nextInt(700));
      strike(lab, Fault.draw(random, false), random);
    }
    // One round in four outlasts sessions, and the time after which an acker is shut out.
    Lab.sleep(random.nextInt(4) == 0 ? OUTAGE_MILLIS : 200 + random.nextInt(1_000));
    if (more == 0 && first.outcome() == Fault.Outcome.WRITES_RESUME && nodes > waitCount + 1) {
      lab.ledger().awaitWrite();
    } else if (!writesResume(lab, 1_500 + random.nextInt(2_500))) {
      outages++;
    }
    if (random.nextInt(3) == 0) {
      lab.mend();
      Lab.sleep(random.nextInt(500));
      strike(lab, Fault.draw(random, false), random);
      Lab.sleep(random.nextInt(1_500));
    }
    lab.recover();
    for (PastOperation operation : lab.baton().newOperations()) {
      print(lab, "  " + operation.kind() + " " + operation.outcome() + ": " + operation.summary());
      if (operation.leftBehind() != null) {
        throw new AssertionError(
            "nobody accepted a loss, yet Baton left behind " + operation.leftBehind());
      }
      operations.merge(operation.kind() + " " + operation.outcome(), 1, Integer::sum);
    }
  }

  private void strike(Lab lab, Fault fault, Random random) {
    Host primary = lab.baton().primary();
    Host replica = lab.baton().replicas().get(random.nextInt(nodes - 1));
    if (struck < wanted && fault.strike(lab, primary, replica)) {
      struck++;
      faults.merge(Spelling.of(fault), 1, Integer::sum);
      print(
          lab,
          "round %d, fault %d: %s (primary %s, replica %s)"
              .formatted(rounds, struck, Spelling.of(fault), primary, replica));
    }
  }

  private static boolean writesResume(Lab lab, long millis) {
    long since = System.nanoTime();
    long deadline = since + TimeUnit.MILLISECONDS.toNanos(millis);
    Waiting.until(
        "the round ends",
        () -> lab.ledger().writerSince(since).isPresent() || System.nanoTime() > deadline);
    return lab.ledger().writerSince(since).isPresent();
  }

  private void print(Lab lab, String event) {
    lab.note(event);
    System.out.printf("%5d s  %s%n", seconds(), event);
  }

  private long seconds() {
    return TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
  }

  private void report(Lab lab) {
    System.out.printf(
        "%nPassed: %d faults in %d rounds and %d s, seed %d%n", struck, rounds, seconds(), seed);
    faults.forEach((fault, count) -> count(count, fault));
    System.out.println("Baton and the operator:");
    count(lab.baton().term() - 1, "promotions");
    operations.forEach((operation, count) -> count(count, operation));
    count(outages, "rounds in which writes had not resumed when the mending began");
    count(lab.rebuilds(), "rebuilds");
    count(
        lab.ledger().acknowledgements().all().size(),
        "acknowledged writes: 0 lost, 0 from a second primary, and all checksums equal");
  }

  private static void count(long count, String what) {
    System.out.printf("%7d  %s%n", count, what);
  }
}
