package dev.baton.policies.recorded;

import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** A cluster's policy: what the operator set, over the defaults. Always valid. */
public final class Settings {
  public static final Settings DEFAULTS = new Settings(Map.of());

  private final Map<String, String> overrides;
  private final Map<Setting, Object> values = new EnumMap<>(Setting.class);

  /** Keys of a later release are kept and ignored. */
  public Settings(Map<String, String> overrides) {
    this.overrides = Collections.unmodifiableMap(new TreeMap<>(overrides));
    for (Setting setting : Setting.values()) {
      values.put(setting, setting.parse(text(setting)));
    }
  }

  public Settings with(Setting setting, String text) {
    Map<String, String> changed = new HashMap<>(overrides);
    changed.put(setting.key(), text.strip().toLowerCase(Locale.ROOT));
    return new Settings(changed);
  }

  public Map<String, String> overrides() {
    return overrides;
  }

  public String text(Setting setting) {
    return overrides.getOrDefault(setting.key(), setting.fallback());
  }

  public long millis(Setting setting) {
    return (Long) value(setting);
  }

  public Policy policy() {
    return (Policy) value(Setting.POLICY);
  }

  public int waitCount() {
    return (Integer) value(Setting.WAIT_COUNT);
  }

  public boolean rewinds() {
    return value(Setting.REWIND) == Setting.Switch.ON;
  }

  public Repoint.Skip skip() {
    return (Repoint.Skip) value(Setting.SKIP);
  }

  public int mostSkips() {
    return (Integer) value(Setting.MAX_SKIPS);
  }

  public int rotateMegabytes() {
    return (Integer) value(Setting.ROTATE);
  }

  public boolean staysInZone() {
    return value(Setting.ZONES) == Setting.Zones.SAME_ONLY;
  }

  /** A cluster of two that blocked could survive nothing. */
  public boolean keepsWritingAlone(int members) {
    Object choice = value(Setting.WHEN_ALONE);
    return choice == Setting.WhenAlone.AUTO
        ? members <= 2
        : choice == Setting.WhenAlone.KEEP_WRITING;
  }

  private Object value(Setting setting) {
    return Objects.requireNonNull(values.get(setting));
  }
}
