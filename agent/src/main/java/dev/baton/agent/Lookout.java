package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.policies.host.SilenceMeter;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.Spelling;
import java.sql.SQLException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a probe on whichever other server is the primary, and measures this one's lag behind it.
 */
final class Lookout implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Lookout.class);
  private static final long READ_MILLIS = 500;
  private static final long CONNECT_MILLIS = 2_000;
  private static final long IDLE_MILLIS = 1_000;

  private final HostConfig config;
  private final Mirror mirror;
  private final Signal changed;
  private final Line local;
  private final Signal recordChanged = new Signal();
  private volatile @Nullable PrimaryProbe probe;
  private volatile @Nullable Line primary;

  Lookout(HostConfig config, Mirror mirror, Signal changed) {
    this.config = config;
    this.mirror = mirror;
    this.changed = changed;
    this.local = new Line("progress", Endpoint.of(config, config.member()));
  }

  void wake() {
    recordChanged.raise();
  }

  Sight sight(long term) {
    PrimaryProbe current = probe;
    return current != null && current.term() == term ? current.sight() : Sight.UNSURE;
  }

  void round() throws InterruptedException {
    View view = mirror.view();
    ClusterRecord record = view.record();
    PrimaryProbe current = probe;
    if (record != null && current != null && current.term() == record.reign().term()) {
      Sight before = current.sight();
      long wait = current.tick(view.settings());
      if (current.sight() != before) {
        changed.raise();
        if (current.sight().isLost() || before.isLost()) {
          LOG.warn("the primary {} looks {}", record.primary(), Spelling.of(current.sight()));
        }
      }
      Thread.sleep(wait);
    } else if (record != null && record.primary().equals(config.node())) {
      stopProbing();
      recordChanged.await(IDLE_MILLIS);
    } else {
      // The first login waits for the next tick, which keeps it out of the pause.
      aimAt(record, view);
      Thread.sleep(SilenceMeter.TICK_MILLIS);
    }
  }

  private void aimAt(@Nullable ClusterRecord record, View view) {
    stopProbing();
    if (record == null) {
      return;
    }
    Member member = view.members().get(record.primary());
    if (member != null) {
      primary = new Line("lag", Endpoint.of(config, member));
      probe = new PrimaryProbe(record.reign().term(), Endpoint.of(config, member), local);
    }
  }

  /**
   * The age of the oldest heartbeat that this server has not applied; null if unknown. Both times
   * are the primary's, so the hosts' clocks need not agree.
   */
  @Nullable Long lagMillis() throws InterruptedException {
    Line source = primary;
    PrimaryProbe current = probe;
    if (source == null || current == null || current.sight() != Sight.ALIVE) {
      return null;
    }
    try {
      Heartbeats.Beat theirs = source.call(READ_MILLIS, Heartbeats::latest);
      long applied = local.call(CONNECT_MILLIS, Heartbeats::latest).writtenAt();
      if (applied == 0 || applied >= theirs.writtenAt()) {
        return applied == 0 ? null : 0L;
      }
      long oldest = Math.min(theirs.writtenAt(), applied + 1_000 * Heartbeat.INTERVAL_MILLIS);
      return Math.max(0, theirs.now() - oldest) / 1_000;
    } catch (SQLException | RejectedExecutionException unknown) {
      return null;
    }
  }

  private void stopProbing() {
    PrimaryProbe current = probe;
    Line source = primary;
    probe = null;
    primary = null;
    if (current != null) {
      current.close();
    }
    if (source != null) {
      source.close();
    }
  }

  @Override
  public void close() {
    stopProbing();
    local.close();
  }
}
