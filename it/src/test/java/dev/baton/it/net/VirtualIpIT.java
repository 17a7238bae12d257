package dev.baton.it.net;

import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class VirtualIpIT extends Scenarios {
  private String address;

  @Override
  Lab newLab() {
    Lab made = new Lab(3);
    address = made.addVirtualIp();
    return made;
  }

  @Override
  void checkOutcome() {
    awaitOnlyAt(baton.primary());
  }

  @Test
  void followsASwitchoverAndResetsItsConnections() {
    awaitOnlyAt(primary);
    try (Session reader = lab.connect(address + ":3306")) {
      CompletableFuture<?> waiting = CompletableFuture.runAsync(() -> reader.rows("DO SLEEP(50)"));
      baton.askForSwitchover(replicas.get(0));
      awaitOnlyAt(replicas.get(0));
      eventually(() -> assertThat(waiting).isCompletedExceptionally());
    }
  }

  @Test
  void outlivesItsDaemonAndIsGivenUpByAPrimaryThatIsCutOff() {
    awaitOnlyAt(primary);
    primary.stopDaemon();
    throughout(Duration.ofMillis(500), () -> assertThat(reached()).isEqualTo(id(primary)));
    primary.startDaemon();
    lab.recover();

    // The clients still reach it, so only its own agent can make it let go.
    lab.network.isolate(primary);
    awaitOnlyAt(awaitSuccessor());
    long taken = timesTaken(primary);
    lab.recover();
    assertThat(timesTaken(primary)).as("on its return to ZooKeeper").isEqualTo(taken);
  }

  private static long timesTaken(Host host) {
    return Unchecked.get(() -> Files.readAllLines(host.daemonLog())).stream()
        .filter(line -> line.contains("holding"))
        .count();
  }

  private void awaitOnlyAt(Host holder) {
    eventually(
        () -> {
          assertThat(lab.hosts().stream().filter(this::holds)).containsExactly(holder);
          assertThat(reached()).isEqualTo(id(holder));
        });
  }

  private boolean holds(Host host) {
    return Processes.run(host.site().command(List.of("ip", "address"))).out().contains(address);
  }

  private String reached() {
    try (Session session = lab.connect(address + ":3306")) {
      return session.column("SELECT @@server_id").get(0);
    }
  }

  private static String id(Host host) {
    return host.mysqld().value("SELECT @@server_id");
  }
}
