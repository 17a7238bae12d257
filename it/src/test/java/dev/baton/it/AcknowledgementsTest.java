package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Acknowledgements;
import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The ledger judges every scenario, so it must be able to convict, and only the guilty. */
class AcknowledgementsTest {
  private static Ack ack(String server, long streak, long sentAt, long ackedAt) {
    return new Ack(sentAt, server, streak, sentAt, ackedAt);
  }

  private static Acknowledgements heard(Ack... acks) {
    return new Acknowledgements(List.of(acks));
  }

  @Test
  void aServerMayBePromotedAgain() {
    Acknowledgements there =
        heard(
            ack("a", 1, 0, 1),
            ack("a", 1, 2, 3),
            ack("b", 2, 4, 5),
            ack("b", 2, 6, 7),
            ack("a", 3, 8, 9),
            ack("a", 3, 10, 11));
    assertThat(there.overlapping()).isEmpty();
  }

  @Test
  void anOkThatIsReadLateProvesNothing() {
    Acknowledgements late =
        heard(
            ack("a", 1, 0, 1),
            ack("b", 2, 4, 5),
            ack("b", 2, 6, 7),
            ack("a", 1, 2, 8),
            ack("b", 2, 9, 10));
    assertThat(late.overlapping()).isEmpty();
  }

  @Test
  void oneWriteOnTheOldPrimaryConvictsEvenOnANewConnection() {
    Ack stray = ack("a", 3, 6, 7);
    assertThat(heard(ack("a", 1, 0, 1), ack("b", 2, 4, 5), stray, ack("b", 2, 8, 9)).overlapping())
        .containsExactly(stray);
  }

  @Test
  void aWriteThatTheServerLacksIsLost() {
    Ack lost = ack("a", 1, 2, 3);
    assertThat(heard(ack("a", 1, 0, 1), lost).missingFrom(Set.of(0L, 7L))).containsExactly(lost);
  }

  @Test
  void aGapCountsInFullIfItReachesIntoThePeriod() {
    Acknowledgements acks = heard(ack("a", 1, 0, 1), ack("a", 1, 99, 100), ack("b", 2, 139, 140));
    assertThat(acks.longestGap(110, 145)).isEqualTo(Duration.ofNanos(40));
    assertThat(acks.longestGap(110, 200)).isEqualTo(Duration.ofNanos(60));
    assertThat(acks.longestGap(50, 145)).isEqualTo(Duration.ofNanos(99));
  }
}
