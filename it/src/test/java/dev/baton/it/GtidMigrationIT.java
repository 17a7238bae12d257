package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.Adoption;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** MySQL's online change to GTIDs, under a running Baton. */
class GtidMigrationIT {
  @RegisterExtension static final Cluster cluster = Cluster.of(3, Sandbox::withoutGtids);

  @Test
  void goesOnByPositionUntilInitIsRunAgain() throws InterruptedException {
    Host first = cluster.host("db1");
    Host second = cluster.host("db2");
    everywhere("enforce_gtid_consistency = ON");
    everywhere("gtid_mode = OFF_PERMISSIVE");
    everywhere("gtid_mode = ON_PERMISSIVE");
    cluster.switchTo(second);
    cluster.awaitHealthy();
    cluster.awaitReplicated();

    set(first, "gtid_mode = ON");
    cluster.awaitStatus(status -> assertThat(status.problems(first)).contains("gtid_mode is ON"));
    assertEnded(cluster.baton("switchover", "--to", first.name(), "--yes"), REFUSED, "gtid_mode");

    everywhere("gtid_mode = ON");
    initWhileALeaderWrites(second);
    for (Host replica : cluster.except(second)) {
      eventually(() -> assertThat(Servers.channel(replica)).containsEntry("Auto_Position", "1"));
    }
    cluster.awaitHealthy();
    cluster.switchTo(first);
  }

  /** No leader can read the servers now, so they take turns, and each writes the record. */
  private static void initWhileALeaderWrites(Host primary) throws InterruptedException {
    HostConfig config = HostConfig.read(primary.configFile());
    try (Zoo zoo = new Zoo(config);
        Adoption init = new Adoption(config, new ClusterStore(zoo), "root", new Secret(""))) {
      long epoch = epoch(zoo);
      eventually(() -> assertThat(epoch(zoo)).isGreaterThan(epoch));
      init.apply();
    }
  }

  private static long epoch(Zoo zoo) {
    return new ClusterStore(zoo).latestRecord().orElseThrow().epoch();
  }

  private static void everywhere(String assignment) {
    cluster.hosts().forEach(host -> set(host, assignment));
  }

  /** 5.7 writes a table when GTIDs come on, which {@code super_read_only} forbids. */
  private static void set(Host host, String assignment) {
    if (Releases.isOldest() && assignment.equals("gtid_mode = ON")) {
      Faults.writeOnReplica(host, true, "SET GLOBAL " + assignment);
    } else {
      host.mysqld().execute("SET GLOBAL " + assignment);
    }
  }
}
