package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.recorded.Setting;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** db3 has priority, db4 is never to be promoted, and db5 replicates from db4. */
class FiveNodesIT {
  @RegisterExtension
  static final Cluster cluster =
      new Cluster(
          sandbox -> {
            Site.loopback(5).forEach(site -> sandbox.add(site, Releases.underTest()));
            sandbox.host("db3").configure("priority", 10);
            sandbox.host("db4").configure("never_promote", true);
            // 5.7 needs these for a second channel.
            sandbox
                .host("db4")
                .mysqld()
                .addOptions(
                    "loose-master-info-repository=TABLE", "loose-relay-log-info-repository=TABLE");
            sandbox.startServers();
            sandbox.replicate();
            sandbox.replicate(sandbox.host("db5"), sandbox.host("db4"));
            // A cascaded replica can join only after its source.
            Stream.of("db1", "db4").map(sandbox::host).forEach(Host::init);
            sandbox.startBaton();
          });

  private Host primary;
  private Host spare;
  private Host favourite;
  private Host neverPromoted;
  private Host cascaded;

  @BeforeEach
  void nameTheHosts() {
    if (!Set.of("db1", "db2").contains(cluster.primary().name())) {
      cluster.switchTo(cluster.host("db1"));
      cluster.awaitHealthy();
    }
    primary = cluster.primary();
    spare = cluster.host(primary.name().equals("db1") ? "db2" : "db1");
    favourite = cluster.host("db3");
    neverPromoted = cluster.host("db4");
    cascaded = cluster.host("db5");
  }

  @Test
  void aNodeMarkedNeverPromoteIsRefused() {
    List<Object> before = Servers.fingerprint(cluster.hosts());
    for (String command : List.of("switchover", "failover")) {
      assertEnded(cluster.baton(command, "--to", "db4", "--yes"), REFUSED, "never-promote");
    }
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);
  }

  @Test
  void priorityChoosesTheSuccessorAndACascadeStays() {
    assertThat(cluster.status().acks(cascaded)).isFalse();

    primary.mysqld().kill();

    assertThat(cluster.successorOf(primary)).isEqualTo(favourite);
    Servers.awaitFollowing(neverPromoted, favourite);
    Servers.awaitFollowing(cascaded, neverPromoted);
  }

  @Test
  void aCascadedReplicaGoesAroundItsDeadSourceAndBack() {
    neverPromoted.mysqld().kill();
    Servers.awaitFollowing(cascaded, primary);

    neverPromoted.mysqld().start();
    Servers.awaitFollowing(cascaded, neverPromoted);
  }

  @Test
  void withTwoCopiesItSwitchesOverAndSurvivesLosingAnAckerWithThePrimary() {
    cluster.set(Setting.WAIT_COUNT, "2");
    cluster.awaitStatus(status -> assertThat(status.waitCount()).isEqualTo(2));
    cluster.switchTo(spare);
    cluster.awaitHealthy();

    favourite.mysqld().kill();
    spare.mysqld().kill();

    Host next = cluster.successorOf(spare);
    assertThat(next).isIn(primary, cascaded);
    assertThat(Servers.variable(next, "rpl_semi_sync_%_wait_for_%_count")).isEqualTo("2");
  }

  private static void reconfigure(Host replica, String change) {
    replica.mysqld().execute("STOP REPLICA SQL_THREAD", change, "START REPLICA SQL_THREAD");
  }

  private void assertPassedOver(String reason) {
    cluster.awaitStatus(status -> assertThat(status.acks(favourite)).isFalse());
    assertEnded(cluster.baton("switchover", "--to", "db3", "--yes"), REFUSED, reason);
    primary.mysqld().kill();
    assertThat(cluster.successorOf(primary)).isEqualTo(spare);
    Servers.awaitFollowing(favourite, spare);
  }

  @Test
  void aDelayedReplicaIsNoCandidateOrAckerAndKeepsItsDelay() {
    reconfigure(favourite, "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600");

    assertPassedOver("delayed");

    assertThat(Servers.channel(favourite)).containsEntry("SQL_Delay", "3600");
    reconfigure(favourite, "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0");
  }

  @Test
  void aFilteringReplicaIsNoCandidateOrAckerAndASecondChannelIsLeftAlone() {
    reconfigure(favourite, "CHANGE REPLICATION FILTER REPLICATE_IGNORE_TABLE = (shop.notes)");
    neverPromoted
        .mysqld()
        .rows(
            "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = 'reports' FOR CHANNEL 'other'",
            Site.LOOPBACK,
            Site.freePort());
    String other = "SHOW REPLICA STATUS FOR CHANNEL 'other'";
    Supplier<Map<String, String>> otherChannel =
        () -> {
          Map<String, String> channel = neverPromoted.mysqld().rows(other).get(0);
          channel.remove("Executed_Gtid_Set");
          return channel;
        };
    Map<String, String> before = otherChannel.get();

    assertPassedOver("filters");

    Servers.awaitFollowing(neverPromoted, spare);
    assertThat(otherChannel.get()).isEqualTo(before);
    neverPromoted.mysqld().execute("RESET REPLICA ALL FOR CHANNEL 'other'");
    reconfigure(favourite, "CHANGE REPLICATION FILTER REPLICATE_IGNORE_TABLE = ()");
  }
}
