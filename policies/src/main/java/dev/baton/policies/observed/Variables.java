package dev.baton.policies.observed;

import java.util.Map;

/**
 * A server's variables. They are asked for by their names in 8.4, whatever the server calls them.
 *
 * @param values by the server's own names
 */
public record Variables(Map<String, String> values) {
  /** What this server calls it. */
  public String name(String modern) {
    String old = modern.replace("replica", "slave").replace("source", "master");
    return values.containsKey(modern) || !values.containsKey(old) ? modern : old;
  }

  /** Empty if the server has no such variable. */
  public String text(String modern) {
    return values.getOrDefault(name(modern), "");
  }

  public long number(String modern) {
    return text(modern).matches("\\d{1,18}") ? Long.parseLong(text(modern)) : 0;
  }

  public boolean isOn(String modern) {
    return text(modern).matches("(?i)on|1|true");
  }

  public boolean isOff(String modern) {
    return text(modern).matches("(?i)off|0|false");
  }
}
