package dev.baton.it;

import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an upgrade meets: a newer Baton's data, and a clean stop of MySQL. */
class UpgradeIT extends ThreeHosts {
  @Test
  void aDaemonThatMeetsANewerFormatLeavesTheElectionAndSaysWhy() throws Exception {
    String record = Znodes.ROOT + "/live/record";
    String election = Znodes.ROOT + "/live/election";
    String why = "has format 2 and this Baton reads format 1; upgrade Baton on this host";
    try (Znodes znodes = Znodes.connect(cluster.sandbox(), cluster.sandbox().secret())) {
      // So that no write of the record is under way.
      cluster.pause();
      String readable = znodes.text(record);
      String newer = readable.replace("\"format\":1", "\"format\":2");

      znodes.client().setData().forPath(record, newer.getBytes(StandardCharsets.UTF_8));

      eventually(() -> assertThat(znodes.client().getChildren().forPath(election)).isEmpty());
      for (Host host : cluster.hosts()) {
        assertThat(Files.readString(host.daemonLog()))
            .contains("not standing for leader: " + record + " " + why);
      }
      assertThat(cluster.baton("status").err()).contains(why);
      cluster.assertKeepsWriting(primary, A_WHILE);
      assertThat(znodes.text(record)).isEqualTo(newer);

      znodes.client().setData().forPath(record, readable.getBytes(StandardCharsets.UTF_8));
    }
  }

  @Test
  void beforeAStopOnlyThePrimaryHandsOver() {
    assertThat(a.run("before-stop", "--yes")).contains("takes no writes");
    assertThat(primary.run("before-stop", "--dry-run")).contains("switch over from " + primary);
    assertThat(cluster.primary()).isEqualTo(primary);

    assertThat(primary.run("before-stop", "--yes")).contains("has stopped taking writes");

    assertThat(cluster.primary()).isIn(a, b);
  }

  @Test
  void aPrimaryThatCannotHandOverSaysOkToNoWaitingCommit() {
    cluster.pause();
    Faults.stopReceivers(List.of(a, b));
    cluster.assertNoWritesFor(Duration.ofMillis(300));

    assertThat(primary.run("before-stop", "--yes")).contains("is fenced");
    primary.mysqld().shutDown();

    eventually(
        () -> assertThat(List.of(a, b)).anyMatch(host -> cluster.ledger().lostOn(host).isEmpty()));
    assertThat(primary.run("before-stop", "--yes")).contains("is not running");
    Faults.startReceivers(List.of(a, b));
  }
}
