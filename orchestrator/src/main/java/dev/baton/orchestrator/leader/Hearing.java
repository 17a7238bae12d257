package dev.baton.orchestrator.leader;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.Zoo;
import org.jspecify.annotations.Nullable;

/** Follows the agents' reports. Only a daemon that leads, or may have to at once, needs them. */
final class Hearing {
  private static final long LOAD_MILLIS = 2_000;
  private static final long LOOK_MILLIS = 250;

  private final Zoo zoo;
  private final Runnable onChange;
  private @Nullable Mirror reports;

  Hearing(Zoo zoo, Runnable onChange) {
    this.zoo = zoo;
    this.onChange = onChange;
  }

  /** Starts to follow them, and does not wait for the first. */
  Mirror reports() {
    if (reports == null) {
      reports = Mirror.ofReports(zoo);
      reports.onAnyChange(onChange);
    }
    return reports;
  }

  /** A report may be all that tells of a shutdown, or of a later record. */
  Mirror allReports(Signal changed) throws InterruptedException {
    Mirror heard = reports();
    long due = Threads.uptime() + LOAD_MILLIS;
    while (!heard.isLoaded()) {
      if (Threads.uptime() >= due) {
        stop();
        throw Failure.failed("the agents' reports cannot be read");
      }
      changed.await(LOOK_MILLIS);
    }
    return heard;
  }

  @Nullable String unreadable() {
    return reports == null ? null : reports.view().unreadable();
  }

  void stop() {
    if (reports != null) {
      reports.close();
      reports = null;
    }
  }
}
