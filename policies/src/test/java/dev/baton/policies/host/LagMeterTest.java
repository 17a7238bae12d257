package dev.baton.policies.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Lagging.Cause;
import dev.baton.policies.observed.Workload;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LagMeterTest {
  private static final Workload ALL_BUSY = new Workload(4, 4, null, 0, 0, 0, 0);

  private static Channel channel(long applied, long delaySeconds) {
    return new Channel(
        "db1",
        3306,
        "",
        true,
        Channel.Receiver.RUNNING,
        true,
        null,
        null,
        GtidSet.EMPTY,
        new BinlogPosition("log.1", 900),
        new BinlogPosition("log.1", applied),
        0L,
        delaySeconds,
        Map.of());
  }

  private static Cause cause(Channel channel, Workload work, double saturation) {
    return new LagMeter().read(0, 60_000, channel, work, saturation).cause();
  }

  @Test
  void eachCauseIsToldFromTheOthers() {
    Channel behind = channel(4, 0);
    assertThat(cause(behind, new Workload(4, 1, "Waiting for a row lock", 9, 9, 0, 0), 0))
        .isEqualTo(Cause.LOCK);
    assertThat(cause(behind, new Workload(4, 1, null, 9, 9, 0, 0), 0)).isEqualTo(Cause.DDL);
    assertThat(cause(behind, new Workload(4, 4, null, 0, 9, 1_000, 0), 0))
        .isEqualTo(Cause.LARGE_TRANSACTION);
    assertThat(cause(channel(900, 0), new Workload(4, 0, null, 0, 0, 0, 9), 3))
        .isEqualTo(Cause.NETWORK);
    assertThat(cause(behind, new Workload(4, 4, null, 0, 0, 0, 9), 3)).isEqualTo(Cause.LOAD);
    assertThat(cause(behind, ALL_BUSY, 3)).isEqualTo(Cause.WORKERS);
    assertThat(cause(channel(4, 60), ALL_BUSY, 0)).isEqualTo(Cause.DELAY);
  }

  @Test
  void theTimeToCatchUpFollowsThePaceSinceTheLagWasHighest() {
    LagMeter meter = new LagMeter();
    for (long second = 0; second <= 5; second++) {
      assertThat(
              meter
                  .read(1_000 * second, 25_000 + 1_000 * second, channel(4, 0), ALL_BUSY, 0)
                  .catchUpMillis())
          .isNull();
    }
    assertThat(meter.read(6_000, 28_000, channel(4, 0), ALL_BUSY, 0).catchUpMillis())
        .isEqualTo(14_000);
  }
}
