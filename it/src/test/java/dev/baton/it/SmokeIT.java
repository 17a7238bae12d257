package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Site;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The main path on the oldest and the newest series, whichever the other tests run on. */
class SmokeIT {
  private static Cluster on(String... versions) {
    return new Cluster(
        sandbox -> {
          for (int i = 0; i < versions.length; i++) {
            sandbox.add(Site.loopback("db" + (i + 1)), Releases.of(versions[i]));
          }
          Cluster.start(sandbox);
        });
  }

  private static void switchOverThenCrash(Cluster cluster) {
    Host second = cluster.host("db2");
    cluster.switchTo(second);
    cluster.awaitHealthy();
    second.mysqld().kill();
    Host third = cluster.successorOf(second);
    Servers.awaitFollowing(cluster.except(second, third).get(0), third);
  }

  @Nested
  class Mysql57 {
    @RegisterExtension static final Cluster cluster = on("5.7", "5.7", "5.7");

    @Test
    void switchesAndFailsOver() {
      switchOverThenCrash(cluster);
    }
  }

  @Nested
  class LeavingMysql57 {
    @RegisterExtension static final Cluster cluster = on("5.7", "8.0", "5.7");

    @Test
    void theOlderReplicaWins() {
      cluster.host("db1").mysqld().kill();
      assertThat(cluster.successorOf(cluster.host("db1"))).isEqualTo(cluster.host("db3"));
    }
  }

  @Nested
  class Mysql80 {
    @RegisterExtension static final Cluster cluster = on("8.0", "8.0", "8.0");

    @Test
    void switchesAndFailsOver() {
      switchOverThenCrash(cluster);
    }
  }

  @Nested
  class Mysql96 {
    @RegisterExtension static final Cluster cluster = on("9.6", "9.6", "9.6");

    @Test
    void switchesAndFailsOver() {
      switchOverThenCrash(cluster);
    }
  }

  @Nested
  class HalfUpgraded {
    @RegisterExtension static final Cluster cluster = on("8.0", "8.4", "8.0");

    @Test
    void theOlderReplicaCatchesUpThroughTheNewerAndWins() {
      Host older = cluster.host("db3");
      cluster.pause();
      Faults.stopReceivers(List.of(older));
      cluster.assertKeepsWriting(cluster.host("db1"), Duration.ofMillis(300));
      cluster.host("db1").mysqld().kill();
      Faults.startReceivers(List.of(older));
      cluster.resume();

      assertThat(cluster.primary()).isEqualTo(older);
    }
  }
}
