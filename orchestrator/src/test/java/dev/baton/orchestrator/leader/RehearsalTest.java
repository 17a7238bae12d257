package dev.baton.orchestrator.leader;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RehearsalTest {
  @Test
  void goesThroughBothPromotions() {
    assertThat(Rehearsal.play())
        .extracting(entry -> entry.intent().request().kind() + " " + entry.outcome())
        .containsExactly("SWITCHOVER DONE", "FAILOVER DONE");
  }
}
