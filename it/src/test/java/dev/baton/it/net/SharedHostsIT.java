package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** ZooKeeper runs on the database hosts. */
@Tag("net")
@ExtendWith(NeedsNamespaces.class)
class SharedHostsIT {
  @Test
  void daemonsUseTheirOwnHostsMemberAndFailOverWhenItsLeaderIsLost() {
    try (Arena arena = new Arena(Hardship.ZOOKEEPER_TOO.plan)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      for (Host host : arena.hosts()) {
        assertThat(membersUsedBy(host)).containsExactly(host.site().address());
      }
      arena.startLoad();

      Outage outage = Outage.of(arena, baton, Blow.HOST_LOSS);

      assertThat(List.of(outage.lost(), outage.overlapping())).containsOnly(0);
    }
  }

  private static List<String> membersUsedBy(Host host) {
    List<String> sockets = List.of("ss", "-Htn", "state", "established", "dport", "=", ":2181");
    return Processes.run(host.site().command(sockets))
        .out()
        .lines()
        .map(line -> line.replaceFirst(".*?([\\d.]+)]?:2181\\s*$", "$1"))
        .toList();
  }
}
