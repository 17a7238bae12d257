package dev.baton.orchestrator.leader;

import dev.baton.agent.Agent;
import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.Election;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.Overtaking;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands for election while the cluster has a record, and leads when elected. */
public final class Candidate implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);
  private static final long CHECK_MILLIS = 2_000;
  private static final long LOOK_MILLIS = 250;
  private static final long URGENT_LOOK_MILLIS = 50;
  private static final long AFTER_FAILURE_MILLIS = 200;
  private static final long STOP_MILLIS = 2_000;

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final Agent agent;
  private final Signal wake = new Signal();
  private final Hearing hearing;
  private final Thread thread;
  private volatile boolean leading;
  private long checkedAt;
  private @Nullable Election election;
  private @Nullable String unreadable;

  public Candidate(HostConfig config, Zoo zoo, Mirror mirror, Agent agent) {
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.agent = agent;
    this.hearing = new Hearing(zoo, this::wakeTheLeader);
    mirror.onAnyChange(this::wakeTheLeader);
    this.thread = Threads.repeat("leader", this::round);
  }

  private void wakeTheLeader() {
    if (leading) {
      wake.raise();
    }
  }

  private void round() throws InterruptedException {
    try {
      if (!zoo.isConnected()) {
        wake.await(AFTER_FAILURE_MILLIS);
      } else if (!canRead() || mirror.view().record() == null) {
        withdraw();
        wake.await(LOOK_MILLIS);
      } else {
        stand();
      }
    } catch (Failure failure) {
      if (!Thread.currentThread().isInterrupted()) {
        LOG.warn("not leading: {}", failure.getMessage());
      }
      Thread.sleep(AFTER_FAILURE_MILLIS);
    } catch (RuntimeException bug) {
      // Another daemon may do better.
      withdraw();
      throw bug;
    }
  }

  /** A daemon that cannot lead must leave the queue, or it would hold up one that can. */
  private boolean canRead() {
    String why = mirror.view().unreadable();
    why = why != null ? why : hearing.unreadable();
    if (why != null && !why.equals(unreadable)) {
      LOG.warn("not standing for leader: {}", why);
    }
    unreadable = why;
    return why == null;
  }

  private void stand() throws InterruptedException {
    if (election == null) {
      election = new Election(zoo, config.node(), wake);
      checkedAt = Threads.uptime();
    }
    Election current = election;
    if (!current.isWon()) {
      boolean urgent = agent.hasLostPrimary();
      if (urgent) {
        passTheSilent(current);
      } else {
        hearing.stop();
      }
      wake.await(urgent ? URGENT_LOOK_MILLIS : LOOK_MILLIS);
      if (current.isSeenIn(mirror.view()) || Threads.uptime() - checkedAt < CHECK_MILLIS) {
        return;
      }
    }
    checkedAt = Threads.uptime();
    if (!current.isInQueue() || (current.isWon() && lead(current))) {
      withdraw();
    }
  }

  private void passTheSilent(Election current) {
    View view = mirror.view();
    List<NodeName> silent =
        view.isPaused()
            ? List.of()
            : Overtaking.passable(
                config.node(),
                view.contenders(),
                hearing.reports().view().reports(0),
                Threads.uptime());
    if (!silent.isEmpty()) {
      LOG.warn(
          "the primary looks lost and {} is silent; not waiting for its session",
          Spelling.list(silent));
      current.pass(silent);
    }
  }

  private boolean lead(Election won) throws InterruptedException {
    leading = true;
    try (Tenure tenure =
        new Tenure(config, zoo, mirror, hearing.allReports(wake), agent::seen, wake)) {
      return tenure.run(won::isWon);
    } finally {
      leading = false;
    }
  }

  private void withdraw() {
    if (election != null) {
      election.close();
      election = null;
    }
  }

  /** Waits for a leader to kill its hook. The place in the queue goes with the session. */
  @Override
  public void close() {
    thread.interrupt();
    Threads.join(thread, STOP_MILLIS);
  }
}
