package dev.baton.agent.store;

import dev.baton.agent.Threads;
import dev.baton.policies.recorded.Settings;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** A znode's content, decoded when first wanted, and when it arrived here. */
final class Znode {
  private final String path;
  private final byte[] bytes;
  private final Stat stat;
  private long arrived = Threads.uptime();
  private @Nullable Object decoded;

  Znode(String path, byte[] bytes, Stat stat) {
    this.path = path;
    this.bytes = bytes;
    this.stat = stat;
  }

  /** The settings as they are stored. */
  record Overrides(Map<String, String> values) {}

  /** A new record wakes several threads at once, and only one should pay for it. */
  synchronized <T> T as(Class<T> type) {
    Object value = decoded;
    if (value == null) {
      value =
          type == Settings.class
              ? new Settings(Json.decode(bytes, Overrides.class, path).values())
              : Json.decode(bytes, type, path);
      decoded = value;
    }
    return type.cast(value);
  }

  String text() {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  Stat stat() {
    return stat;
  }

  synchronized long arrived() {
    return arrived;
  }

  synchronized void backdate(long millis) {
    arrived -= millis;
  }
}
