package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.policies.recorded.Setting;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** What Baton does to a candidate so that it opens sooner. */
class BacklogIT extends ThreeHosts {
  private static final int BACKLOG = 1_500;
  private static final String SYNCING =
      "SELECT CONCAT(@@sync_binlog, @@innodb_flush_log_at_trx_commit)";

  @Test
  void aBacklogIsAppliedUnsyncedAndSyncedBeforeTheOpening() {
    Host candidate = crashWithBacklog(unsynced -> {});

    assertThat(cluster.successorOf(primary)).isEqualTo(candidate);
    assertThat(candidate.mysqld().value(SYNCING)).isEqualTo("11");
    // The term is logged only after the order to open is sent.
    String term = candidate + " is the primary of term";
    eventually(
        () ->
            assertThat(cluster.daemonLogs())
                .containsSubsequence(candidate + " is synced again", term));
  }

  @Test
  void aCandidateThatDiesUnsyncedIsNotTrusted() {
    Host candidate = crashWithBacklog(unsynced -> unsynced.mysqld().kill());
    candidate.mysqld().start();

    Host next = cluster.successorOf(primary);
    assertThat(next).isNotEqualTo(candidate);
    assertThat(next.mysqld().value(SYNCING)).isEqualTo("11");
    assertThat(cluster.status().problems(candidate)).contains("not yet synced");
    assertEnded(
        cluster.baton("switchover", "--to", candidate.name(), "--yes"), REFUSED, "unverified");
    primary.mysqld().start();
    Servers.awaitFollowing(primary, next);
    cluster.replaceData(candidate);
  }

  @Test
  void aReplicasLogIsKeptShort() {
    cluster.set(Setting.ROTATE, "1");
    int own = primary.mysqld().rows("SHOW BINARY LOGS").size();
    int before = a.mysqld().rows("SHOW BINARY LOGS").size();
    Filler.create(primary);
    Filler.write(primary, 25, 20, 4_000);

    eventually(() -> assertThat(a.mysqld().rows("SHOW BINARY LOGS")).hasSizeGreaterThan(before));
    assertThat(primary.mysqld().rows("SHOW BINARY LOGS")).hasSize(own);
  }

  /** Gives the candidate, which the action meets once it has stopped syncing. */
  private Host crashWithBacklog(Consumer<Host> meanwhile) {
    Filler.create(primary);
    cluster.awaitReplicated();
    try (Session unusedA = Faults.stallApplier(a, "filler");
        Session unusedB = Faults.stallApplier(b, "filler")) {
      Filler.write(primary, BACKLOG, 1, 1);
      // Both must hold the floor, or one could not go on without the other.
      cluster.stopLoad(primary);
      Predicate<Host> unsynced = host -> host.mysqld().value(SYNCING).equals("00");
      primary.mysqld().kill();
      cluster.startLoad();
      eventually(() -> assertThat(List.of(a, b)).anyMatch(unsynced));
      Host candidate = unsynced.test(a) ? a : b;
      meanwhile.accept(candidate);
      return candidate;
    }
  }
}
