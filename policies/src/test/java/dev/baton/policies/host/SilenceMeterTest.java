package dev.baton.policies.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.Settings;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class SilenceMeterTest {
  private final SilenceMeter meter = new SilenceMeter(0);
  private long now;

  private Sight afterTicks(int ticks) {
    Sight sight = meter.read(now, Settings.DEFAULTS);
    for (int i = 0; i < ticks; i++) {
      now += SilenceMeter.TICK_MILLIS;
      sight = meter.read(now, Settings.DEFAULTS);
    }
    return sight;
  }

  @Test
  void vouchesOnlyForAPrimaryThatItHasHeard() {
    assertThat(afterTicks(1)).isEqualTo(Sight.UNSURE);
    meter.alive(now);
    assertThat(afterTicks(1)).isEqualTo(Sight.ALIVE);
  }

  @Test
  void aHostIsSilentAfterManyMissedSigns() {
    meter.alive(now);
    assertThat(meter.suspicious()).isFalse();
    assertThat(afterTicks(7)).isEqualTo(Sight.ALIVE);
    assertThat(meter.suspicious()).isTrue();
    assertThat(meter.remaining(Settings.DEFAULTS)).isEqualTo(100);
    assertThat(afterTicks(1)).isEqualTo(Sight.HOST_SILENT);
  }

  @Test
  void aHostThatAnswersEarnsItsMysqldMoreTime() {
    meter.alive(now);
    meter.handshake();
    assertThat(afterTicks(10)).isEqualTo(Sight.UNSURE);
    assertThat(afterTicks(1)).isEqualTo(Sight.MYSQLD_SILENT);
  }

  @Test
  void aRefusalCountsAtOnceAndUntilTheNextAnswer() {
    meter.refused();
    assertThat(afterTicks(0)).isEqualTo(Sight.REFUSED);
    meter.alive(now);
    assertThat(afterTicks(0)).isEqualTo(Sight.ALIVE);
  }

  @Property(tries = 100)
  void anObserversOwnPauseIsNoSilence(@ForAll @LongRange(max = 86_400_000) long pause) {
    SilenceMeter paused = new SilenceMeter(0);
    paused.alive(0);
    assertThat(paused.read(pause, Settings.DEFAULTS)).isEqualTo(Sight.ALIVE);
  }
}
