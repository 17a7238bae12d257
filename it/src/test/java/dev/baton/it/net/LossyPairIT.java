package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** With two nodes there is one observer, and no second opinion. */
class LossyPairIT extends Scenarios {
  @Override
  Lab newLab() {
    return new Lab(2);
  }

  @Test
  void fivePercentPacketLossCausesNoFailover() {
    lab.network.losePackets(5);
    assertWritesGoOn(Duration.ofSeconds(20));
    lab.recover();
    assertNoPromotion();
    assertThat(baton.newOperations()).isEmpty();
  }
}
