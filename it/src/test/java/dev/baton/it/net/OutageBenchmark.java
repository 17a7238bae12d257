package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The write outage of Baton and of its peers, on new servers and daemons for each run.
 *
 * <p>-Dbench.runs sets how many runs, and -Dbench.peerRuns fewer for the peers. -Dbench.hardships,
 * -Dbench.blows and -Dbench.contenders each take a pattern of the names to keep.
 */
@Tag("net")
@ExtendWith(NeedsNamespaces.class)
class OutageBenchmark {
  private static final int RUNS = Integer.getInteger("bench.runs", 3);
  private static final int PEER_RUNS = Integer.getInteger("bench.peerRuns", RUNS);
  private static final String BATON = "Baton";
  private static final String BARE = "bare SQL";

  private final OutageReport report = new OutageReport();

  @Test
  void measure() {
    for (Hardship hardship : Hardship.values()) {
      for (int run = 0; run < RUNS && isWanted("hardships", hardship); run++) {
        boolean peersToo = run < PEER_RUNS;
        for (Blow blow : hardship.blows) {
          contenders(hardship, blow)
              .forEach(
                  (name, maker) -> {
                    if (isWanted("blows", blow)
                        && isWanted("contenders", name)
                        && (peersToo || name.equals(BATON) || name.equals(BARE))) {
                      report.add(hardship, blow, name, play(hardship, blow, maker.get()));
                    }
                  });
        }
      }
    }
    System.out.println(report.tables(BATON));
    Unchecked.run(
        () ->
            Files.writeString(
                Path.of("target/outage.svg"),
                OutageChart.svg(report.medians(Hardship.NONE), BATON)));
  }

  private static boolean isWanted(String property, Object name) {
    return name.toString().matches("(?i)" + System.getProperty("bench." + property, ".*"));
  }

  private static Map<String, Supplier<Contender>> contenders(Hardship hardship, Blow blow) {
    Map<String, Supplier<Contender>> contenders = new LinkedHashMap<>();
    contenders.put(BATON, BatonContender::new);
    if (Set.of(Hardship.NONE, Hardship.BACKLOG).contains(hardship)
        && Set.of(Blow.SWITCHOVER, Blow.CRASH).contains(blow)) {
      contenders.put(BARE, BareSql::new);
    }
    if (hardship == Hardship.NONE) {
      contenders.put("Group Replication", GroupReplication::new);
      if (Orchestrator.canRun()) {
        contenders.put("orchestrator", Orchestrator::new);
      }
      if (Mha.canRun()) {
        contenders.put("MHA", Mha::new);
      }
    }
    return contenders;
  }

  private static Outage play(Hardship hardship, Blow blow, Contender contender) {
    try (Arena arena = new Arena(hardship.plan)) {
      try {
        hardship.beforeStart(arena);
        contender.start(arena);
        hardship.afterStart(arena, contender);
        arena.startLoad();
        hardship.beforeBlow(arena, arena.hosts().get(0));
        Outage outage = Outage.of(arena, contender, blow);
        if (contender instanceof BatonContender) {
          assertThat(List.of(outage.lost(), outage.overlapping()))
              .as("lost, and from a second primary")
              .containsOnly(0);
        }
        if (Boolean.getBoolean("bench.keep")) {
          System.out.println("The logs are in " + arena.sandbox.keepLogs());
        }
        return outage;
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError(
            "The logs are in " + arena.sandbox.keepLogs() + ": " + failure, failure);
      }
    }
  }
}
