package dev.baton.orchestrator.routing;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.policies.command.Route;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one HAProxy to the route, on a thread of its own so that a dead proxy delays no other. The
 * push is renewed: that mends a reloaded proxy, and outvotes the failing check of a healthy primary
 * whose daemon is down.
 */
final class Pusher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Pusher.class);
  private static final long RENEW_MILLIS = 1_000;

  /** How the last push ended; an empty failure is success. */
  record Outcome(long term, String failure) {}

  private final Haproxy proxy;
  private final Runnable proveEpoch;
  private final Signal pushed;
  private final Signal changed = new Signal();
  private final Thread thread;
  private volatile @Nullable Route wanted;
  private volatile Outcome outcome = new Outcome(0, "");

  Pusher(Haproxy proxy, Runnable proveEpoch, Signal pushed) {
    this.proxy = proxy;
    this.proveEpoch = proveEpoch;
    this.pushed = pushed;
    this.thread = Threads.repeat("haproxy", this::round);
  }

  void want(@Nullable Route route) {
    if (!Objects.equals(route, wanted)) {
      wanted = route;
      changed.raise();
    }
  }

  Outcome outcome() {
    return outcome;
  }

  private void round() throws InterruptedException {
    changed.await(RENEW_MILLIS);
    if (wanted == null) {
      return;
    }
    try {
      proveEpoch.run();
    } catch (Failure deposed) {
      LOG.debug("no push: {}", deposed.getMessage());
      return;
    }
    Route route = wanted;
    if (route != null) {
      Outcome last = outcome;
      Outcome next = new Outcome(route.term(), proxy.push(route));
      outcome = next;
      if (!next.equals(last)) {
        pushed.raise();
        if (next.failure().isEmpty()) {
          LOG.info("{} sends writes to {}", proxy, route.primary());
        } else {
          LOG.warn("{}", next.failure());
        }
      }
    }
  }

  @Override
  public void close() {
    wanted = null;
    thread.interrupt();
  }
}
