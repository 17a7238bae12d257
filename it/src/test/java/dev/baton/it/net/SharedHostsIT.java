package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Waiting;
import java.util.List;
import java.util.function.BiConsumer;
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

  @Test
  void aDaemonLeavesItsHostsMemberWhenThatFreezes() {
    assertLeavesOwnMember((arena, host) -> arena.ensemble.signalOn(host.site(), "STOP"));
  }

  @Test
  void aDaemonLeavesItsHostsMemberWhenThatHasNoQuorum() {
    assertLeavesOwnMember((arena, host) -> arena.network.block(host, Ensemble.QUORUM_PORT));
  }

  private static void assertLeavesOwnMember(BiConsumer<Arena, Host> fault) {
    try (Arena arena = new Arena(Hardship.ZOOKEEPER_TOO.plan)) {
      BatonContender baton = new BatonContender();
      baton.start(arena);
      Host host = arena.hosts().get(1);

      fault.accept(arena, host);

      Waiting.until("it has left", () -> !membersUsedBy(host).contains(host.site().address()));
      long left = System.currentTimeMillis();
      Waiting.until("every daemon reports", () -> baton.watcher().allReportedSince(left));
      assertThat(membersUsedBy(host)).isNotEmpty();
      assertThat(baton.watcher().term()).isEqualTo(1);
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
