package dev.baton.policies.host;

import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;

/** Turns one agent's probes of the primary into a {@link Sight}. Silence is many missed signs. */
public final class SilenceMeter {
  public static final long TICK_MILLIS = 100;

  /** An observer that was itself paused has seen nothing, so a late tick counts for little more. */
  private static final long LONGEST_TICK_MILLIS = 150;

  private long countedTo;
  private long silence;
  private boolean everAlive;
  private boolean handshake;
  private boolean refused;

  public SilenceMeter(long now) {
    countedTo = now;
  }

  /** mysqld answered, even if with an error, or this host's replica received something. */
  public void alive(long now) {
    countedTo = now;
    silence = 0;
    everAlive = true;
    handshake = false;
    refused = false;
  }

  /** The host accepted a connection. */
  public void handshake() {
    handshake = true;
    refused = false;
  }

  public void refused() {
    refused = true;
  }

  /** A routine sign is overdue, so fresh probes are worth their cost. */
  public boolean suspicious() {
    return refused || silence > TICK_MILLIS + TICK_MILLIS / 5;
  }

  public Sight read(long now, Settings settings) {
    silence += Math.min(now - countedTo, LONGEST_TICK_MILLIS);
    countedTo = now;
    if (refused) {
      return Sight.REFUSED;
    }
    if (silence >= limit(settings)) {
      return handshake ? Sight.MYSQLD_SILENT : Sight.HOST_SILENT;
    }
    // A handshake after the host was found silent is no sign of mysqld.
    boolean recent = silence < settings.millis(Setting.HOST_SILENCE);
    return everAlive && recent ? Sight.ALIVE : Sight.UNSURE;
  }

  /** How long until the silence is enough, so that the verdict need not wait for a tick. */
  public long remaining(Settings settings) {
    return limit(settings) - silence;
  }

  private long limit(Settings settings) {
    return settings.millis(handshake ? Setting.MYSQLD_SILENCE : Setting.HOST_SILENCE);
  }
}
