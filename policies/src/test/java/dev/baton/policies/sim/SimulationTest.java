package dev.baton.policies.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SimulationTest {
  @Test
  void everySeedKeepsTheInvariantsAndRecovers() {
    assertThat(Simulation.runAsConfigured()).isEmpty();
  }

  @Test
  void aSeedReplaysExactly() {
    for (long seed = 1; seed <= 50; seed++) {
      assertThat(trace(seed)).isNotEmpty().isEqualTo(trace(seed));
    }
  }

  private static List<String> trace(long seed) {
    List<String> lines = new ArrayList<>();
    Simulation.run(seed, new Totals(), lines::add);
    return lines;
  }
}
