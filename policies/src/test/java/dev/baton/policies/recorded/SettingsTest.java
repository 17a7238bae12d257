package dev.baton.policies.recorded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SettingsTest {
  @Test
  void defaultsPutReliabilityFirst() {
    assertThat(Settings.DEFAULTS.policy()).isEqualTo(Policy.RELIABILITY_FIRST);
    assertThat(Settings.DEFAULTS.waitCount()).isEqualTo(1);
    assertThat(Settings.DEFAULTS.keepsWritingAlone(3)).isFalse();
    assertThat(Settings.DEFAULTS.keepsWritingAlone(2)).isTrue();
  }

  @Test
  void aChosenWhenAloneHoldsAtAnySize() {
    assertThat(Settings.DEFAULTS.with(Setting.WHEN_ALONE, "block").keepsWritingAlone(2)).isFalse();
    assertThat(Settings.DEFAULTS.with(Setting.WHEN_ALONE, " Keep-Writing").keepsWritingAlone(5))
        .isTrue();
  }

  @Test
  void keysOfALaterReleaseSurviveAChange() {
    Settings changed = new Settings(Map.of("later.key", "x")).with(Setting.MAX_LAG, "2s");
    assertThat(changed.overrides()).isEqualTo(Map.of("later.key", "x", "switchover.max_lag", "2s"));
    assertThat(changed.millis(Setting.MAX_LAG)).isEqualTo(2_000);
  }

  @Property
  void everyKeyNamesItselfWhenItRefusesAValue(@ForAll Setting setting) {
    assertThat(Setting.named(setting.key())).isEqualTo(setting);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.DEFAULTS.with(setting, "-1"))
        .withMessageStartingWith(setting.key() + ": '-1' is not");
  }

  @Test
  void refusesADurationOutOfRange() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.DEFAULTS.with(Setting.HOST_SILENCE, "1ms"))
        .withMessageContaining("outside 300ms to 10m");
  }

  @Test
  void suggestsTheNearestKey() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Setting.named("semisync.waitcount"))
        .withMessageContaining("did you mean semi_sync.wait_count?");
  }
}
