package dev.baton.policies.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OvertakingTest {
  private static final NodeName LEADER = new NodeName("db1");
  private static final NodeName SECOND = new NodeName("db2");
  private static final NodeName SELF = new NodeName("db3");
  private static final long NOW = 10_000;

  private static Heard heard(Sight sight, long age) {
    return new Heard(
        new Report(null, null, null, RecordMark.NONE, sight, null, false, false, "", List.of()),
        NOW - age);
  }

  private static List<NodeName> passable(long leadersAge, long secondsAge, Heard own) {
    return Overtaking.passable(
        SELF,
        List.of(LEADER, SECOND, SELF),
        Map.of(
            LEADER,
            heard(Sight.ALIVE, leadersAge),
            SECOND,
            heard(Sight.ALIVE, secondsAge),
            SELF,
            own),
        NOW);
  }

  @Test
  void theSilentArePassedOnceThePrimaryIsLost() {
    assertThat(passable(1_600, 2_000, heard(Sight.HOST_SILENT, 500)))
        .containsExactly(LEADER, SECOND);
  }

  @Test
  void nobodyIsPassedWhileThePrimaryWorks() {
    assertThat(passable(1_600, 2_000, heard(Sight.ALIVE, 500))).isEmpty();
  }

  @Test
  void aLiveDaemonAheadDoesThePassing() {
    assertThat(passable(1_600, 900, heard(Sight.HOST_SILENT, 500))).isEmpty();
  }

  @Test
  void aStalledZooKeeperSilencesNobody() {
    assertThat(passable(1_600, 1_600, heard(Sight.HOST_SILENT, 1_400))).isEmpty();
    assertThat(passable(2_600, 2_600, heard(Sight.HOST_SILENT, 1_600))).isEmpty();
  }
}
