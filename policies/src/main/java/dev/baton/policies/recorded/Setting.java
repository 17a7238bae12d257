package dev.baton.policies.recorded;

import dev.baton.policies.value.Durations;
import dev.baton.policies.value.Spelling;
import java.util.Arrays;
import java.util.function.Function;

/** The keys of a cluster's policy. */
public enum Setting {
  POLICY("failover.policy", "reliability-first", text -> Spelling.parse(Policy.class, text)),
  BUDGET("failover.budget", "400ms", duration("100ms", "1h")),
  MAX_LOSS(
      "failover.max_loss",
      "unlimited",
      text -> text.equals("unlimited") ? Long.MAX_VALUE : duration("1s", "30d").apply(text)),
  COOLDOWN("failover.cooldown", "1m", duration("0s", "7d")),
  ZONES("failover.zones", "prefer-same", text -> Spelling.parse(Zones.class, text)),
  HOST_SILENCE("failover.host_silence", "800ms", duration("300ms", "10m")),
  MYSQLD_SILENCE("failover.mysqld_silence", "1100ms", duration("300ms", "10m")),
  COMMIT_STALL("failover.commit_stall", "15s", duration("1s", "1h")),
  ISOLATION("failover.self_fence_after", "5s", duration("1s", "1h")),
  REWIND("rejoin.rewind", "on", text -> Spelling.parse(Switch.class, text)),
  SKIP("repoint.skip", "none", text -> Spelling.parse(Repoint.Skip.class, text)),
  MAX_SKIPS("repoint.max_skips", "1000", text -> count(text, 5_000)),
  WAIT_COUNT("semi_sync.wait_count", "1", text -> count(text, 99)),
  WHEN_ALONE("semi_sync.when_alone", "auto", text -> Spelling.parse(WhenAlone.class, text)),
  ACKER_TIMEOUT("semi_sync.acker_timeout", "3s", duration("500ms", "1h")),
  ROTATE("binlog.rotate_megabytes", "16", text -> count(text, 1_024)),
  MAX_LAG("switchover.max_lag", "5s", duration("10ms", "1h")),
  MAX_PAUSE("switchover.max_pause", "10s", duration("200ms", "1h")),
  CATCH_UP("switchover.catch_up_timeout", "1m", duration("1s", "1d"));

  /** On or off. */
  public enum Switch {
    ON,
    OFF
  }

  /** Whether an automatic failover may leave the primary's zone. */
  public enum Zones {
    PREFER_SAME,
    SAME_ONLY
  }

  /** What a primary does with too few ackers. {@code AUTO} blocks from three members up. */
  public enum WhenAlone {
    AUTO,
    BLOCK,
    KEEP_WRITING
  }

  private final String key;
  private final String fallback;

  @SuppressWarnings("ImmutableEnumChecker") // The parsers hold no state.
  private final Function<String, Object> parser;

  Setting(String key, String fallback, Function<String, Object> parser) {
    this.key = key;
    this.fallback = fallback;
    this.parser = parser;
  }

  public static Setting named(String key) {
    for (Setting setting : values()) {
      if (setting.key.equals(key)) {
        return setting;
      }
    }
    String nearest = Spelling.nearest(key, Arrays.stream(values()).map(Setting::key).toList());
    throw new IllegalArgumentException("unknown key '" + key + "'; did you mean " + nearest + "?");
  }

  public String key() {
    return key;
  }

  public String fallback() {
    return fallback;
  }

  Object parse(String text) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException(key + ": " + wrong.getMessage(), wrong);
    }
  }

  private static Function<String, Object> duration(String least, String most) {
    return text -> {
      long millis = Durations.parseMillis(text);
      if (millis < Durations.parseMillis(least) || millis > Durations.parseMillis(most)) {
        throw new IllegalArgumentException(text + " is outside " + least + " to " + most);
      }
      return millis;
    };
  }

  private static Object count(String text, int most) {
    if (!text.strip().matches("\\d{1,9}") || Integer.parseInt(text.strip()) > most) {
      throw new IllegalArgumentException("'" + text + "' is not a whole number from 0 to " + most);
    }
    return Integer.valueOf(text.strip());
  }
}
