package dev.baton.policies.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class DurationsTest {
  @Property(tries = 200)
  void unitsAgree(@ForAll @LongRange(max = 10_000) long days) {
    assertThat(Durations.parseMillis(days + "d"))
        .isEqualTo(Durations.parseMillis(days * 24 + "h"))
        .isEqualTo(Durations.parseMillis(days * 1_440 + "m"))
        .isEqualTo(Durations.parseMillis(days * 86_400 + "s"))
        .isEqualTo(days * 86_400_000);
  }

  @Property(tries = 200)
  void shortDurationsAreShownToATenthOfASecond(@ForAll @LongRange(max = 119_999) long millis) {
    assertThat(Durations.parseMillis(Durations.format(millis))).isBetween(millis - 50, millis + 50);
  }

  @Test
  void readsFractionsCapitalsAndSpaces() {
    assertThat(Durations.parseMillis(" 1.5 S ")).isEqualTo(1_500);
    assertThat(Durations.parseMillis("800ms")).isEqualTo(800);
  }

  @Test
  void longDurationsAreRoundedDown() {
    assertThat(Durations.format(179_000)).isEqualTo("2 min");
    assertThat(Durations.format(7_300_000)).isEqualTo("2 h");
  }

  @Test
  void refusesWithAnExample() {
    for (String text : List.of("", "5", "-1s", "1e3s", "5 parsecs", "99999999999d")) {
      assertThatIllegalArgumentException()
          .as(text)
          .isThrownBy(() -> Durations.parseMillis(text))
          .withMessageContaining("as in 500ms");
    }
  }
}
