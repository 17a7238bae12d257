package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Relay logs that end before a transaction's first row. A parallel applier that is told to stop
 * there waits 60 s for the rest, which is longer than the wait for a successor.
 */
class HalfReceivedIT {
  private static void crashAfterBegin(Cluster cluster) {
    Host old = cluster.primary();
    List<Host> replicas = cluster.except(old);
    cluster.pause();
    limitEvents(replicas, 65_536);
    Faults.stopReceivers(replicas);
    Faults.startReceivers(replicas);
    CompletableFuture<Void> large =
        Faults.inBackground(
            old, "INSERT INTO shop.notes (body) VALUES ('" + "x".repeat(1_000_000) + "')");
    for (Host replica : replicas) {
      eventually(
          () -> assertThat(Servers.channel(replica).get("Last_IO_Error")).contains("packet"));
    }
    old.mysqld().kill();
    limitEvents(replicas, 1 << 30);
    Faults.startReceivers(replicas);
    cluster.resume();

    Host next = cluster.successorOf(old);
    Servers.awaitFollowing(cluster.except(old, next).get(0), next);
    assertThat(large).isCompletedExceptionally();
    assertThat(next.mysqld().column("SELECT id FROM shop.notes")).isEmpty();
  }

  private static void limitEvents(List<Host> replicas, int bytes) {
    replicas.forEach(
        host -> host.mysqld().execute("SET GLOBAL replica_max_allowed_packet = " + bytes));
  }

  @Nested
  class ByGtid {
    @RegisterExtension static final Cluster cluster = Cluster.of(3);

    @Test
    void failsOver() {
      crashAfterBegin(cluster);
    }
  }

  @Nested
  class ByGtidOn57 {
    @RegisterExtension static final Cluster cluster = Cluster.onParallel57(sandbox -> {});

    @Test
    void failsOver() {
      crashAfterBegin(cluster);
    }
  }

  @Nested
  class ByPositionOn57 {
    @RegisterExtension static final Cluster cluster = Cluster.onParallel57(Sandbox::withoutGtids);

    @Test
    void failsOver() {
      crashAfterBegin(cluster);
    }
  }
}
