package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.policies.host.SilenceMeter;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.Settings;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Watches one term's primary from another host. */
final class PrimaryProbe implements AutoCloseable {
  private static final long PING_MILLIS = 3_000;
  private static final long READ_MILLIS = 1_000;

  /** A fresh probe is a whole login, and stays open on a frozen server; so they are bounded. */
  private static final int MOST_FRESH_PROBES = 16;

  private static final long LOST_PROBE_MILLIS = 500;

  private final long term;
  private final Line ping;
  private final Line local;
  private final SilenceMeter meter = new SilenceMeter(Threads.uptime());
  private final ExecutorService probes = Executors.newCachedThreadPool(Threads.named("probe"));
  private final Semaphore freshProbes = new Semaphore(MOST_FRESH_PROBES);
  private CompletableFuture<?> pinging = CompletableFuture.completedFuture(true);
  private CompletableFuture<?> sampling = CompletableFuture.completedFuture(true);
  private @Nullable String progress;
  private long probedAt;
  private volatile Sight sight = Sight.UNSURE;

  PrimaryProbe(long term, Endpoint primary, Line local) {
    this.term = term;
    this.ping = new Line("ping", primary);
    this.local = local;
  }

  long term() {
    return term;
  }

  Sight sight() {
    return sight;
  }

  /** Sends what is due, and gives the time until it should be called again. */
  synchronized long tick(Settings settings) {
    long now = Threads.uptime();
    sight = meter.read(now, settings);
    long gap = sight.isLost() ? LOST_PROBE_MILLIS : SilenceMeter.TICK_MILLIS / 2;
    if (!meter.suspicious()) {
      progress = null;
    } else {
      if (sampling.isDone()) {
        sampling = local.submit(READ_MILLIS, Snapshots::receiverProgress).thenAccept(this::sampled);
      }
      // Linux repeats a lost SYN only after a second, so each tick dials anew.
      if (now - probedAt >= gap && freshProbes.tryAcquire()) {
        probedAt = now;
        probes.execute(this::probe);
      }
    }
    if (pinging.isDone() && !sight.isLost()) {
      pinging =
          ping.submit(PING_MILLIS, Session::ping).whenComplete((done, error) -> answered(error));
    }
    long remaining = meter.remaining(settings);
    return remaining > 0 ? Math.min(remaining, SilenceMeter.TICK_MILLIS) : SilenceMeter.TICK_MILLIS;
  }

  private void probe() {
    try (Session unused = Session.open(ping.endpoint(), this::accepted)) {
      answered(null);
    } catch (SQLException error) {
      answered(error);
    } finally {
      freshProbes.release();
    }
  }

  private synchronized void accepted() {
    meter.handshake();
  }

  private synchronized void answered(@Nullable Throwable error) {
    if (error == null || Errors.isFromServer(error)) {
      meter.alive(Threads.uptime());
    } else if (Errors.isRefused(error)) {
      meter.refused();
    }
  }

  private synchronized void sampled(String position) {
    if (progress != null && !progress.equals(position)) {
      meter.alive(Threads.uptime());
    }
    progress = position;
  }

  @Override
  public void close() {
    ping.close();
    probes.shutdown();
  }
}
